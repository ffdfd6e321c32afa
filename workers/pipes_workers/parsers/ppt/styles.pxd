cimport cython
from pipes_workers.containers.ole cimport integers

cdef long _HAS_BULLET, _BULLET_FLAGS, _BULLET_COLOUR, _TAB_STOPS, _WRAP_FLAGS, _WORDS_BEFORE_TABS, _WORDS_AFTER_TABS
cdef long _FONT_STYLE, _FONT, _COLOUR, _SYMBOL_FONT, _BASELINE, _CHARACTER_WORDS, _BEFORE_SYMBOL_FONT
cdef long _PARAGRAPH_RUN_SIZE, _CHARACTER_RUN_SIZE
cdef list _EMPHASIS

@cython.final
@cython.no_gc
cdef class ParagraphRun:
    cdef readonly long long end, depth
    cdef readonly object has_bullet

@cython.final
@cython.no_gc
cdef class CharacterRun:
    cdef readonly long long end, numbering, font, symbol_font
    cdef readonly tuple styles

    cdef bint is_like(self, tuple styles, long long numbering, long long font, long long symbol_font)

@cython.locals(paragraphs=list)
cpdef tuple text_runs(bytes data, Py_ssize_t length)
@cython.locals(runs=list[CharacterRun])
cdef list _character_runs(bytes data, long long at, Py_ssize_t length)
cdef _has_bullet(bytes data, long long at, long long mask)
cdef long long _after_paragraph(bytes data, long long at, long long mask)
cdef long _character_size(long long mask)
cdef long _size_of_words(long long bits)
cdef tuple _styles(long font_style, long baseline)
