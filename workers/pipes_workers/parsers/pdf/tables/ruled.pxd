cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport rows_of
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption
from pipes_workers.parsers.pdf.layout.rules cimport between, count_up_to
from pipes_workers.parsers.pdf.tables.checks cimport is_ruled_table
from pipes_workers.parsers.pdf.tables.grid cimport Grid

cdef long BOLD, _MOST_CROSSINGS, _MOST_PLACES, _SHORTEST
cdef double TOLERANCE

@cython.locals(left=double, top=double, right=double, bottom=double)
cpdef list[Grid] ruled_grids(list[Line] lines, list horizontal, list vertical, list shading, list shapes)
cdef list[Line] _header_above(Grid grid, list[Line] lines)
cpdef list[Line] lines_in(Edges box, list[Line] lines)
cdef Edges _box(list across, list down)
@cython.locals(start=double, end=double)
cdef Edges _without_captions(Edges box, list[Line] lines, list across, list down)
@cython.locals(x=double, top=double, bottom=double, left=double, right=double)
cdef list _crossing(list horizontal, list vertical)
