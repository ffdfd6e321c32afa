"""The Info dictionary (ISO 32000-1, 14.3.3) and the XMP packet (14.3.2)."""

from ctypes import byref, c_int

from pipes_core.model.events import Metadata
from pipes_core.parsing import Context, Facts
from pipes_core.parsing.facts import Field
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.pdfium import lib, read_string
from pipes_workers.parsers.pdf.scan import info_keys, xmp_packet

_FIELDS: dict[bytes, Field] = {
    b"Title": "title",
    b"Author": "authors",
    b"Subject": "description",
    b"Keywords": "keywords",
    b"CreationDate": "created",
    b"ModDate": "modified",
}
_EXTRAS = {b"Creator": "pdf:creator", b"Producer": "pdf:producer"}


def read_facts(document: PdfFile, context: Context, *, with_xmp: bool) -> Facts:
    """XMP comes first, as PDF 2.0 has it replace the Info dictionary. Finding it takes a pass over the file."""
    facts = Facts()
    if with_xmp:
        add_document_xmp(facts, document, context)
    if context.wanted == "text":
        return facts
    # Info joins in one string the names that XMP lists.
    has_authors = any(isinstance(item, Metadata) and item.authors for item in facts)
    for key, field in _FIELDS.items():
        if field != "authors" or not has_authors:
            facts.set(field, _info(document, key))
    for key in dict.fromkeys([*_EXTRAS, *info_keys(document)]):
        if key not in _FIELDS:
            facts.add(_EXTRAS.get(key) or f"custom:{key.decode(errors='replace')}", _info(document, key))
    facts.set("page_count", document.page_count)
    facts.set("languages", read_string(lib.FPDFCatalog_GetLanguage, document.handle))
    version = c_int()
    if lib.FPDF_GetFileVersion(document.handle, byref(version)):
        facts.add("pdf:version", f"{version.value // 10}.{version.value % 10}")
    facts.add("pdf:encrypted", document.is_encrypted or None)
    facts.add("pdf:tagged", document.is_tagged or None)
    facts.add("pdf:signatures", lib.FPDF_GetSignatureCount(document.handle) or None)
    return facts


def add_document_xmp(facts: Facts, document: PdfFile, context: Context) -> None:
    with context.tolerating("XMP"):
        if packet := xmp_packet(document, context):
            from pipes_workers.shared.xmp import add_xmp  # it imports lxml

            add_xmp(facts, packet, context, {_info(document, key) for key in (*_FIELDS, *_EXTRAS)})


def _info(document: PdfFile, key: bytes) -> str:
    return read_string(lib.FPDF_GetMetaText, document.handle, key)
