"""Reads four tables of a TrueType or OpenType font: `head`, `cmap`, `hmtx` and `post`. A damaged one tells nothing."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from struct import unpack_from

_VERSIONS = (b"\0\1\0\0", b"true", b"OTTO")
_UNITS_PER_EM, _MAC_STYLE = 18, 44  # offsets in `head`
_METRICS_COUNT = 34  # in `hhea`
_UNICODE_ENCODINGS = {(3, 1), (3, 10), (0, 0), (0, 1), (0, 2), (0, 3), (0, 4)}
_MAC_ROMAN_ENCODING = 1, 0
_BYTES, _SEGMENTS, _RANGE, _GROUPS = 0, 4, 6, 12  # formats of a `cmap` subtable
_MOST_CHARACTERS = 1 << 17
_NAMED_GLYPHS, _GLYPH_COUNT = b"\0\2\0\0", 32  # the version of `post` that has names, and an offset in it
_MAC_ROMAN = bytes(range(256)).decode("mac_roman")
_STANDARD_NAMES = (
    "\0\0\0" + _MAC_ROMAN[32:127] + _MAC_ROMAN[128:].replace("€", "¤") + "ŁłŠšŽž¦ÐðÝýÞþ−×¹²³½¼¾₣ĞğİŞşĆćČčđ"
)
"""The characters of the 258 glyph names that `post` gives by number."""
_LIGATURES = {"ﬁ": "fi", "ﬂ": "fl", "ff": "ff", "ffi": "ffi", "ffl": "ffl"}
_UNICODE_NAME = re.compile("uni([0-9A-CF][0-9A-F]{3})")


def style(font: bytes) -> tuple[bool, bool]:
    """Whether it is bold, and whether it is italic."""
    bits = _number(_table(font, b"head"), _MAC_STYLE)
    return bool(bits & 1), bool(bits & 2)


def characters(font: bytes) -> dict[int, str]:
    """By glyph. Of several characters that share one, the first is the usual one."""
    found: dict[int, str] = {}
    for code, glyph in _codes(font, _UNICODE_ENCODINGS):
        if code < 0x110000 and chr(code).isprintable():
            found.setdefault(glyph, chr(code))
    return found


def renamed(font: bytes) -> dict[str, str]:
    """For the upper half of Mac OS Roman: what the glyph at each character's code is named, if any is named otherwise.

    Only for a font whose glyph names are all known, and whose letters have their ASCII codes.
    """
    post = _table(font, b"post")
    if not post.startswith(_NAMED_GLYPHS):
        return {}
    codes = {code: glyph for code, glyph in _codes(font, {_MAC_ROMAN_ENCODING}) if code < len(_MAC_ROMAN)}
    if max(codes, default=0) < 128:
        return {}
    names = _names(post)
    found = {_MAC_ROMAN[code]: names[glyph] if glyph < len(names) else "" for code, glyph in codes.items()}
    letters = [found[letter] == letter for letter in found if letter.isascii() and letter.isalpha()]
    upper = {character: name for character, name in found.items() if not character.isascii() and name.isprintable()}
    is_usable = letters and all(letters) and all(found.values())
    return upper if is_usable and any(character != name for character, name in upper.items()) else {}


def _names(post: bytes) -> list[str]:
    """The text that each glyph's name stands for. It is empty if that is not known."""
    count = _number(post, _GLYPH_COUNT)
    numbers = range(_GLYPH_COUNT + 2, _GLYPH_COUNT + 2 + 2 * count, 2)
    texts = [_LIGATURES.get(character, character) for character in _STANDARD_NAMES]
    at = numbers.stop
    while at < len(post) and len(texts) < len(_STANDARD_NAMES) + count:
        name = post[at + 1 : at + 1 + post[at]].decode("latin-1")
        texts.append(chr(int(code[1], 16)) if (code := _UNICODE_NAME.fullmatch(name)) else _LIGATURES.get(name, ""))
        at += 1 + post[at]
    return [texts[number] if (number := _number(post, at)) < len(texts) else "" for at in numbers]


def _codes(font: bytes, encodings: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each code that has a glyph, with that glyph, in the first of these encodings that the font has."""
    cmap = _table(font, b"cmap")
    with suppress(struct.error):
        for record in range(4, 4 + 8 * _number(cmap, 2), 8):
            platform, encoding, offset = unpack_from(">HHI", cmap, record)
            if (platform, encoding) in encodings:
                return [(code, glyph) for code, glyph in islice(_mapping(cmap[offset:]), _MOST_CHARACTERS) if glyph]
    return []


def advances(font: bytes, glyphs: list[int]) -> list[float]:
    """In ems."""
    metrics, em = _table(font, b"hmtx"), _number(_table(font, b"head"), _UNITS_PER_EM) or 1
    last = max(0, _number(_table(font, b"hhea"), _METRICS_COUNT) - 1)
    return [_number(metrics, 4 * min(glyph, last)) / em for glyph in glyphs]


def _mapping(table: bytes) -> Iterator[tuple[int, int]]:
    if _number(table, 0) == _GROUPS:
        for group in range(16, 16 + 12 * unpack_from(">I", table, 12)[0], 12):
            start, end, glyph = unpack_from(">3I", table, group)
            yield from ((code, glyph + code - start) for code in range(start, end + 1))
    elif _number(table, 0) == _BYTES:
        yield from enumerate(table[6 : 6 + 256])
    elif _number(table, 0) == _RANGE:
        yield from enumerate(unpack_from(f">{_number(table, 8)}H", table, 10), _number(table, 6))
    elif _number(table, 0) == _SEGMENTS:
        size = _number(table, 6)
        for at in range(16 + size, 16 + 2 * size, 2):
            end, start, delta, offset = (_number(table, at + step) for step in (-size - 2, 0, size, 2 * size))
            for code in range(start, end + 1):
                glyph = _number(table, at + 2 * size + offset + 2 * (code - start)) if offset else code
                yield code, glyph and (glyph + delta) & 0xFFFF


def _table(font: bytes, tag: bytes) -> bytes:
    for record in range(12, 12 + 16 * _number(font, 4), 16) if font[:4] in _VERSIONS else ():
        if font[record : record + 4] == tag and len(font) >= record + 16:
            offset, length = unpack_from(">II", font, record + 8)
            return font[offset : offset + length]
    return b""


def _number(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 2])
