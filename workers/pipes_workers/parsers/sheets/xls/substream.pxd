cimport cython

cdef long LABEL_SST, RK, MUL_RK

@cython.final
cdef class SubstreamReader:
    cdef readonly list found
    cdef readonly Py_ssize_t position
    cdef Py_ssize_t _last
    cdef object _book, _values, _awaits_string
    cdef list _open

    @cython.locals(data=bytes, position=Py_ssize_t, start=Py_ssize_t)
    cdef _read_until(self, Py_ssize_t last)
    cdef _other_record(self, record)
    cdef _rare_cell(self, kind, bytes body)
    cdef _string_result(self, record)
