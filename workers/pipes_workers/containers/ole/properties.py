"""The metadata of an OLE2 compound file, from its property sets ([MS-OLEPS]).

olefile reads these too, but leaves strings undecoded and gives up on a set at its first bad value.
"""

import struct
from collections.abc import Iterable, Iterator
from datetime import datetime

from pipes_core.model.events import Value
from pipes_core.parsing import Context, Facts
from pipes_core.parsing.dates import from_filetime
from pipes_core.parsing.facts import Field
from pipes_workers.containers.ole import CompoundFile
from pipes_workers.shared.text.codepages import codec_for_codepage

Property = Value | datetime | None

_STREAMS = ("\x05SummaryInformation", "\x05DocumentSummaryInformation")
_BYTE_ORDER = b"\xfe\xff"  # 2.21
_SET_LIST = 28  # 2.21: where FMTID0 and Offset0 stand, and after them FMTID1 and Offset1
_DICTIONARY, _CODEPAGE = 0, 1  # 2.1: reserved property identifiers
_UTF16, _WESTERN = 1200, 1252

# [MS-OSHARED] 2.3.3.2: each set's format identifier as it is stored, and its properties.
_SUMMARY = bytes.fromhex("e0859ff2 f94f 6810 ab91 08002b27b3d9")
_DOCUMENT_SUMMARY = bytes.fromhex("02d5cdd5 9c2e 1b10 9397 08002b2cf9ae")
_USER_DEFINED = bytes.fromhex("05d5cdd5 9c2e 1b10 9397 08002b2cf9ae")
_FIELDS: dict[bytes, dict[int, Field]] = {
    _SUMMARY: {
        2: "title", 4: "authors", 5: "keywords", 6: "description", 12: "created", 13: "modified", 14: "page_count",
    },
    _DOCUMENT_SUMMARY: {7: "page_count", 28: "languages"},
}  # fmt: skip
_EXTRAS: dict[bytes, dict[int, str]] = {
    _SUMMARY: {
        3: "subject", 7: "template", 8: "last_modified_by", 9: "revision", 11: "last_printed", 15: "words",
        16: "characters", 18: "application",
    },
    _DOCUMENT_SUMMARY: {2: "category", 14: "manager", 15: "company", 27: "content_status"},
}  # fmt: skip

# 2.15: property types.
_NUMBERS = {2: "<h", 3: "<i", 4: "<f", 5: "<d", 18: "<H", 19: "<I", 20: "<q", 21: "<Q", 22: "<i", 23: "<I"}
_VT_BSTR, _VT_BOOL, _VT_LPSTR, _VT_LPWSTR, _VT_FILETIME = 8, 11, 30, 31, 64
_FILETIME_OF_1900 = 94_354_848 * 10**9  # writers store zero, or a duration, for a date that they do not know


def ole_facts(ole: CompoundFile, context: Context) -> Facts:
    facts = Facts()
    for stream in _STREAMS:
        if ole.exists(stream):
            with context.tolerating("properties"):
                data = ole.read(stream)
                sets = _listed_sets(data)
                if context.wanted != "text":
                    _add_sets(facts, data, sets)
    return facts


def _listed_sets(stream: bytes) -> Iterable[tuple[bytes, int]]:
    """Each set's format identifier and offset. Writers leave such streams empty or zeroed, which is no damage."""
    if not stream.startswith(_BYTE_ORDER):
        return ()
    (set_count,) = struct.unpack_from("<I", stream, _SET_LIST - 4)
    return struct.iter_unpack("<16sI", stream[_SET_LIST : _SET_LIST + 20 * min(set_count, 2)])


def _add_sets(facts: Facts, stream: bytes, sets: Iterable[tuple[bytes, int]]) -> None:
    for format_id, start in sets:
        properties = _PropertySet(stream[start:])
        if format_id == _USER_DEFINED:
            for identifier, name in properties.names():
                if not name.startswith("_"):  # Office's own bookkeeping
                    facts.add(f"custom:{name}", properties.value(identifier))
        for identifier, field in _FIELDS.get(format_id, {}).items():
            facts.set(field, properties.value(identifier) or None)
        for identifier, name in _EXTRAS.get(format_id, {}).items():
            facts.add(f"office:{name}", properties.value(identifier) or None)


class _PropertySet:
    """2.20. A value ends where the next begins, so that no byte is read twice."""

    def __init__(self, data: bytes) -> None:
        count = min(int.from_bytes(data[4:8], "little"), max(len(data) // 8 - 1, 0))
        entries = sorted(struct.iter_unpack("<II", data[8 : 8 + 8 * count]), key=lambda entry: entry[1])
        ends = [start for _, start in entries[1:]] + [len(data)]
        self._values = {identifier: data[start:end] for (identifier, start), end in zip(entries, ends, strict=False)}
        self._codepage = int.from_bytes(self._values.get(_CODEPAGE, b"")[4:6], "little") or _WESTERN

    def value(self, identifier: int) -> Property:
        """None for one that is absent, malformed, or of a type that is no plain value."""
        data = self._values.pop(identifier, b"")
        try:
            return self._typed(data) if data else None
        except struct.error:
            return None

    def names(self) -> Iterator[tuple[int, str]]:
        """2.17: the dictionary that names custom properties."""
        data = self._values.pop(_DICTIONARY, b"")
        position = 4
        for _ in range(int.from_bytes(data[:4], "little")):
            if position + 8 > len(data):
                return
            identifier, length = struct.unpack_from("<II", data, position)
            size = (length + length % 2) * 2 if self._codepage == _UTF16 else length
            yield identifier, _string(data[position + 8 : position + 8 + size], self._codepage)
            position += 8 + size

    def _typed(self, data: bytes) -> Property:
        (kind,) = struct.unpack_from("<H", data)
        if kind in (_VT_LPSTR, _VT_BSTR, _VT_LPWSTR):
            (length,) = struct.unpack_from("<I", data, 4)
            if kind == _VT_LPWSTR:
                return _string(data[8 : 8 + 2 * length], _UTF16)
            return _string(data[8 : 8 + length], self._codepage)
        if kind == _VT_FILETIME:
            (ticks,) = struct.unpack_from("<Q", data, 4)
            return from_filetime(ticks) if ticks > _FILETIME_OF_1900 else None
        if kind == _VT_BOOL:
            return any(data[4:6])
        number: float | None = struct.unpack_from(_NUMBERS[kind], data, 4)[0] if kind in _NUMBERS else None
        return number


def _string(data: bytes, codepage: int) -> str:
    return data.decode(codec_for_codepage(codepage), "replace").partition("\0")[0]
