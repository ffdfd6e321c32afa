cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Passage

cdef long _DEEPEST, _MOST_COMPARED

cpdef list[Passage] in_reading_order(list[Passage] passages, Py_ssize_t depth=*)
cdef list[list[Passage]] _groups(list[Passage] passages, bint is_across)
cdef list[list[Passage]] _sides(list[Passage] passages)
cdef list[list[Passage]] _columns(list[Passage] passages)
cdef double _highest(list[Passage] passages)
cdef double _lowest(list[Passage] passages)
cdef bint _has_prose(list[Passage] passages)
cdef bint _is_drawn_first(list[Passage] left, list[Passage] right)
@cython.locals(section=list[Passage])
cdef list[list[Passage]] _sections(list[Passage] passages)
cdef bint _goes_on(list[Passage] section, list[Passage] band)
cdef bint _starts_column(Passage passage, list[Passage] band)
cdef list[Passage] _as_drawn(list[Passage] passages)
cdef Py_ssize_t _first_before(Passage passage, list[Passage] waiting)
