"""XMP metadata (ISO 16684-1), as PDF files and images carry it."""

import codecs
import re
from collections.abc import Container, Iterator

from pipes_core.parsing import Context, Facts
from pipes_core.parsing.facts import Field
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.xml import Element, parse_xml

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# A packet picks its own prefixes, so ours go by namespace. Editing history and camera settings are left out.
_PREFIXES = {
    "{http://purl.org/dc/elements/1.1/": "dc",
    "{http://ns.adobe.com/xap/1.0/": "xmp",
    "{http://ns.adobe.com/xap/1.0/mm/": "xmpMM",
    "{http://ns.adobe.com/xap/1.0/rights/": "xmpRights",
    "{http://ns.adobe.com/pdf/1.3/": "pdf",
    "{http://ns.adobe.com/pdfx/1.3/": "pdfx",
    "{http://ns.adobe.com/photoshop/1.0/": "photoshop",
    "{http://www.aiim.org/pdfa/ns/id/": "pdfaid",
    "{http://www.aiim.org/pdfua/ns/id/": "pdfuaid",
    "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/": "Iptc4xmpCore",
}
_FIELDS: dict[str, Field] = {
    "dc:title": "title",
    "dc:creator": "authors",
    "dc:description": "description",
    "dc:subject": "keywords",
    "dc:language": "languages",
    "pdf:Keywords": "keywords",
    "xmp:CreateDate": "created",
    "xmp:ModifyDate": "modified",
}
_ESCAPE = regex(rb"\\([0-3][0-7]{2}|[0-7]{1,2}|[nrtbf()\\])")  # ISO 32000-1, 7.3.4.2
_BY_LETTER = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_MARKS = {codecs.BOM_UTF16_BE: "utf-16", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF8: "utf-8-sig"}


def add_xmp(facts: Facts, packet: bytes, context: Context, stated: Container[str] = ()) -> None:
    """Set the shared fields, and add other properties under keys such as `xmp:dc:rights`.

    `stated` holds the values that the file also gives elsewhere.
    """
    if not (packet := packet.strip()):
        return
    with context.tolerating("XMP"):
        # Writers pad a packet with anything, so that it can be edited in place, and some garble its header's mark.
        body = packet.partition(b"?>")[2] if packet.startswith(b"<?xpacket begin") else packet
        root = parse_xml(body.partition(b"<?xpacket end")[0], context, "XMP")
        for tag, value in _properties(root) if context.wanted != "text" else ():
            namespace, _, name = tag.partition("}")
            if prefix := _PREFIXES.get(namespace):
                value = _unescaped(value, stated) if value and "\\" in value else value
                if field := _FIELDS.get(f"{prefix}:{name}"):
                    facts.set(field, value)
                else:
                    facts.add(f"xmp:{prefix}:{name}", value)


def _unescaped(value: str, stated: Container[str]) -> str:
    """Ghostscript copies a PDF string as it is written: `\\376\\377\\000A` for "A".

    A path has backslashes too, so without a byte order mark the result must be one that the file states.
    """

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if escape[1].isdigit() else _BY_LETTER.get(escape[1], escape[1])

    raw = _ESCAPE.sub(byte, value.encode("latin-1", "replace"))
    for mark, codec in _MARKS.items():
        if raw.startswith(mark):
            return raw.decode(codec, "replace")
    return text if (text := raw.decode("latin-1")) in stated else value


def _properties(root: Element) -> Iterator[tuple[str, str | None]]:
    """Simple values, which may be attributes or elements (7.9.2.2), and the items of arrays (7.7)."""
    for graph in root.iter(f"{_RDF}RDF"):
        for description in graph:
            yield from description.items()
            for element in description.iterchildren("{*}*"):
                if not len(element):
                    yield str(element.tag), element.text
                    continue
                items = list(element[0].iterchildren(f"{_RDF}li"))
                items.sort(key=lambda item: item.get(_LANGUAGE) != "x-default")
                for item in items:
                    yield str(element.tag), item.text
