cimport cython
from pipes_workers.parsers.pdf.content cimport calls
from pipes_workers.parsers.pdf.layout.page cimport Word

cdef long BOLD, FAINT, ITALIC, DINGBATS, SYMBOLS, _FILL_AND_STROKE
cdef str NOTHING

@cython.final
cdef class WordReader:
    cdef public list[Word] words
    cdef public dict unmapped, fonts
    cdef str _text
    cdef size_t _handle, _item, _font
    cdef double _xx, _xy, _yx, _yy, _size, _base, _left, _top, _right, _bottom
    cdef bint _is_vertical, _is_mirrored, _hides_spaces, _has_blanks, _is_sign
    cdef long _font_style, _style, _angle
    cdef object _describe
    cdef dict _unsized

    cpdef read(self, Py_ssize_t start, Py_ssize_t end)
    cpdef double pen(self, Py_ssize_t index)
    cdef _read_token(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t after_word)
    cdef _note_unmapped(self, Py_ssize_t start, Py_ssize_t end)
    cdef _read_letters(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t after_word)
    cdef bint _is_space(self, Py_ssize_t index, double word_end, double size)
    cdef _add(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t after_word)
    cdef bint _is_spaced(self, Word before, Word word, Py_ssize_t after_word, bint is_sized)
    cdef bint _has_real_space(self, Py_ssize_t start, Py_ssize_t end)
    cdef bint _is_bullet(self, Py_ssize_t index)
    cdef _measure(self, Py_ssize_t index)
    cdef _widen(self, double left, double top, double right, double bottom)
    @cython.locals(length=double, size=double)
    cdef _load(self, size_t item, Py_ssize_t index)
