cimport cython

@cython.final
cdef class Paragraphs:
    cdef object _text, _builder
    cdef str _characters, _controls, _link
    cdef Py_ssize_t _position, _stop, _run, _paragraph
    cdef list[Py_ssize_t] _run_ends, _paragraph_ends
    cdef list _run_formats, _paragraph_formats
    cdef dict _outer_links

    cdef _plain(self, Py_ssize_t at)
    @cython.locals(character=str)
    cdef _built(self, Py_ssize_t at)
    cdef _add_text(self, Py_ssize_t stop)
    @cython.locals(character=str)
    cdef _add_control(self, Py_ssize_t at, own, list anchors)
    cdef _content(self, form)
    @cython.locals(at=Py_ssize_t)
    cdef Py_ssize_t _next_control(self)
    cdef _character_format(self, Py_ssize_t position)
    cdef _paragraph_format(self, Py_ssize_t position)
