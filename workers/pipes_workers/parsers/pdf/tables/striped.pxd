cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport rows_of
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line, box_of
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption
from pipes_workers.parsers.pdf.layout.rules cimport merged, within
from pipes_workers.parsers.pdf.tables.checks cimport is_open_table, may_be_cells
from pipes_workers.parsers.pdf.tables.columns cimport pieces_of
from pipes_workers.parsers.pdf.tables.grid cimport Grid
from pipes_workers.parsers.pdf.tables.ruled cimport lines_in
from pipes_workers.parsers.pdf.tables.stretch cimport Stretch

cdef long BOLD, _SHORTEST_RULE, _WIDEST_BREAK, _ALIKE, _TALLEST_HEADER, _TALLEST_BAND, _MOST_RULES

@cython.locals(left=double, right=double, top=double, bottom=double, box=Edges, near=list[Line])
cpdef list[Grid] striped_grids(list[Line] lines, list rules, list drawn, bint has_code)
cdef list[Line] _lines_beyond(Edges box, list[Line] inside, list[Line] near, bint is_closed)
cdef list[list] _stacks(list rules)
cdef list _tabular_stretches(list[double] ys, list[Line] lines, double left, double right)
cdef bint _is_staggered(Line above, Line line)
cdef bint _is_other_text(list[list[Line]] rows, Py_ssize_t gapped, double left, double right)
cdef double _widest_gap(double top, list[list[Line]] rows, double bottom)
