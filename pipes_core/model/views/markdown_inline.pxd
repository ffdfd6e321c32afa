cimport cython
from pipes_core.model.views.runs cimport runs
from pipes_core.model.views.safety cimport may_hold, without_controls
from pipes_core.model.views.unfusing cimport unfused

@cython.locals(character=str)
cpdef escape(text)
@cython.locals(pieces=list, looks=list)
cpdef marked_up(text, spans)
cpdef escape_target(target)
cdef _linked(label, target)
@cython.locals(pieces=list, mark=str)
cdef str _styled(whole, list looks, escaped)
cdef bint _can_flank(outside, inside, str mark) except -1
