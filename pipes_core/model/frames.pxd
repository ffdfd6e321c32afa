cimport cython

cdef class FrameDecoder:
    cdef Py_ssize_t _max_frame_bytes
    cdef bytearray _buffer

    @cython.locals(buffer=bytearray, offset=Py_ssize_t, prefix=Py_ssize_t, length=Py_ssize_t, end=Py_ssize_t)
    cdef _decode_into(self, list frames)
