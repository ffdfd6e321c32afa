cimport cython
from pipes_workers.containers.ole.escher cimport Record
from pipes_workers.parsers.ppt.styles cimport CharacterRun, ParagraphRun

@cython.final
cdef class ShapeText:
    cdef readonly long long kind
    cdef str _characters
    cdef bytes _style
    cdef Record _style_9
    cdef dict _symbol_fonts, _fields
    cdef list _links

    @cython.locals(kind=object)
    cdef _read(self, list[Record] records, links)
    @cython.locals(text=str, raw=str, paragraphs=list[ParagraphRun], characters=list[CharacterRun], run=CharacterRun)
    cpdef list lines(self, bullets, fields, link=*)
    cdef str _with_symbols(self, str text, list[CharacterRun] runs)
    cdef list _with_spans(self, str text, list[CharacterRun] runs, fields, shape_link)
