cimport cython
from pipes_workers.parsers.pdf.layout.joining cimport joined
from pipes_workers.parsers.pdf.layout.lines cimport marker_of
from pipes_workers.parsers.pdf.layout.page cimport Line, Page, Passage

cdef long _DEEPEST_INDENT

@cython.final
cdef class BlockMaker:
    cdef public bint has_ocr
    cdef list[double] _list_indents

    cpdef list blocks(self, Passage passage, Page page, list parts)
    @cython.locals(part=Passage, lines=list[Line])
    cdef list _blocks(self, Passage passage, Page page, list parts)
    cdef Py_ssize_t _list_depth(self, Line line)

cpdef list more_rows(list rows, Passage passage, Page page)
cdef list _with_confidence(list blocks, list[Passage] passages)
cdef str _listing(Passage passage)
