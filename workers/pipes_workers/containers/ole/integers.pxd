cimport cython

@cython.locals(high=cython.longlong)
cpdef long long number(bytes data, Py_ssize_t start, Py_ssize_t size=*)
