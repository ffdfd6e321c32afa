cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line, box_of
from pipes_workers.parsers.pdf.layout.rules cimport within
from pipes_workers.parsers.pdf.tables.checks cimport is_open_table, may_be_cells
from pipes_workers.parsers.pdf.tables.grid cimport Grid
from pipes_workers.parsers.pdf.tables.stretch cimport Stretch

cdef long BOLD, STARTS_CELL, MOST_COLUMNS, SLACK, _TALLEST_HEADER

@cython.locals(seed=list[Line], box=Edges)
cpdef list[Grid] aligned_grids(list[list[Line]] rows, list rules, bint has_code)
cdef list[list[Line]] _grown(list[list[Line]] rows, Py_ssize_t index, list[Line] seed, double left, double right)
cdef bint _cut_header(list[Line] row, list[Line] below)
cdef list _seeds(list[list[Line]] rows, Py_ssize_t index)
cdef bint _is_beside(Line line, list[Line] row)
