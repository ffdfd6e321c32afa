cimport cython

@cython.final
cdef class SheetGrid:
    cdef readonly set used
    cdef object _merging
    cdef list _columns
    cdef dict _indexes, _unfinished
    cdef long long _allowance

    @cython.locals(allowance=cython.longlong, width=Py_ssize_t, row=list)
    cpdef list place(self, list window)
    cdef list _with_shrunk_spans(self, list window)
    cdef _shrunk(self, cell, column, list numbers, Py_ssize_t index)
