"""The work that only pypdf can do. It is slow to import and to run, so it is the last resort."""

import logging
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, IndirectObject, NameObject, StreamObject

from pipes_core.model.status import Reason
from pipes_core.parsing import Context, EncryptedError
from pipes_workers.parsers.pdf.document import PdfFile

logging.getLogger("pypdf").setLevel(logging.CRITICAL)

# Ends whatever was cut, and points at no cross-reference table, which makes pypdf search for the objects.
_ENDING = b"\nendstream\nendobj\ntrailer\n<< /Size 1 >>\nstartxref\n1\n%%EOF\n"
_INHERITED = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")  # ISO 32000-1, 7.7.3.4
_VARIANTS = ("/UF", "/F", "/DOS", "/Mac", "/Unix")  # 7.11.3
_DEEPEST_TREE = 64


def rebuilt(data: bytes, context: Context) -> bytes:
    """A sound PDF with the pages that can be found in a damaged one. The damage is reported."""
    is_cut = b"%%EOF" not in data[-1024:]
    context.report(Reason.TRUNCATED if is_cut else Reason.CORRUPT, f"the PDF is {'cut short' if is_cut else 'damaged'}")
    reader = PdfReader(BytesIO(data + _ENDING))
    if reader.is_encrypted and not any(map(reader.decrypt, ("", *context.settings.passwords))):
        raise EncryptedError("the PDF needs a password")
    writer = PdfWriter()
    for page in _pages(reader, context):
        context.progress()
        with context.tolerating("a page"):
            writer.add_page(page, excluded_keys=["/Annots"])  # pypdf gives up on a link whose target is lost
    with context.tolerating("metadata"):
        writer.metadata = reader.metadata
    output = BytesIO()
    writer.write(output)
    return output.getvalue()


def embedded_files(document: PdfFile, context: Context) -> dict[str | None, list[Callable[[], bytes]]]:
    """By name, every file that any object holds, in each of its variants for different systems."""
    reader = PdfReader(document.open(), password=document.password if document.is_encrypted else None)
    files: dict[str | None, list[Callable[[], bytes]]] = {}
    seen = set()
    for item in _dictionaries(reader, context):
        variants = _resolved(item, "/EF")
        for key in _VARIANTS if isinstance(variants, DictionaryObject) else ():
            if isinstance(stream := _resolved(variants, key), StreamObject) and id(stream) not in seen:
                seen.add(id(stream))
                name = (key == "/F" and _resolved(item, "/UF")) or _resolved(item, key) or _resolved(item, "/F")
                files.setdefault(name and str(name), []).append(stream.get_data)
    return files


def _dictionaries(reader: PdfReader, context: Context) -> Iterator[DictionaryObject]:
    seen = set()
    waiting: list[Any] = [reader.root_object]
    while waiting:
        item = waiting.pop()
        if isinstance(item, IndirectObject):
            if item.idnum not in seen:
                seen.add(item.idnum)
                context.progress()
                waiting.append(item.get_object())
        elif isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, DictionaryObject):
            yield item
            waiting += reversed(item.values())


def _resolved(dictionary: DictionaryObject, key: str) -> Any:
    value = dictionary.get(key)
    return value.get_object() if value is not None else None


def _pages(reader: PdfReader, context: Context) -> list[PageObject]:
    """Those of the page tree or, if that is broken, every page object in the order of their numbers."""
    with context.tolerating("the page tree"):
        if pages := list(reader.pages):
            return pages
    pages = []
    numbers = {(number, generation) for generation, table in reader.xref.items() for number in table}
    for number, generation in sorted(numbers | {(number, 0) for number in reader.xref_objStm}):
        context.progress()
        with context.tolerating("an object"):
            reference = IndirectObject(number, generation, reader)
            item = reference.get_object()
            if isinstance(item, DictionaryObject) and item.get("/Type") == "/Page":
                pages.append(_with_inherited(PageObject(reader, reference), item))
    return pages


def _with_inherited(page: PageObject, item: DictionaryObject) -> PageObject:
    page.update(item)
    ancestor: Any = item
    for _ in range(_DEEPEST_TREE):
        ancestor = _resolved(ancestor, "/Parent")
        if not isinstance(ancestor, DictionaryObject):
            break
        for key in _INHERITED:
            if key in ancestor:
                page.setdefault(NameObject(key), ancestor.raw_get(key))
    return page
