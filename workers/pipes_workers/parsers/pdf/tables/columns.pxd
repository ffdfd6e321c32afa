cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport is_marker
from pipes_workers.parsers.pdf.layout.page cimport Line, Word
from pipes_workers.parsers.pdf.layout.rules cimport count_before, count_up_to

cdef long MONOSPACED, STARTS_CELL
cdef str _CURRENCIES

cpdef bint is_figure(str text)
@cython.locals(x=double, top=double, bottom=double)
cpdef list[Line] pieces_of(Line line, list vertical)
cdef bint _is_mere_space(list[Word] words, Py_ssize_t index)
cdef bint _are_figures(Word before, Word word, double gap)
cpdef list[Line] with_currencies(list[Line] row)
cdef bint _is_currency(str text)
@cython.locals(best=long, support=long)
cpdef list[double] gaps_between_columns(list[list[Line]] rows, bint is_ruled)
@cython.locals(start=long, end=long, support=long)
cdef tuple _best_place(list gaps, list[double] crossing, list[double] places)
