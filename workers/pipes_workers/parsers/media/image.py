"""A picture's size and metadata, and its text: what a metafile draws, or what OCR reads."""

from collections.abc import Iterator

from pipes_core.model.blocks import Paragraph
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded, Facts, Item
from pipes_core.parsing.facts import Field
from pipes_core.source import Source
from pipes_workers.ocr.engines import why_no_ocr
from pipes_workers.ocr.spotting import may_hold_passage
from pipes_workers.parsers.media.exif import add_captions, add_capture
from pipes_workers.parsers.media.headers import NETPBM, READERS, Header
from pipes_workers.parsers.media.iptc import add_iptc
from pipes_workers.parsers.media.metafiles import emf_pdfs, emf_text, wmf_text

_DRAWN_TEXT = {"image/emf": emf_text, "image/wmf": wmf_text}
_READ_BY_OCR = frozenset(
    {"image/jpeg", "image/png", "image/gif", "image/bmp", "image/tiff", "image/webp", "image/jp2", "image/avif"}
).union(NETPBM)
_NOT_DECODED = frozenset({"image/heic", "image/heif"})  # the decoders on PyPI come with GPL code
_PNG_FIELDS: dict[str, Field] = {
    "Title": "title",
    "Author": "authors",
    "Description": "description",
    "Creation Time": "created",
}


def parse(source: Source, context: Context) -> Iterator[Item]:
    kind = next((name for name in context.media_types.lineage(context.media_type) if name in READERS), None)
    header = Header()
    # Odd metadata is common and costs no content, so it is reported to a context that nobody reads.
    unheard = Context(settings=context.settings, media_types=context.media_types, budget=context.budget)
    if kind:
        with unheard.tolerating("header"):
            READERS[kind](source, header)
    if header.size is None:
        context.report(Reason.NO_PARSER, f"no parser reads this kind of {context.media_type}")
    may_hold_text = bool(header.size and _may_hold_text(header.size[0], header.size[1], context))
    if context.wanted == "everything" or (context.wanted == "chunks" and (may_hold_text or kind in _DRAWN_TEXT)):
        yield from _facts(header, unheard)
    if kind in _DRAWN_TEXT:
        data = source.read_all()
        if text := _DRAWN_TEXT[kind](data):
            yield Paragraph(text)
        if kind == "image/emf":
            yield from (Embedded(pdf, declared_type="application/pdf") for pdf in emf_pdfs(data))
    elif may_hold_text:
        if kind in _NOT_DECODED:
            context.report(Reason.NEEDS_OCR, f"OCR does not read {kind}; convert it to JPEG")
        elif kind in _READ_BY_OCR and (why := why_no_ocr(context)):
            context.report(Reason.NEEDS_OCR, f"the picture was not read: {why}")
        elif kind in _READ_BY_OCR:
            from pipes_workers.parsers.media.scans import read_scans  # loads Pillow

            yield from read_scans(source, context)


def _may_hold_text(width: int, height: int, context: Context) -> bool:
    """An icon cannot. A small picture inside another document is a logo or an ornament."""
    if context.placement == "root":
        return min(width, height) >= 12 and max(width, height) >= 96
    return context.placement != "preview" and may_hold_passage(width, height)


def _facts(header: Header, context: Context) -> Facts:
    """The camera knows best when a picture was taken, and an editor's XMP knows best what it shows."""
    facts = Facts()
    if header.size:
        facts.set("width", header.size[0])
        facts.set("height", header.size[1])
    facts.set("page_count", header.pages)
    if header.exif:
        with context.tolerating("EXIF"):
            add_capture(facts, header.exif)
    if header.xmp:
        from pipes_workers.shared.xmp import add_xmp  # loads lxml

        add_xmp(facts, header.xmp, context)
    if header.iptc:
        add_iptc(facts, header.iptc)
    if header.exif:
        with context.tolerating("EXIF"):
            add_captions(facts, header.exif)
    for key, text in header.texts:
        if key in _PNG_FIELDS:
            facts.set(_PNG_FIELDS[key], text)
        else:
            facts.add("image:comment" if key == "Comment" else f"custom:{key}", text)
    return facts
