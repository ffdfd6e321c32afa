cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Line
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption
from pipes_workers.parsers.pdf.tables.columns cimport pieces_of

cdef long MOST_COLUMNS, _MOST_UNSURE
cdef double _WIDEST_STEP, _WIDEST_STEP_UP

@cython.final
cdef class Stretch:
    cdef list _columns
    cdef double _left, _right, _margin

    cpdef list[Line] cut(self, list[Line] row)
    @cython.locals(left=double, right=double, start=double, end=double)
    cpdef bint widen(self, list[Line] row)
    cpdef list[list[Line]] follow(self, list[list[Line]] rows, Py_ssize_t start, double base, double size)
