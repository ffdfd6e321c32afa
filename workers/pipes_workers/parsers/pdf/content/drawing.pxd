from pipes_workers.parsers.pdf.content cimport calls

ctypedef (double, double, double, double, double, double) Six

cdef int FORM_OBJECT, IMAGE_OBJECT, PATH_OBJECT, TEXT_OBJECT
cdef int _LINE_TO, _CURVE_TO, _RECTANGLE, _MOST_SEGMENTS, _MOST_OBJECTS
cdef double _THICKEST, _SHORTEST

cdef _collect(list found, size_t holder, int wanted, bint is_form)
cdef _read(drawing, size_t holder, Six matrix, bint is_form)
cdef bint _read_path(drawing, size_t path, Six matrix)
cdef _add_rule(drawing, double left, double top, double right, double bottom)
cdef Six _placed(size_t item, Six outer)
