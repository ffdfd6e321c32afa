cpdef bint may_hold(text, sought) except -1
cpdef without_controls(text)
cpdef safe_target(target)
