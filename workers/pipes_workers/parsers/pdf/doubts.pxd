from pipes_workers.parsers.pdf.content cimport calls
from pipes_workers.parsers.pdf.layout.page cimport Word

ctypedef (double, double, double, double) Four

cpdef double size_of(Four box)
cdef bint _is_large(Four box, Four bounds)
cdef bint _is_background(Four box, list[Word] words)
