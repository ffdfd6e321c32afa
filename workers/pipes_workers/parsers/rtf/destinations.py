"""The control words that say what their group is: a note, a field, a picture, a table of fonts."""

from collections.abc import Callable
from functools import partial

from pipes_core.model.blocks import Role
from pipes_workers.parsers.rtf import fields, objects
from pipes_workers.parsers.rtf.controls import Control
from pipes_workers.parsers.rtf.document import RtfDocument
from pipes_workers.parsers.rtf.info import add_info, add_user_properties
from pipes_workers.parsers.rtf.state import ParagraphFormat
from pipes_workers.parsers.rtf.story import Story
from pipes_workers.parsers.rtf.text import plain_text
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.word.marks import author_label

_ALT_TEXT, _WORD_ART = b"wzDescription", b"gtextUNICODE"
_PICTURE = regex(rb"\\pict(?![a-z])")

# Groups without `\*` that hold no text of the document, or hold it a second time for older readers.
_SKIPPED = b"""
    filetbl revtbl list listoverride pn xe tc nonshppict shprslt mmathPict nonesttables objclass objname
    ftnsep ftnsepc ftncn aftnsep aftnsepc aftncn template private NeXTGraphic
    maccPr mbarPr mboxPr mctrlPr mdPr meqArrPr mfPr mfuncPr mgroupChrPr mmPr mnaryPr moMathParaPr mradPr mmathPr
"""


def _entered(document: RtfDocument, _: int) -> None:
    r"""The group reads like any other, though it has `\*`."""


def _divert(document: RtfDocument, story: Story, on_close: Callable[[], None] | None = None) -> None:
    """Send the group's text to a story of its own."""
    state = document.state
    state.story, state.paragraph, state.link, state.on_close = story, ParagraphFormat(), None, on_close


def _aside(role: Role | None, document: RtfDocument, _: int, label: str = "") -> None:
    """A note, a comment or a text box."""

    def close() -> None:
        if not was_deleted:
            host.anchored += document.story_pieces(label)

    host, was_deleted = document.state.story, document.state.deleted
    document.state.reset_characters()
    _divert(document, Story(role or host.role), close)


def _margin(role: Role, document: RtfDocument, _: int) -> None:
    _divert(document, Story(role), lambda: document.add_margin(document.story_pieces(), role))


def _list_marker(document: RtfDocument, _: int) -> None:
    def close() -> None:
        host.shown_marker = marker.take_text().strip()

    host, marker = document.state.story, Story()
    _divert(document, marker, close)


def _field_instruction(document: RtfDocument, _: int) -> None:
    field = document.state.field
    _divert(document, field.instruction if field else Story())


def _comment_author(document: RtfDocument, _: int) -> None:
    document.comment_author = plain_text(document.scanner.take_group(), document.fonts.document_codec)


def _comment(document: RtfDocument, number: int) -> None:
    _aside("comment", document, number, author_label(document.comment_author))
    document.comment_author = ""


def _superseded(is_superseded: bool, document: RtfDocument, _: int) -> None:
    r"""A `\upr` group gives its content twice, and only the second time, in `\ud`, in Unicode."""
    document.state.superseded = is_superseded


def _fraction_part(opening: str, document: RtfDocument, _: int) -> None:
    document.add(opening)
    document.state.on_close = partial(document.add, ")")


def skip(document: RtfDocument, _: int) -> None:
    document.scanner.skip_group()


def _colors(document: RtfDocument, _: int) -> None:
    document.scanner.take_table()


def _nested_row(document: RtfDocument, _: int) -> None:
    document.scanner.skip_group()
    document.state.story.rows.end_inner_row(max(document.state.paragraph.table_depth, 2))


def _picture(document: RtfDocument, _: int) -> None:
    _add_picture(document, document.scanner.take_group())


def _add_picture(document: RtfDocument, source: bytes) -> None:
    head, picture = objects.picture(source)
    document.add_picture(picture, objects.shape_properties(head, document.fonts.document_codec, _ALT_TEXT))


def _shape_property(document: RtfDocument, _: int) -> None:
    source, codec = document.scanner.take_group(), document.fonts.document_codec
    if picture := _PICTURE.search(source):
        _add_picture(document, source[picture.start() :])
    elif _ALT_TEXT in source:
        document.add_picture(None, objects.shape_properties(source, codec, _ALT_TEXT))
    elif _WORD_ART in source:
        for text in objects.shape_properties(source, codec, _WORD_ART):
            document.add(f" {text} ")


def _object(document: RtfDocument, _: int) -> None:
    source = document.scanner.take_group()
    with document.context.tolerating("an embedded object"):
        if document.state.is_shown and (child := objects.ole_object(source, document.context)):
            document.state.story.anchored.append(child)


def _info(document: RtfDocument, _: int) -> None:
    add_info(document.facts, document.scanner.take_group(), document.fonts.document_codec)


def _user_properties(document: RtfDocument, _: int) -> None:
    add_user_properties(document.facts, document.scanner.take_group(), document.fonts.document_codec)


DESTINATIONS: dict[bytes, Control] = {
    **dict.fromkeys((b"shpinst", b"shppict", b"do", b"mmath", b"moMath", b"moMathPara"), _entered),
    **dict.fromkeys((b"header", b"headerl", b"headerr", b"headerf"), partial(_margin, "header")),
    **dict.fromkeys((b"footer", b"footerl", b"footerr", b"footerf"), partial(_margin, "footer")),
    **dict.fromkeys((b"shptxt", b"dptxbxtext"), partial(_aside, None)),
    **dict.fromkeys((b"listtext", b"pntext"), _list_marker),
    b"footnote": partial(_aside, "footnote"),
    b"annotation": _comment,
    b"field": fields.open_field,
    b"fldinst": _field_instruction,
    b"fldrslt": fields.field_result,
    b"upr": partial(_superseded, True),
    b"ud": partial(_superseded, False),
    b"mnum": partial(_fraction_part, "("),
    b"mden": partial(_fraction_part, "/("),
}
"""These groups are then read token by token."""

WHOLE_GROUPS: dict[bytes, Control] = {
    **dict.fromkeys(_SKIPPED.split(), skip),
    b"fonttbl": lambda document, _: document.fonts.define(document.scanner.take_table()),
    b"stylesheet": lambda document, _: document.styles.define(document.scanner.take_table()),
    b"colortbl": _colors,
    b"listtable": lambda document, _: document.lists.define(document.scanner.take_group()),
    b"listoverridetable": lambda document, _: document.lists.override(document.scanner.take_group()),
    b"formfield": fields.form_field,
    b"atnauthor": _comment_author,
    b"info": _info,
    b"userprops": _user_properties,
    b"nesttableprops": _nested_row,
    b"pict": _picture,
    b"sp": _shape_property,
    b"objdata": _object,
}
"""These take the rest of their group from the scanner."""
