cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption

cdef long BOLD, _LONGEST, _REMEMBERED
cdef double _OUTER_MARGIN, _WIDEST_MARGIN

@cython.final
cdef class RunningText:
    cdef dict _pages

    cpdef list note(self, Page page, double body_size)

cpdef str title_key(str text)
cdef bint _is_number(Passage passage)
cdef bint _is_outermost(Passage passage, Page page)
cdef bint _stands_apart(Passage passage, Page page, bint is_high, double body_size)
cdef double _clearance(Passage passage, Page page, bint is_high)
