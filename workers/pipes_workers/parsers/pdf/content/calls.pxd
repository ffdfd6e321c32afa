cpdef size_t char_object(size_t text, int index) noexcept
cpdef double char_size(size_t text, int index) noexcept
cdef int char_code(size_t text, int index) noexcept
cpdef int is_generated(size_t text, int index) noexcept
cdef int is_unmapped(size_t text, int index) noexcept
cdef int char_index(size_t text, int unit) noexcept
cpdef size_t font_of(size_t item) noexcept
cpdef bytes font_name(size_t font)
cpdef int font_flags(size_t font) noexcept
cpdef size_t font_file_size(size_t font) noexcept
cdef int render_mode(size_t item) noexcept
cdef size_t page_object(size_t page, int index) noexcept
cdef size_t form_object(size_t form, unsigned long index) noexcept
cdef int page_object_count(size_t page) noexcept
cdef int form_object_count(size_t form) noexcept
cdef int kind_of(size_t item) noexcept
cdef int segment_count(size_t path) noexcept
cdef (double, double, double, double) char_box(size_t text, int index) noexcept
cdef (double, double) char_origin(size_t text, int index) noexcept
cpdef (double, double, double, double, double, double) char_matrix(size_t text, int index) noexcept
cdef (long, long, long, long) fill_colour(size_t item) noexcept
cdef (double, double, double, double) bounds(size_t item) noexcept
cdef (double, double, double, double, double, double) matrix(size_t item) noexcept
cdef bint is_stroked(size_t path) noexcept
cdef (int, double, double) segment(size_t path, int index) noexcept
