"""The pictures of OfficeArt drawings ([MS-ODRAW]), as files of their own."""

import struct
from functools import partial

from zlib_ng import zlib_ng

from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded
from pipes_workers.containers.ole.escher import PICTURE_STORE, STORE_ENTRY, Record, record_at
from pipes_workers.shared.bitmap import bitmap_file

# 2.2.24 to 2.2.30: the kinds of picture.
_EMF, _WMF, _PICT, _DIB = 0xF01A, 0xF01B, 0xF01C, 0xF01F
_PICTURE_TYPES = {
    _EMF: "image/emf", _WMF: "image/wmf", _PICT: "image/x-pict", _DIB: "image/bmp",
    0xF01D: "image/jpeg", 0xF02A: "image/jpeg", 0xF01E: "image/png", 0xF029: "image/tiff",
}  # fmt: skip
_DIGEST_SIZE = 16
_METAFILE_HEADER = struct.Struct("<I28x2B")  # 2.2.31: cbSize, compression, filter
_DEFLATE = 0
_STORE_ENTRY = struct.Struct("<20x3IxB2x")  # 2.2.32: size, cRef, foDelay, cbName
_PICT_PREAMBLE = bytes(512)


def stored_pictures(drawing_group: Record, context: Context, delayed: bytes = b"") -> dict[int, Embedded]:
    """A drawing group's pictures, by the number that a shape's `PICTURE` property gives.

    `delayed` is the stream that holds those that the store only points to.
    """
    store = drawing_group.child(PICTURE_STORE)
    found = {}
    for number, entry in enumerate(store.children() if store else (), 1):
        with context.tolerating("a picture"):
            if embedded := picture(entry, context, delayed):
                found[number] = embedded
    return found


def picture(record: Record, context: Context, delayed: bytes = b"") -> Embedded | None:
    """The picture that a store entry or a BLIP record holds. None for an unused entry or any other record."""
    if record.kind == STORE_ENTRY:
        size, references, offset, name_size = _STORE_ENTRY.unpack_from(record.data, record.start)
        if (inner := record.start + _STORE_ENTRY.size + name_size) < record.end:
            record = record_at(record.data, inner)
        elif size and references and offset != 0xFFFFFFFF:
            record = record_at(delayed, offset)
    if record.kind not in _PICTURE_TYPES:
        return None
    return Embedded(partial(_picture_file, record, context), declared_type=_PICTURE_TYPES[record.kind], inline=True)


def inflate(data: bytes, size: int, context: Context) -> bytes:
    """A child's bytes from zlib data. Going one byte past the budget is enough for the driver to refuse them."""
    inflater = zlib_ng.decompressobj()
    content = inflater.decompress(data, max(context.budget.allowance() - context.budget.spent, 0) + 1)
    if len(content) < size and not (inflater.eof or inflater.unconsumed_tail):
        context.report(Reason.TRUNCATED, "an embedded picture or object is cut short")
    return content


def _picture_file(blip: Record, context: Context) -> bytes:
    if blip.is_cut:
        context.report(Reason.TRUNCATED, "a picture is cut short")
    start = blip.start + _DIGEST_SIZE * (1 + blip.instance % 2)  # an odd instance has a second digest
    if blip.kind in (_EMF, _WMF, _PICT):
        size, compression, _ = _METAFILE_HEADER.unpack_from(blip.data, start)
        content = blip.data[start + _METAFILE_HEADER.size : blip.end]
        if compression == _DEFLATE:
            content = inflate(content, size, context)
        return _PICT_PREAMBLE + content if blip.kind == _PICT else content
    content = blip.data[start + 1 : blip.end]
    return bitmap_file(content) if blip.kind == _DIB else content
