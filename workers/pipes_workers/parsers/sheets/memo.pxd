cimport cython

@cython.final
cdef class Memo(dict):
    cdef object _function
