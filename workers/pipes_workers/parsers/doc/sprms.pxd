cimport cython

cdef long _VARIABLE, _TAB_CHANGES
cdef tuple _SIZES
cdef frozenset _WANTED

@cython.locals(at=Py_ssize_t, size=Py_ssize_t)
cpdef dict modifiers(bytes data)
