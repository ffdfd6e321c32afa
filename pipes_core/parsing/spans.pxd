cimport cython

cdef class TextBuilder:
    cdef readonly list _pieces
    cdef list _spans
    cdef dict _open
    cdef object _styles, _link
    cdef Py_ssize_t _length, _link_start

    @cython.locals(whole=str, text=str, spans=list)
    cpdef tuple take(self)
    cdef _restyle(self, styles, link)
