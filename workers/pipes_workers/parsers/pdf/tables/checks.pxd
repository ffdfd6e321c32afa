cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport is_marker, rows_of
from pipes_workers.parsers.pdf.layout.page cimport Line
from pipes_workers.parsers.pdf.layout.paragraphs cimport has_leader
from pipes_workers.parsers.pdf.tables.grid cimport Grid, Slot

cdef long BOLD, MONOSPACED, _LONGEST_CELL, _PROSE_LENGTH

cdef list[list[Slot]] _columns(Grid grid)
@cython.locals(count=long)
cdef Py_ssize_t _count_filled(list[Slot] row)
cdef Py_ssize_t _longest_cell(list[list[Slot]] columns)
cpdef bint is_ruled_table(Grid grid, list across, list down, list shapes)
cdef bint _is_contents(list[list[Slot]] columns)
cpdef bint may_be_cells(list[Line] lines, bint is_ruled)
cpdef bint is_open_table(Grid grid, bint is_ruled, bint has_code)
cdef bint _is_plain(str text)
cdef bint _is_other_text(Grid grid, bint is_ruled, bint has_code)
cdef bint _are_notes(list[list[Slot]] columns)
cdef bint _is_other_layout(Grid grid, list[list[Slot]] columns, bint is_headed)
cdef bint _is_axis(list[Slot] column)
