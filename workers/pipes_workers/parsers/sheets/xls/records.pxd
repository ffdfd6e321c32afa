cimport cython
from pipes_workers.containers.ole cimport integers

cdef Py_ssize_t _WIDE, _HAS_PHONETICS, _HAS_RUNS, _SST_COUNTS_SIZE, _STRING_HEADER_SIZE

cpdef tuple record_at(bytes data, Py_ssize_t position, Py_ssize_t last)
cpdef tuple unicode_string(bytes body, Py_ssize_t start, Py_ssize_t count_size=*)
@cython.locals(data=bytes, limit=Py_ssize_t, count=Py_ssize_t, flags=Py_ssize_t)
cpdef list shared_strings(list pieces, fonts)
