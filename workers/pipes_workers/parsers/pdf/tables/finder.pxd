cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport rows_of
from pipes_workers.parsers.pdf.layout.page cimport Line, Passage
from pipes_workers.parsers.pdf.layout.rules cimport merged, within
from pipes_workers.parsers.pdf.tables.aligned cimport aligned_grids
from pipes_workers.parsers.pdf.tables.cells cimport table_of
from pipes_workers.parsers.pdf.tables.grid cimport Grid
from pipes_workers.parsers.pdf.tables.ruled cimport ruled_grids
from pipes_workers.parsers.pdf.tables.striped cimport striped_grids

cdef long _FEWEST_GAPPED

@cython.final
cdef class TableFinder:
    cdef public list[Passage] tables
    cdef public list[list[Line]] rows
    cdef object _content
    cdef str _text
    cdef list _shading

    cpdef find_ruled(self)
    cpdef find_others(self, bint has_code)
    cdef Py_ssize_t _gapped(self)
    cdef list[Line] _lines(self)
    cdef _take(self, list[Grid] grids)
