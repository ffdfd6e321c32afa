cimport cython
from pipes_workers.parsers.pdf.layout.joining cimport joined
from pipes_workers.parsers.pdf.layout.lines cimport marker_of, rows_of
from pipes_workers.parsers.pdf.layout.page cimport Line, Passage, all_have
from pipes_workers.parsers.pdf.tables.grid cimport Grid

cdef long BOLD

cpdef cell_of(list[Line] lines, str page_text, Py_ssize_t colspan=*, Py_ssize_t rowspan=*)
@cython.locals(row=long, column=long, colspan=long, rowspan=long)
cpdef Passage table_of(Grid grid, str page_text)
cpdef Passage passage_of(list[Line] lines, box, cells)
