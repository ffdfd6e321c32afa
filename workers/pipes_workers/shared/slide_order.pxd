cimport cython

cdef double _MARGIN_ACROSS, _MARGIN_DOWN
cdef long _DEEPEST, _MOST_COLUMNS, _LETTERS_SAMPLED

@cython.final
@cython.no_gc
cdef class _Placed:
    cdef double left, top, right, bottom
    cdef list pieces

@cython.locals(placed=list[_Placed], shape=_Placed)
cpdef list in_reading_order(shapes)
cdef _first_text(pieces)
cdef bint _is_right_to_left(list[_Placed] shapes)
cdef list[_Placed] _ordered(list shapes, long depth)
cpdef tuple _across(_Placed shape)
cpdef tuple _down(_Placed shape)
cpdef tuple _corner(_Placed shape)
cpdef double _area(_Placed shape)
cpdef double _top(_Placed shape)
@cython.locals(start=double, end=double)
cdef list _split(list shapes, extent)
cdef list _covered(list ranges)
cdef list _sections(list bands)
cdef double _gap(list[_Placed] above, list below)
cdef bint _are_labelled_rows(list bands, list[list[_Placed]] columns)
