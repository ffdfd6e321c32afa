cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line, Word

cdef long FAINT, LOWERED, MONOSPACED, RAISED, _PROSE_WORDS, _PROSE_LINES, _BASE, _LEFT, _ORDER

cpdef marker_of(str text)
cpdef bint is_marker(str text)
cdef bint _may_be_marked(str text)
@cython.locals(start=Py_ssize_t, end=Py_ssize_t)
cpdef tuple lines_of(list[Word] words, Edges bounds)
cdef _add_lines(list[Line] lines, list[Word] run)
cdef double _justified_space(list[Word] run)
cdef bint _is_at(Word word, Word other)
cdef bint _goes_on(Word last, Word word)
cpdef list[list[Line]] rows_of(list[Line] lines)
cdef list[Line] _sorted(list[Line] lines, Py_ssize_t by)
cdef double _place(Line line, Py_ssize_t by)
cpdef list[Line] close_up(list[Line] row)
cdef bint _is_item(Line label, Line line, double gap)
cpdef extend(Line line, Line more)
cpdef mark_scripts(Line line)
cpdef mark_prose(list[Line] lines)
cdef bint _is_beside(Line line, Line other)
cdef bint _is_cell(list[Line] lines, Py_ssize_t start, Py_ssize_t end)
cdef bint _is_long(Line line)
cdef bint _is_next(Line above, Line line)
cpdef bint may_read_on(Line line)
