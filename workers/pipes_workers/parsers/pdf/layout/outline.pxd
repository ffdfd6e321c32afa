cimport cython
from pipes_workers.parsers.pdf.layout.lines cimport marker_of
from pipes_workers.parsers.pdf.layout.page cimport Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption
from pipes_workers.parsers.pdf.layout.running cimport title_key
from pipes_workers.parsers.pdf.layout.typeface cimport Typeface

cdef long BOLD, ITALIC, LINKED, RAISED, UNDERLINED, _LONGEST_HEADING, _COVER_LENGTH
cdef double _SMALLER, _LARGER

@cython.final
cdef class Outline:
    cdef public set met_bookmarks
    cdef object _bookmark_depths
    cdef Typeface _typeface
    cdef list _open_headings

    cpdef mark_headings(self, list[Passage] passages, Py_ssize_t number, double body_size)
    cdef _rank(self, Passage passage, Passage before, Passage following, double body_size)

cpdef double body_size_of(Page page, Typeface typeface)
cpdef mark_notes(Page page, double body_size)
cdef bint _is_body_under(Passage other, Passage note, double body_size)
cdef _section_number(str text)
cdef bint _stands_out(Passage passage, str text, double scale, bint is_bold)
cdef bint _is_set_apart(Passage passage, str text, double scale, Passage before, Passage following)
@cython.locals(letters=long)
cdef bint _reads_as_heading(Passage passage, str text, double scale)
