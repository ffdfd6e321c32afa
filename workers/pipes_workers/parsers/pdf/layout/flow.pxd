cimport cython
from pipes_workers.parsers.pdf.layout.blocks cimport BlockMaker, more_rows
from pipes_workers.parsers.pdf.layout.lines cimport marker_of, may_read_on
from pipes_workers.parsers.pdf.layout.order cimport in_reading_order
from pipes_workers.parsers.pdf.layout.outline cimport Outline, body_size_of, mark_notes
from pipes_workers.parsers.pdf.layout.page cimport Page, Passage
from pipes_workers.parsers.pdf.layout.running cimport RunningText
from pipes_workers.parsers.pdf.layout.typeface cimport Typeface

cdef long BOLD, _FIRST_PAGES, _LOOK_AHEAD, _MOST_PARTS
cdef str SENTENCE_ENDS

@cython.final
cdef class Flow:
    cdef public Outline outline
    cdef Typeface _typeface
    cdef RunningText _running
    cdef BlockMaker _maker
    cdef list _pages, _open, _waiting, _ready
    cdef tuple _table
    cdef str _last_text

    cpdef list finish(self)
    cdef list _take(self)
    cdef _add_page(self, Page page, double body_size)
    cdef Passage _go_on_with_table(self, Passage passage, Page page)
    cdef _add_aside(self, Passage passage, Page page)
    cdef _add_body(self, Passage passage, Page page)
    @cython.locals(passage=Passage, page=Page)
    cdef _close_paragraph(self)

cdef list[Passage] _with_role(list[Passage] passages, role)
cdef bint _is_unfinished(Passage passage)
cdef bint _goes_on(Passage before, Page its_page, Passage passage, Page page, bint is_interrupted)
cdef _repeated_rows(Passage start, Page its_page, Passage passage, Page page)
