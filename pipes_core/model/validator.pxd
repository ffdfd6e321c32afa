cimport cython

@cython.final
cdef class _Open:
    cdef readonly object path
    cdef object unfetched_child, embedded_reasons
    cdef bint has_blocks, has_table
    cdef Py_ssize_t children, damaged_children

cdef class Validator:
    cdef object _uri, _announced
    cdef list _open
    cdef long long _seq
    cdef readonly object embedded_count, root_status

    cpdef accept(self, event)
    cdef _continue(self, event, _Open document)
    cdef _add(self, block, _Open document)
    cdef _end(self, event, _Open document)

cdef _note_child(_Open parent, status)
cdef _check_spans(holder)
cdef _settled(status, _Open document)
