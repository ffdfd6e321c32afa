"""What lies over a page: links, comments, the values of form fields and attached files (ISO 32000-1, 12.5)."""

from ctypes import c_float

from msgspec import Struct

from pipes_core.model.blocks import Block, Paragraph
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.layout.page import Box, Matrix, shown_box
from pipes_workers.parsers.pdf.pdfium import Handle, lib, read_string

_LINK, _POPUP, _FILE_ATTACHMENT, _WIDGET = 2, 16, 17, 20  # FPDF_ANNOT_* in fpdf_annot.h
_COMBO_BOX, _LIST_BOX, _TEXT_FIELD = 4, 5, 6  # FPDF_FORMFIELD_* in fpdf_formfill.h
_UNCHECKED = "Off"  # 12.7.4.2.3

_rectangle = (c_float * 4)()


class Annotations(Struct):
    links: list[tuple[Box, str]] = []
    blocks: list[Block] = []
    files: list[tuple[int, Box]] = []
    """The index and the place of each annotation that holds a file."""


def read_annotations(
    document: PdfFile, page: Handle, number: int, to_shown: Matrix, known_fields: set[str]
) -> Annotations:
    """A field with several widgets is given once: `known_fields` holds the names of those that were."""
    found = Annotations()
    for index in range(lib.FPDFPage_GetAnnotCount(page)):
        annotation = lib.FPDFPage_GetAnnot(page, index)
        try:
            kind = lib.FPDFAnnot_GetSubtype(annotation)
            if kind == _LINK:
                if target := _target(document, annotation):
                    found.links.append((_area(annotation), target))
            elif kind == _WIDGET:
                if text := _field(document, annotation, known_fields):
                    found.blocks.append(Paragraph(text, page=number, box=shown_box(_area(annotation), to_shown)))
            elif kind != _POPUP and (text := _text(annotation, b"Contents")):  # a pop-up repeats its parent
                author = _text(annotation, b"T")
                text, box = f"{author}: {text}" if author else text, shown_box(_area(annotation), to_shown)
                found.blocks.append(Paragraph(text, page=number, box=box, role="comment"))
            if kind == _FILE_ATTACHMENT:
                found.files.append((index, shown_box(_area(annotation), to_shown)))
        finally:
            lib.FPDFPage_CloseAnnot(annotation)
    return found


def _target(document: PdfFile, annotation: Handle) -> str:
    action = lib.FPDFLink_GetAction(lib.FPDFAnnot_GetLink(annotation))
    return read_string(lib.FPDFAction_GetURIPath, document.handle, action, encoding="utf-8").strip() if action else ""


def _area(annotation: Handle) -> Box:
    if not lib.FPDFAnnot_GetRect(annotation, _rectangle):
        return 0.0, 0.0, 0.0, 0.0
    x1, y1, x2, y2 = _rectangle
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _field(document: PdfFile, widget: Handle, known_fields: set[str]) -> str | None:
    # Loading the form is dear, and a widget that is its own field tells us whether that is worth it.
    if not (lib.FPDFAnnot_HasKey(widget, b"V") or lib.FPDFAnnot_HasKey(widget, b"Parent")):
        return None
    value = _text(widget, b"V") or _tidy(read_string(lib.FPDFAnnot_GetFormFieldValue, document.form, widget))
    if not value:
        return None
    kind = lib.FPDFAnnot_GetFormFieldType(document.form, widget)
    if value == _UNCHECKED and kind not in (_COMBO_BOX, _LIST_BOX, _TEXT_FIELD):
        return None
    if kind in (_COMBO_BOX, _LIST_BOX):  # the value may be a code for what is shown
        value = ", ".join(_choices(document.form, widget)) or value
    name = read_string(lib.FPDFAnnot_GetFormFieldName, document.form, widget) or _text(widget, b"T")
    if name and name in known_fields:
        return None
    known_fields.add(name)
    label = _tidy(read_string(lib.FPDFAnnot_GetFormFieldAlternateName, document.form, widget)) or name
    return f"{label.rstrip(':')}: {value}" if label else value


def _choices(form: Handle, widget: Handle) -> list[str]:
    options = range(lib.FPDFAnnot_GetOptionCount(form, widget))
    chosen = (index for index in options if lib.FPDFAnnot_IsOptionSelected(form, widget, index))
    return [_tidy(read_string(lib.FPDFAnnot_GetOptionLabel, form, widget, index)) for index in chosen]


def _text(annotation: Handle, key: bytes) -> str:
    return _tidy(read_string(lib.FPDFAnnot_GetStringValue, annotation, key))


def _tidy(text: str) -> str:
    return "\n".join(text.strip().splitlines())
