cimport cython

@cython.locals(own=dict, fields=dict)
cdef dict _block_fields(block)
cdef dict _row_fields(row)
cdef dict _with_span_enums(dict holder)
