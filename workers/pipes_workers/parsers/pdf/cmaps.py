"""Spares PDFium the ToUnicode maps (ISO 32000-1, 9.10.3) that map every code to itself.

TCPDF gives each font one. PDFium spells it out in two trees of 65,536 nodes, which takes as long as ten pages, although
it takes an unmapped code for a character anyway. Only the first 256 codes need the map: the space is among them, and
so are all the codes of a simple font, which would fall back on its encoding.
"""

import re

from zlib_ng import zlib_ng

STREAM_START = re.compile(rb">>\s*stream\r?\n")

_LONGEST_MAP = 16 << 10
_SHORT_MAP = zlib_ng.compress(b"1 beginbfrange <0000> <00FF> <0000> endbfrange")
_IDENTITY = re.compile(
    rb"endcodespacerange(?=\s+\d+\s+beginbfrange\s*<0000>\s*<00[Ff]{2}>)"
    rb"(?:\s+\d+\s+beginbfrange(?:\s*<(\w{4})>\s*<\w{4}>\s*<\1>)+\s*endbfrange)+\s+endcmap"
)
# A font whose codes are characters needs a table to find its glyphs (9.7.4.2).
_GLYPH_TABLE = re.compile(rb"/CIDToGIDMap\s+\d")
# An unmapped code would be looked up in a character collection, which a packed object may name unseen.
# And the bytes of an attachment must not change.
_OBSTACLE = re.compile(rb"/(?:Ordering(?!\s*\((?:Identity|UCS)\))|ObjStm|EF\b)")


def with_short_identity_maps(pdf: bytes) -> bytes:
    """The file with each such map overwritten by a short one. Every offset holds: what follows its end is ignored."""
    if not _GLYPH_TABLE.search(pdf) or _OBSTACLE.search(pdf):
        return pdf
    pieces: list[bytes] = []
    position = 0
    for found in STREAM_START.finditer(pdf):
        start = found.end()
        end = pdf.find(b"endstream", start, start + _LONGEST_MAP)
        if end - start > 2 * len(_SHORT_MAP) and _is_identity_map(pdf[start:end]):
            pieces += pdf[position:start], _SHORT_MAP
            position = start + len(_SHORT_MAP)
    return b"".join([*pieces, pdf[position:]])


def _is_identity_map(deflated: bytes) -> bool:
    try:
        content = zlib_ng.decompressobj().decompress(deflated, _LONGEST_MAP)
    except zlib_ng.error:  # type: ignore[misc]
        return False
    return content.startswith(b"/CIDInit") and bool(_IDENTITY.search(content))
