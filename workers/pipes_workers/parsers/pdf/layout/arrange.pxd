from pipes_workers.parsers.pdf.layout.columns cimport join_rows, stacks_of
from pipes_workers.parsers.pdf.layout.figures cimport find_figures, with_labels
from pipes_workers.parsers.pdf.layout.lines cimport close_up, lines_of, mark_prose, mark_scripts, rows_of
from pipes_workers.parsers.pdf.layout.overlays cimport take_overlays
from pipes_workers.parsers.pdf.layout.page cimport Line, Page, Passage
from pipes_workers.parsers.pdf.layout.paragraphs cimport passages_of
from pipes_workers.parsers.pdf.layout.rules cimport mark_words
from pipes_workers.parsers.pdf.layout.typeface cimport Typeface
from pipes_workers.parsers.pdf.tables.finder cimport TableFinder

cdef list _outside(list figures, list[Passage] tables)
cdef list[Passage] _aslant_passages(list[Line] lines)
