cimport cython

cdef Py_ssize_t _PAGE, _CHARACTER_ENTRY, _PARAGRAPH_ENTRY, _OLD_PARAGRAPH_ENTRY

@cython.locals(count=Py_ssize_t, places=bytes, place=object)
cdef _add_page(bytes page, Py_ssize_t entry_size, list ends, list properties)
@cython.locals(size=Py_ssize_t)
cdef bytes _properties(bytes page, Py_ssize_t at, Py_ssize_t entry_size)
@cython.locals(known=dict, start=Py_ssize_t, length=Py_ssize_t, width=Py_ssize_t, position=Py_ssize_t)
cdef _by_position(list[Py_ssize_t] offsets, list properties, list pieces, decode)
