cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport marker_of
from pipes_workers.parsers.pdf.layout.page cimport Line

cdef long BOLD, ITALIC, LINKED, LOWERED, RAISED, STRUCK, _SPANNED

@cython.locals(style=long)
cpdef tuple joined(list[Line] lines, str page_text, breaks=*, bint is_styled_whole=*)
cdef _add_spans(list spans, list[Line] lines, list[str] pieces, Py_ssize_t style, kind)
