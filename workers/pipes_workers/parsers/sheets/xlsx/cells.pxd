cimport cython

@cython.final
cdef class RowReader:
    cdef object _styles, _strings, _context, _part, _last_row, _shown, _by_reader

    @cython.locals(at=Py_ssize_t, held=list, current=str, letters=str, number=str, attributes=str, value=str)
    cdef _rows_in(self, str markup)
