cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport rows_of
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line
from pipes_workers.parsers.pdf.layout.rules cimport count_up_to
from pipes_workers.parsers.pdf.tables.columns cimport gaps_between_columns, pieces_of, with_currencies
from pipes_workers.parsers.pdf.tables.rows cimport Entry, count_figures, grouped, grouped_header, is_drawn_by_row, is_list

cdef long BOLD, _TALLEST_HEADER, _LOWEST_ROW, _NARROWEST_COLUMN
cdef double TOLERANCE

@cython.final
@cython.no_gc
cdef class Slot:
    cdef public list[Line] lines
    cdef public long row, last_row, first, last

@cython.final
cdef class Grid:
    cdef public list[Line] lines
    cdef public list[list[Slot]] rows
    cdef public Edges box
    cdef public long width, band_count, header_rows
    cdef public bint has_walls
    cdef bint _is_walled
    cdef dict _walls, _floors
    cdef list _short_rules, _edge_walls
    cdef list[double] _ys, _xs, _edges

    cdef list[double] _column_edges(self, list[list[Line]] rows)
    cdef list[Entry] _entries(self, list[Line] row)
    cdef Entry _entry(self, Line line)
    cpdef column_of(self, Line line)
    cdef bint _has_wall(self, Py_ssize_t edge, double y)
    @cython.locals(slots=list[Slot], above=dict)
    cdef _add_bands(self, list[list[list[Entry]]] bands)
    cdef bint _is_one_row(self, list[list[Entry]] groups, bint is_well_ruled, bint is_main)
    cdef list[list[Entry]] _header(self, list[list[Entry]] band, bint has_more_bands)
    cdef list[Slot] _slots(self, list[Entry] entries, bint is_header)
    @cython.locals(start=long, end=long)
    cdef list[Slot] _reaching_walls(self, list[Slot] slots, double middle)
    cdef bint _are_mostly_walled(self, Py_ssize_t start, Py_ssize_t end)
    cdef _span_rules(self, list[Slot] slots)
    @cython.locals(upper=Slot)
    cdef list[Slot] _merged_upwards(self, list[Slot] slots, dict above, list floor, bint may_span)
    cdef bint _has_floor(self, Slot slot, Slot upper, list floor)
    @cython.locals(slot=Slot)
    cpdef list used_columns(self)

@cython.locals(start=double, end=double)
cdef bint _covers(list extents, double place)
cdef bint _reads_down(list[Line] upper, list[Line] lower)
@cython.locals(place=double)
cdef dict _by_place(list rules, double start, double end)
