cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Line

cdef long BOLD, MONOSPACED, _TELLING_LENGTH, _SAMPLED_LINES
cdef double _USUAL_SIZE

@cython.final
cdef class Typeface:
    cdef public double size
    cdef public Py_ssize_t length
    cdef Py_ssize_t _bold, _monospaced
    cdef dict _sizes

    cpdef bint has_code(self)
    cpdef bint is_bold(self)
    @cython.locals(count=Py_ssize_t, most=Py_ssize_t)
    cpdef learn(self, list[Line] lines)
