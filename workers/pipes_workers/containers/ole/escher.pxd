cimport cython
from pipes_workers.containers.ole cimport integers

cdef long _HEADER_SIZE, _PROPERTY_SIZE, _PROPERTY_ID, _IS_PICTURE_NUMBER, _IS_COMPLEX

@cython.final
@cython.no_gc
@cython.freelist(256)
cdef class Record:
    cdef readonly long kind
    cdef readonly bytes data
    cdef readonly Py_ssize_t start, end
    cdef readonly bint is_cut

    cpdef list[Record] children(self)
    cpdef Record child(self, long kind)
    cpdef long long number(self, Py_ssize_t offset=*, Py_ssize_t size=*)

@cython.final
@cython.no_gc
cdef class Properties:
    cdef bytes _data
    cdef Py_ssize_t _start, _end, _count

    cpdef long long number(self, long identifier)
    cpdef str text(self, long identifier)

cpdef dict[object, Record] by_kind(Record container)
cpdef list[Record] records(bytes data, Py_ssize_t start=*, Py_ssize_t end=*)
@cython.locals(record=Record)
cdef Record _record(bytes data, Py_ssize_t offset, Py_ssize_t limit)
