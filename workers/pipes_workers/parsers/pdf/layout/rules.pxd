cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Edges, Line, Word

cdef long STRUCK, UNDERLINED

@cython.locals(place=double, start=double, end=double, first=double, last=double, anchor=double)
cpdef list merged(list rules, double gap=*)
@cython.locals(low=Py_ssize_t, high=Py_ssize_t, middle=Py_ssize_t)
cpdef Py_ssize_t count_up_to(list[double] places, double place)
@cython.locals(low=Py_ssize_t, high=Py_ssize_t, middle=Py_ssize_t)
cpdef Py_ssize_t count_before(list rules, double place)
cpdef list between(list rules, double start, double end)
cpdef list within(list horizontal, Edges box)
@cython.locals(y=double, start=double, end=double)
cpdef list mark_words(list[Line] lines, list horizontal)
