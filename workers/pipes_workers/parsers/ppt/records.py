"""The record types of a presentation ([MS-PPT] 2.13.24), and the few shapes that many of them share."""

from collections.abc import Iterable

from pipes_workers.containers.ole.escher import Record
from pipes_workers.containers.ole.utf16 import terminated_text

DOCUMENT = 0x03E8
SLIDE = 0x03EE
SLIDE_ATOM = 0x03EF
NOTES = 0x03F0
NOTES_ATOM = 0x03F1
ENVIRONMENT = 0x03F2
SLIDE_PERSIST = 0x03F3
MAIN_MASTER = 0x03F8
OBJECT_LIST = 0x0409
DRAWING_GROUP = 0x040B
DRAWING = 0x040C
ROUND_TRIP_FOOTER = 0x0420
INFO_LIST = 0x07D0
FONT_LIST = 0x07D5
OBJECT_REFERENCE = 0x0BC1
PLACEHOLDER = 0x0BC3
OUTLINE_REFERENCE = 0x0F9E
TEXT_HEADER = 0x0F9F
TEXT_CHARS = 0x0FA0
TEXT_STYLE = 0x0FA1
MASTER_STYLE = 0x0FA3
TEXT_BYTES = 0x0FA8
TEXT_STYLE_9 = 0x0FAC
OUTLINE_STYLES_9 = 0x0FAE
FONT = 0x0FB7
STRING = 0x0FBA
OBJECT_ATOM = 0x0FC3
EMBEDDED_OBJECT = 0x0FCC
HYPERLINK_ATOM = 0x0FD3
HYPERLINK = 0x0FD7
SLIDE_NUMBER_FIELD = 0x0FD8
HEADERS_FOOTERS = 0x0FD9
HEADERS_FOOTERS_ATOM = 0x0FDA
ACTION_RANGE = 0x0FDF
CONTROL = 0x0FEE
SLIDE_LIST = 0x0FF0
ACTION = 0x0FF2
ACTION_ATOM = 0x0FF3
USER_EDIT = 0x0FF5
DATE_FIELD = 0x0FF7
GENERIC_DATE_FIELD = 0x0FF8
HEADER_FIELD = 0x0FF9
FOOTER_FIELD = 0x0FFA
OBJECT_STORAGE = 0x1011
RTF_DATE_FIELD = 0x1015
TAGS = 0x1388
BINARY_TAG = 0x138A
BINARY_TAG_DATA = 0x138B
PERSIST_DIRECTORY = 0x1772
COMMENT = 0x2EE0


def strings(records: Iterable[Record]) -> dict[int, str]:
    """The CString atoms, by the instance that tells what each means."""
    return {record.instance: terminated_text(record.body) for record in records if record.kind == STRING}


def extension(tags: Record | None, name: str) -> list[Record]:
    """2.11.33: the records that a later version keeps under its name, where earlier ones pass over them."""
    for tag in tags.children() if tags else ():
        if tag.kind == BINARY_TAG and strings(tag.children()).get(0) == name and (data := tag.child(BINARY_TAG_DATA)):
            return data.children()
    return []
