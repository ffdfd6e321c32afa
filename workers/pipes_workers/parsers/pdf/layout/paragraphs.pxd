from pipes_workers.parsers.pdf.layout.columns cimport is_centred
from pipes_workers.parsers.pdf.layout.lines cimport marker_of, may_read_on
from pipes_workers.parsers.pdf.layout.page cimport Line, Passage, all_have

cdef str DOUBTFUL_BULLETS, SENTENCE_ENDS
cdef long BOLD, MONOSPACED, _SHORT_MEASURE

cpdef bint is_caption(str text)
cpdef list[Passage] passages_of(list[Line] stack, set[Line] gapped, bint has_code)
cpdef bint has_leader(str text, Py_ssize_t longest)
cdef bint _is_list_of_lines(list[Line] stack)
cdef bint _is_short(Line above, Line line, double right)
cdef bint _starts_paragraph(Line line, Line above, Line opening, bint is_short)
cdef double _leading(list[Line] stack)
