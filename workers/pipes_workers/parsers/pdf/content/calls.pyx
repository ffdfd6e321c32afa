"""calls.py for the compiled modules. PDFium is not linked: its functions are looked up in the loaded library."""

from ctypes import c_void_p, cast

from pipes_workers.parsers.pdf.pdfium import lib

ctypedef int (*Number)(size_t) noexcept
ctypedef int (*NumberAt)(size_t, int) noexcept
ctypedef double (*SizeAt)(size_t, int) noexcept
ctypedef size_t (*Handle)(size_t) noexcept
ctypedef size_t (*HandleAt)(size_t, int) noexcept
ctypedef size_t (*HandleAtLong)(size_t, unsigned long) noexcept
ctypedef int (*FillsAt)(size_t, int, void*) noexcept
ctypedef int (*FillsTwoAt)(size_t, int, void*, void*) noexcept
ctypedef int (*FillsOne)(size_t, void*) noexcept
ctypedef int (*FillsTwo)(size_t, void*, void*) noexcept
ctypedef size_t (*FillsText)(size_t, char*, size_t) noexcept
ctypedef int (*FillsData)(size_t, void*, size_t, size_t*) noexcept
ctypedef int (*FillsFour)(size_t, void*, void*, void*, void*) noexcept


cdef void* find(str name) except NULL:
    return <void*><size_t>cast(lib[name], c_void_p).value


cdef HandleAt _char_object = <HandleAt>find("FPDFText_GetTextObject")
cdef SizeAt _char_size = <SizeAt>find("FPDFText_GetFontSize")
cdef NumberAt _char_code = <NumberAt>find("FPDFText_GetUnicode")
cdef NumberAt _is_generated = <NumberAt>find("FPDFText_IsGenerated")
cdef NumberAt _is_unmapped = <NumberAt>find("FPDFText_HasUnicodeMapError")
cdef NumberAt _char_index = <NumberAt>find("FPDFText_GetCharIndexFromTextIndex")
cdef Handle _font_of = <Handle>find("FPDFTextObj_GetFont")
cdef FillsText _font_name = <FillsText>find("FPDFFont_GetBaseFontName")
cdef Number _font_flags = <Number>find("FPDFFont_GetFlags")
cdef Number _is_embedded = <Number>find("FPDFFont_GetIsEmbedded")
cdef FillsData _font_file = <FillsData>find("FPDFFont_GetFontData")
cdef Number _render_mode = <Number>find("FPDFTextObj_GetTextRenderMode")
cdef HandleAt _page_object = <HandleAt>find("FPDFPage_GetObject")
cdef HandleAtLong _form_object = <HandleAtLong>find("FPDFFormObj_GetObject")
cdef Number _page_object_count = <Number>find("FPDFPage_CountObjects")
cdef Number _form_object_count = <Number>find("FPDFFormObj_CountObjects")
cdef Number _kind_of = <Number>find("FPDFPageObj_GetType")
cdef Number _segment_count = <Number>find("FPDFPath_CountSegments")
cdef FillsAt _char_box = <FillsAt>find("FPDFText_GetLooseCharBox")
cdef FillsTwoAt _char_origin = <FillsTwoAt>find("FPDFText_GetCharOrigin")
cdef FillsAt _char_matrix = <FillsAt>find("FPDFText_GetMatrix")
cdef FillsFour _fill_colour = <FillsFour>find("FPDFPageObj_GetFillColor")
cdef FillsFour _bounds = <FillsFour>find("FPDFPageObj_GetBounds")
cdef FillsOne _matrix = <FillsOne>find("FPDFPageObj_GetMatrix")
cdef FillsTwo _draw_mode = <FillsTwo>find("FPDFPath_GetDrawMode")
cdef HandleAt _segment = <HandleAt>find("FPDFPath_GetPathSegment")
cdef Number _segment_kind = <Number>find("FPDFPathSegment_GetType")
cdef FillsTwo _segment_point = <FillsTwo>find("FPDFPathSegment_GetPoint")

cdef float[6] f
cdef unsigned int[4] n


cpdef size_t char_object(size_t text, int index) noexcept:
    return _char_object(text, index)

cpdef double char_size(size_t text, int index) noexcept:
    return _char_size(text, index)

cdef int char_code(size_t text, int index) noexcept:
    return _char_code(text, index)

cpdef int is_generated(size_t text, int index) noexcept:
    return _is_generated(text, index)

cdef int is_unmapped(size_t text, int index) noexcept:
    return _is_unmapped(text, index)

cdef int char_index(size_t text, int unit) noexcept:
    return _char_index(text, unit)

cpdef size_t font_of(size_t item) noexcept:
    return _font_of(item)

cpdef bytes font_name(size_t font):
    cdef char[256] name
    return <bytes>name if 0 < _font_name(font, name, sizeof(name)) <= sizeof(name) else b""

cpdef int font_flags(size_t font) noexcept:
    return _font_flags(font)

cpdef size_t font_file_size(size_t font) noexcept:
    cdef size_t size = 0
    return size if _is_embedded(font) == 1 and _font_file(font, NULL, 0, &size) else 0

cdef int render_mode(size_t item) noexcept:
    return _render_mode(item)

cdef size_t page_object(size_t page, int index) noexcept:
    return _page_object(page, index)

cdef size_t form_object(size_t form, unsigned long index) noexcept:
    return _form_object(form, index)

cdef int page_object_count(size_t page) noexcept:
    return _page_object_count(page)

cdef int form_object_count(size_t form) noexcept:
    return _form_object_count(form)

cdef int kind_of(size_t item) noexcept:
    return _kind_of(item)

cdef int segment_count(size_t path) noexcept:
    return _segment_count(path)

cdef (double, double, double, double) char_box(size_t text, int index) noexcept:
    _char_box(text, index, f)
    return f[0], f[1], f[2], f[3]

cdef (double, double) char_origin(size_t text, int index) noexcept:
    cdef double x = 0, y = 0
    _char_origin(text, index, &x, &y)
    return x, y

cpdef (double, double, double, double, double, double) char_matrix(size_t text, int index) noexcept:
    _char_matrix(text, index, f)
    return f[0], f[1], f[2], f[3], f[4], f[5]

cdef (long, long, long, long) fill_colour(size_t item) noexcept:
    if not _fill_colour(item, &n[0], &n[1], &n[2], &n[3]):
        return 0, 0, 0, 255
    return n[0], n[1], n[2], n[3]

cdef (double, double, double, double) bounds(size_t item) noexcept:
    _bounds(item, &f[0], &f[1], &f[2], &f[3])
    return f[0], f[1], f[2], f[3]

cdef (double, double, double, double, double, double) matrix(size_t item) noexcept:
    _matrix(item, f)
    return f[0], f[1], f[2], f[3], f[4], f[5]

cdef bint is_stroked(size_t path) noexcept:
    _draw_mode(path, &n[0], &n[1])
    return n[1] != 0

cdef (int, double, double) segment(size_t path, int index) noexcept:
    cdef size_t handle = _segment(path, index)
    _segment_point(handle, &f[0], &f[1])
    return _segment_kind(handle), f[0], f[1]
