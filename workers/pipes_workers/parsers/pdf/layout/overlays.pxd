from pipes_workers.parsers.pdf.layout.lines cimport rows_of
from pipes_workers.parsers.pdf.layout.page cimport Line, Passage

cdef long FAINT, _FEWEST_TILES, _STAMP_SIZE, _FEWEST_NUMBERS, _PLEADING_NUMBERS

cpdef tuple take_overlays(list[Line] lines)
cdef list[Line] _watermarks(list[Line] lines)
cdef bint _covers(Line line, list[Line] others)
cdef list[Line] _numbers(list[Line] lines)
