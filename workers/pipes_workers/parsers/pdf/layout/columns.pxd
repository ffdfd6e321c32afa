cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport extend
from pipes_workers.parsers.pdf.layout.page cimport Line

cdef long MONOSPACED, _MOST_GROWING
cdef str SENTENCE_ENDS
cdef double _WIDEST_LEADING

cpdef set[Line] join_rows(list[list[Line]] rows)
cdef Line _joined(Line line, Line more, set[Line] gapped)
@cython.locals(on_left=long, on_right=long)
cdef bint _is_gutter(Line line, Line beside, list[Line] near, list[Line] row)
@cython.locals(stack=list[Line])
cpdef list[list[Line]] stacks_of(list[list[Line]] rows)
cdef list[Line] _take_above(list[list[Line]] growing, Line line)
cdef bint _is_over(Line above, Line line)
cdef bint _is_shared(Line above, Line line, list[Line] row)
cdef bint _is_under(Line line, Line above)
cdef bint _is_same_text(Line line, Line above)
cpdef bint is_centred(Line above, Line line)
