cimport cython

cdef str _SPACE
cdef object PLAIN

@cython.final
cdef class InlineText:
    cdef object formatting, _run_formatting, _builder
    cdef bint has_text
    cdef str gap, _indent
    cdef Py_ssize_t length
    cdef list _run

    @cython.locals(text=str)
    cpdef write(self, str source)
    cdef write_verbatim(self, str source)
    cdef finish(self)
    cdef _add(self, str text, formatting)

cdef _in_common(one, other)
