from pipes_core.model.views.markdown_inline cimport escape, marked_up

cdef _block(block)
cdef _heading(level, text)
cdef _lines(text, prefix=*)
cdef _line(line)
cdef _list_item(item, list indents, str gap)
