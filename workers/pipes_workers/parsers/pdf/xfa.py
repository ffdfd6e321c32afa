"""Dynamic XFA forms, whose pages only ask for another viewer: the form itself is XML (ISO 32000-1, 12.7.8)."""

from pipes_core.model.blocks import Block, Paragraph
from pipes_core.parsing import Context
from pipes_workers.parsers.pdf.document import PdfFile
from pipes_workers.parsers.pdf.pdfium import lib, read_stream
from pipes_workers.shared.xml import local_name, parse_xml

_DATA = "{http://www.xfa.org/schema/xfa-data/1.0/}data"


def xfa_blocks(document: PdfFile, context: Context) -> list[Block]:
    """The form's fixed text and captions, and then its values by name."""
    packets = []
    for index in range(lib.FPDF_GetXFAPacketCount(document.handle)):
        packets.append(read_stream(lib.FPDF_GetXFAPacketContent, document.handle, index) or b"")
        context.inflated(len(packets[-1]))
    root = parse_xml(b"".join(packets), context, "XFA")
    texts = [
        " ".join(" ".join(map(str, content.itertext())).split())
        for template in root.iterchildren("{*}template")
        for value in template.iter("{*}value")
        for content in value.iterchildren("{*}text", "{*}exData")
    ]
    for data in root.iter(_DATA):
        leaves = (element for element in data.iter("{*}*") if not len(element))
        texts += (f"{local_name(leaf)}: {value}" for leaf in leaves if (value := (leaf.text or "").strip()))
    return [Paragraph(text) for text in texts if text]
