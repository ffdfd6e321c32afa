"""Finds, in the file's bytes, the few things that PDFium does not expose.

pypdf could, but importing it takes as long as parsing a hundred pages. Streams are never packed into other
streams (ISO 32000-1, 7.5.7), so their dictionaries can always be seen.
"""

import re
from collections.abc import Iterator

from zlib_ng import zlib_ng

from pipes_core.parsing import Context
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.shared.zeros import IN_TEXT, SECTOR

STREAM_START = re.compile(rb">>\s*stream\r?\n")
_FILE_END = 128 << 10
_NEARBY = 1024
_ENDING, _ZLIB_HEADER, _CHECKSUM = 8, 2, 4  # bytes
_LONGEST_PACKET = 8 << 20
_MOST_PACKETS = 10_000
_INFLATED_AT_ONCE = 16 << 10
_REFERENCE = re.compile(rb"/Metadata\s+(\d+)\s+\d+\s+R")
_OBJECT = re.compile(rb"\d\s+obj\b")
_OBJECT_START = re.compile(rb"(\d{1,10})\s+\d{1,5}\s+$")
_NOT_CHECKED = re.compile(rb"/(?:Image\b|EmbeddedFile|ASCII|A85|AHx|LZW|RunLength|FlateDecode\s*/[A-Z]\w+Decode)")
_FONT = re.compile(rb"/(?:Length1|Type1C|CIDFontType0C|OpenType)")  # ISO 32000-1, 9.9
_LINE_END = re.compile(rb"\r?\n")
_LENGTH = re.compile(rb"/Length\s+(\d{1,12})\s*[/>]")
_BEFORE_STREAM_END = re.compile(rb"\s*(?=endstream)")
_FLUSHED = b"\0\0\xff\xff"  # an empty stored block (RFC 1951, 3.2.4)
_INFO = re.compile(rb"/Info\s+(\d+\s+\d+)\s+R")
_NAME = re.compile(rb"/([^\s/<>\[\]()%]+)\s*[(<]")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")


def is_cut_short(document: PdfFile) -> bool:
    """Padding, or a web page that a server added, may follow the end. An object may not."""
    _, end, rest = document.bytes_at(document.size - _FILE_END, _FILE_END).rpartition(b"%%EOF")
    return not end or bool(_OBJECT.search(rest))


def has_damaged_stream(document: PdfFile, read_fonts: dict[bytes, int], context: Context) -> bool:
    """Whether a stream that text may depend on is corrupt or wiped out. PDFium reads what it can of those, silently.

    Fonts count: PDFium drops a piece of text whose glyphs it cannot draw. They are half of the work, so one is not
    inflated again if what PDFium made of it has the checksum at its end: `read_fonts` has those sizes by checksum.
    """
    is_encrypted, position = document.is_encrypted, 0
    fonts: dict[bytes, list[tuple[int, int]]] = {}
    has_unchecked_font = False
    while (keyword := document.find(b"stream", position)) >= 0:
        if _has_wiped_object(document, position, keyword):
            return True
        position = keyword + len(b"stream")
        before = document.bytes_at(keyword - _NEARBY, min(keyword, _NEARBY))
        if not (opening := _LINE_END.match(document.bytes_at(position, 2))) or not before.rstrip().endswith(b">>"):
            continue
        dictionary, start = before.rpartition(b"obj")[2], position + opening.end()
        is_checked = b"/FlateDecode" in dictionary and not _NOT_CHECKED.search(dictionary)
        if (end := _stream_end(document, dictionary, start)) < 0:
            return is_checked
        if not is_checked:
            has_unchecked_font = has_unchecked_font or bool(_FONT.search(dictionary))
        elif is_encrypted:
            # Ciphertext has no run of zeros, which is all that can be seen without the key.
            if b"/XRef" not in dictionary and _find_zeros(document, IN_TEXT, start, end) >= 0:
                return True
        elif (checksum := _ending(document, end)[-_CHECKSUM:]) in read_fonts:
            fonts.setdefault(checksum, []).append((start, end))
        elif not _is_sound(document, start, end, context):
            return True
        position = end + len(b"endstream")
        context.progress()
    for checksum, copies in fonts.items():
        if len(copies) == 1 and not has_unchecked_font:  # or PDFium may have read another copy
            context.inflated(read_fonts[checksum])
        elif not all(_is_sound(document, start, end, context) for start, end in copies):
            return True
    last_object = document.bytes_at(document.size - _FILE_END, _FILE_END).rfind(b"endobj")
    return _has_wiped_object(document, position, max(document.size - _FILE_END, 0) + last_object)


def _stream_end(document: PdfFile, dictionary: bytes, start: int) -> int:
    """Where the keyword `endstream` stands, or -1. The data may hold that word too, so a true length comes first."""
    if length := _LENGTH.search(dictionary):
        end = start + int(length[1])
        if space := _BEFORE_STREAM_END.match(document.bytes_at(end, 2 * _ENDING)):
            return end + space.end()
    return document.find(b"endstream", start)


def _has_wiped_object(document: PdfFile, start: int, end: int) -> bool:
    """Between streams only a string, such as a palette, may hold a sector of zeros."""
    while end - start >= len(SECTOR) and (offset := _find_zeros(document, SECTOR, start, end)) >= 0:
        before = document.bytes_at(offset - 4 * _NEARBY, min(offset, 4 * _NEARBY)).rpartition(b"obj")[2]
        before = re.sub(rb"(?s)\\.", b"", before)
        if before.count(b"(") <= before.count(b")"):
            return True
        start = offset + len(SECTOR)
    return False


def _find_zeros(document: PdfFile, zeros: bytes, start: int, end: int) -> int:
    for position in range(start, end, _FILE_END):
        piece = document.bytes_at(position, min(_FILE_END + len(zeros), end - position))
        if 0 in piece and (offset := piece.find(zeros)) >= 0:
            return position + offset
    return -1


def _ending(document: PdfFile, end: int) -> bytes:
    return document.bytes_at(end - _ENDING, _ENDING).rstrip(b"\r\n")


def _is_sound(document: PdfFile, start: int, end: int, context: Context) -> bool:
    """Some writers flush a stream and never finish it, and some leave its checksum out."""
    ending = _ending(document, end)
    data_end = end - _ENDING + len(ending)
    try:
        return (
            data_end <= start
            or _inflates(document, start, data_end, zlib_ng.MAX_WBITS, context)
            or ending.endswith(_FLUSHED)
            or _inflates(document, start + _ZLIB_HEADER, end, -zlib_ng.MAX_WBITS, context)
            # Without a length, what was taken for the end may be a word in the data.
            or _inflates(document, start, document.size, zlib_ng.MAX_WBITS, context)
        )
    except zlib_ng.error:  # type: ignore[misc]
        return False


def _inflates(document: PdfFile, start: int, end: int, window_bits: int, context: Context) -> bool:
    inflater = zlib_ng.decompressobj(window_bits)
    for position in range(start, end, _INFLATED_AT_ONCE):
        data = document.bytes_at(position, min(_INFLATED_AT_ONCE, end - position))
        context.inflated(len(inflater.decompress(data)))
        if inflater.eof:
            return True
    return False


def count_embedded_files(document: PdfFile) -> int:
    ends = (document.bytes_at(offset + len(b"/EmbeddedFile"), 1) for offset in _offsets(document, b"/EmbeddedFile"))
    return sum(not end.isalpha() for end in ends)


def info_keys(document: PdfFile) -> list[bytes]:
    """The keys of the strings in the Info dictionary, if it stands unpacked near either end, as it usually does."""
    ends = document.bytes_at(0, _FILE_END) + document.bytes_at(max(_FILE_END, document.size - _FILE_END), _FILE_END)
    if not (reference := _INFO.match(ends, max(0, ends.rfind(b"/Info")))):
        return []
    start = len(ends)
    while (start := ends.rfind(reference[1] + b" obj", 0, start)) > 0 and ends[start - 1 : start].isdigit():
        pass
    body = ends[start : ends.find(b"endobj", start)] if start > 0 else b""
    return [_ESCAPE.sub(lambda code: bytes.fromhex(code[1].decode()), name) for name in _NAME.findall(body)]


def xmp_packet(document: PdfFile, context: Context) -> bytes:
    """The catalog's packet. If the catalog cannot be seen, it is the last packet that nothing else refers to."""
    streams: dict[bytes, int] = {}
    claimed, wanted = set(), None
    for offset, _ in zip(_offsets(document, b"/Metadata"), range(_MOST_PACKETS), strict=False):
        start = max(0, offset - _NEARBY)
        before, _, dictionary = document.bytes_at(start, offset - start).rpartition(b"obj")
        after = document.bytes_at(offset, _NEARBY).partition(b"endobj")[0]
        if reference := _REFERENCE.match(after):
            claimed.add(reference[1])
            if b"/Catalog" in dictionary or b"/Catalog" in after:
                wanted = reference[1]
        elif (number := _OBJECT_START.search(before[-24:])) and STREAM_START.search(after):
            streams[number[1]] = start + len(before)
    unclaimed = [offset for number, offset in streams.items() if number not in claimed]
    found = streams.get(wanted) if wanted else max(unclaimed, default=None)
    return b"" if found is None else _stream_at(document, found, context)


def _stream_at(document: PdfFile, offset: int, context: Context) -> bytes:
    head = document.bytes_at(offset, 2 * _NEARBY)
    if not (start := STREAM_START.search(head)):
        return b""
    offset += start.end()
    end = _stream_end(document, head[: start.end()], offset)
    data = document.bytes_at(offset, min(end - offset, _LONGEST_PACKET) if end >= 0 else _LONGEST_PACKET)
    if document.is_encrypted and b"xmpmeta" not in data:
        return b""
    if b"/FlateDecode" in head[: start.start()]:
        data = zlib_ng.decompressobj().decompress(data, _LONGEST_PACKET)
        context.inflated(len(data))
    return data if b"<" in data[:_NEARBY] else b""


def _offsets(document: PdfFile, word: bytes) -> Iterator[int]:
    offset = -1
    while (offset := document.find(word, offset + 1)) >= 0:
        yield offset
