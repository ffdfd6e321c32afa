cimport cython
from pipes_workers.parsers.html.inline cimport InlineText

cdef dict _OPENERS
cdef Py_ssize_t _BATCH, _MOST_ELEMENTS, _LONGEST_ITEM

@cython.final
cdef class PageWalker:
    cdef public list elements, frames
    cdef object _context, _body, _kind, _item
    cdef str _base
    cdef dict _effects
    cdef list _blocks, _waiting_pictures, _lists, _tables
    cdef InlineText _text
    cdef bint _in_heading, _in_code

    cdef _end_block(self)
    cpdef _boundary(self)
    cdef str _address(self, str address)
    cdef _add_style(self, kind)
