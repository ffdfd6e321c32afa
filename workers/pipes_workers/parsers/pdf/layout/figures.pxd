cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line
from pipes_workers.parsers.pdf.layout.paragraphs cimport is_caption

cdef double MARGIN
cdef long _SMALLEST, _NEAR, _FEWEST_SHAPES, _MOST_FIGURES, _MOST_FILLS, _MOST_SHAPES

@cython.locals(weight=long)
cpdef list find_figures(drawing, list[Line] lines, Edges bounds)
@cython.locals(x1=double, y1=double, x2=double, y2=double, known=long)
cdef _add(list clusters, Edges box, Py_ssize_t weight)
cdef bint _holds_text(Edges box, list[Line] lines)
cdef bint _holds_prose(Edges box, list[Line] lines)
cpdef Edges with_labels(Edges figure, list[Line] lines)
