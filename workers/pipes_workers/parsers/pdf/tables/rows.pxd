cimport cython
from pipes_workers.parsers.pdf.layout.page cimport Line
from pipes_workers.parsers.pdf.tables.columns cimport is_figure

cdef long BOLD

@cython.final
@cython.no_gc
cdef class Entry:
    cdef public Line line
    cdef public long first, last
    cdef public bint is_figure

@cython.locals(known=Entry, latest=dict, groups=list[list[Entry]])
cpdef list[list[Entry]] grouped(list[list[Entry]] rows, list[double] widths)
cdef bint _leads_to(list[Entry] row, list[Entry] after, dict latest)
@cython.locals(count=long)
cpdef Py_ssize_t count_figures(list[Entry] entries)
cdef double _tight_step(list[list[Entry]] rows)
@cython.locals(above=Entry, opening=Entry)
cdef bint _goes_on(
    list[Entry] row, list[Entry] before, list[Entry] group, dict latest, double tight, list[double] widths
)
cdef bint _reads_on(str above, str text)
cdef bint _is_wrapped(Entry above, Entry entry, list[double] widths)
@cython.locals(row=list[Entry], before=list[Entry], groups=list[list[Entry]])
cpdef list[list[Entry]] grouped_header(list[list[Entry]] rows, list rules, bint is_walled)
cpdef bint is_list(list[list[Entry]] groups, bint is_well_ruled)
cpdef bint is_drawn_by_row(list[list[Entry]] groups)
