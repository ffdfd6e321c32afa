cimport cython
from pipes_workers.parsers.pdf.content cimport calls

cdef Py_ssize_t _SAMPLES

@cython.final
cdef class TextPage:
    cdef public object page
    cdef public size_t handle
    cdef public str text
    cdef public bint is_vertical, is_mirrored, may_be_shaped
    cdef public tuple to_frame, to_shown, own_to_shown, bounds, size

    cdef _load(self)
    cdef str _padded(self, str text, Py_ssize_t start, Py_ssize_t end, Py_ssize_t before, Py_ssize_t after)
    @cython.locals(index=Py_ssize_t)
    cdef tuple _direction(self)
    cdef bint _runs_down(self, Py_ssize_t index)

@cython.locals(start=Py_ssize_t, index=Py_ssize_t, character=Py_UCS4)
cdef str _printable(str text)
cdef bint _is_line_break(str text, Py_ssize_t index)
