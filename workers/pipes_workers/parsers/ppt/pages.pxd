cimport cython
from pipes_workers.containers.ole cimport escher
from pipes_workers.containers.ole.escher cimport Properties, Record
from pipes_workers.parsers.ppt.text cimport ShapeText

@cython.final
cdef class PageReader:
    cdef readonly list embedded
    cdef object _deck, _page, _setting
    cdef dict _outline, _fields, _margins
    cdef list _titles, _body
    cdef bint _is_damaged

    @cython.locals(record=Record)
    cdef _add_group(self, list[Record] members, long depth)
    cdef _add_shape(self, dict[object, Record] parts)
    cdef _add_art(self, Properties properties)
    cdef _add_text(self, ShapeText text, str link=*)
    cdef list _add_table(self, list[Record] members)
    cdef _add_footers(self, footers)
    cdef _add_margin(self, text, spans, role)
    cdef _add_comment(self, dict texts)
    cdef _embed(self, embedded)
    cdef ShapeText _text(self, dict[object, Record] parts, dict[object, Record] client)
    cdef ShapeText _outline_text(self, index)

cdef long _placeholder(dict[object, Record] client)
cdef _box(dict[object, Record] parts)
cdef bint _is_table(dict group_shape)
cdef _joined(list lines)
