cimport cython

# A Box and a Matrix in C. Here `float` would mean 32 bits, so write `double`.
ctypedef (double, double, double, double) Edges
ctypedef (double, double, double, double, double, double) Factors

cdef long _MOST_COMPARED

@cython.final
@cython.no_gc
@cython.freelist(4096)
cdef class Word:
    cdef public str text, link
    cdef public double left, top, right, bottom, base, size, confidence
    cdef public long style, index, angle
    cdef public bint is_spaced

@cython.final
@cython.no_gc
cdef class Line:
    cdef public list[Word] words, read_words
    cdef public str text
    cdef public double left, top, right, bottom, base, size
    cdef public long style, any_style, order, last_order, angle
    cdef public bint is_prose, is_in_figure

    cpdef measure(self)

@cython.final
@cython.no_gc
cdef class Passage:
    cdef public list[Line] lines
    cdef public double left, top, right, bottom
    cdef public long order, level
    cdef public object breaks, table, role
    cdef public bint is_code

    cpdef str text(self)

@cython.final
cdef class Page:
    cdef public long number
    cdef public Edges bounds
    cdef public Factors to_shown
    cdef public str text
    cdef public list[Passage] passages, overlays
    cdef public list off_page, extras

    cpdef Edges shown(self, Passage passage)

cpdef Edges moved(Edges box, Factors matrix)
cdef Word _main_word(list[Word] words)
cdef Py_ssize_t _count_letters(list[Word] words, double size)
cdef Py_ssize_t _main_style(list[Word] words)
cpdef Edges box_of(list[Line] lines)
cpdef bint all_have(list[Line] lines, Py_ssize_t style)
cpdef Edges shown_box(Edges box, Factors to_shown)
cdef double _rounded(double place)
