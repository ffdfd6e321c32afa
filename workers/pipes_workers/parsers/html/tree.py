"""From bytes to the tree that a browser would build."""

import re
from collections import Counter

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from pipes_core.model.tags import STYLES
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.charset import decode

_DECLARATION = regex(
    rb"<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=[\s\"']*([\w.:-]+)",
    re.IGNORECASE | re.DOTALL,
)
_DECLARATION_REACH = 1 << 14  # the standard's 1,024 bytes miss what follows a licence or a style sheet

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
NEED_NO_END_TAG = _VOID | {"dd", "dt", "li", "option", "p", "tbody", "td", "th", "thead", "tr"}
_XML_SYNTAX = regex(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([A-Za-z][\w:.-]*+)[^<>]*+(?<=/)>", re.DOTALL)
_FRAME_TAG = regex(r"<(/?)(?:frameset|noframes)\b[^<>]*>|<frame\b([^<>]*)>", re.IGNORECASE)

_TAG = regex(r"<(/?)([A-Za-z][^\s/<>]*+)[^<>]*+>")
# It passes over the most frequent harmless tags, for speed.
_TAG_NAME = regex(r"<(/?+(?!(?:[ap]|t[dr]|li|br)[ >])[A-Za-z][^\s/<>]*+)")
_HARMLESS_IF_OPEN = NEED_NO_END_TAG | {"a", "script", "style", "table"}  # these do not slow the tree builder
_DEEPEST = 512  # where browsers, too, stop nesting
_TAGS_WORTH_CHECKING = 1 << 14
_SLICE = 1 << 14
# HTML, 13.2.4.3: one of these that is left open is copied into each later paragraph. `a` and `nobr` close themselves.
# This matches the start tag of one that has attributes, unless the next tag closes it. Its first step is for speed.
_FORMATTING_TAG = regex(
    r"<(?=[bcefistuBCEFISTU])(?i:(b|big|code|em|font|i|s|small|strike|strong|tt|u)([\s/][^>]*+)(?:>(?![^<]*+</\1>)|\Z))"
)
_SHOWN_AS_WRITTEN = regex(r"(?is)(<(?:textarea|xmp)[\s>].*?(?:</(?:textarea|xmp)|\Z))")
_MOST_LEFT_OPEN, _LONGEST_COPIED = 8, 512


def decode_html(data: bytes, declared_charset: str | None = None) -> str:
    """`declared_charset` is that of the transport, which outranks the page's own."""
    return decode(data, declared_charset or _own_charset(data))


def parse_html(markup: str, *, is_xml: bool = False) -> LexborHTMLParser:
    is_xml = is_xml or markup.startswith("<?xml")
    tree = _tree(_XML_SYNTAX.sub(_as_html, markup) if is_xml else markup)
    if tree.body is None:  # a frame set, whose text for other browsers is all that the file holds
        return _tree(_FRAME_TAG.sub(lambda tag: f"<iframe{tag[2]}></iframe>" if tag[2] else "", markup))
    return parse_html(markup, is_xml=True) if not is_xml and _may_have_runaway_tag(tree.body) else tree


def _may_have_runaway_tag(body: LexborNode) -> bool:
    """In HTML, `<title/>`, `<script/>` and `<iframe/>` stay open, and take the rest of the page as their text."""
    last = body
    while (child := last.last_child) is not None and child.is_element_node:
        last = child
    return body.first_child is None or (last.tag in ("iframe", "script") and "</html>" in last.text().lower())


def _own_charset(data: bytes) -> str | None:
    label = next((found[1] for found in _DECLARATION.finditer(data, 0, _DECLARATION_REACH) if found[1]), b"")
    # A declaration that can be read as ASCII is not in UTF-16.
    return None if label.lower().startswith((b"utf-16", b"utf-32", b"unicode")) else label.decode()


def _as_html(syntax: re.Match[str]) -> str:
    """HTML takes CDATA for a comment, and `<a/>` for a start tag."""
    characters, name = syntax.groups()
    if name is None:
        return characters.replace("&", "&amp;").replace("<", "&lt;")
    return syntax[0] if name.lower() in _VOID else f"{syntax[0][:-2]}></{name}>"


def _tree(markup: str) -> LexborHTMLParser:
    if markup.count("<") > _TAGS_WORTH_CHECKING and _nests_deeply(markup):
        markup = _flattened(markup)
    markup = _limit_open_formatting(markup)
    return LexborHTMLParser(markup.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)


def _limit_open_formatting(markup: str) -> str:
    """Move formatting tags' attributes to a `span`: the tree builder copies at most three identical tags."""
    tags = _FORMATTING_TAG.findall(markup)
    if len(tags) <= _MOST_LEFT_OPEN and all(len(attributes) <= _LONGEST_COPIED for _, attributes in tags):
        return markup
    pieces = _SHOWN_AS_WRITTEN.split(markup)
    pieces[::2] = [_FORMATTING_TAG.sub(r"<\1><span\2>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _nests_deeply(markup: str) -> bool:
    """Count tags a slice at a time, which is far quicker. Nesting within one slice is too shallow to matter."""
    depths: dict[str, int] = {}
    start = 0
    while start < len(markup):
        end = markup.find("<", start + _SLICE) % (len(markup) + 1)  # or the end, if there is none
        counts = Counter(map(str.lower, _TAG_NAME.findall(markup, start, end)))
        for name in {name.removeprefix("/") for name in counts} - _HARMLESS_IF_OPEN:
            depths[name] = max(depths.get(name, 0) + counts[name] - counts[f"/{name}"], 0)
            if depths[name] > _DEEPEST:
                return True
        start = end
    return False


def _flattened(markup: str) -> str:
    """Tree building takes time in the square of the depth, so tags that nest too deep are taken out."""
    depths: Counter[str] = Counter()

    def kept(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name in _HARMLESS_IF_OPEN:
            return tag[0]
        depth = depths[name] if tag[1] else depths[name] + 1
        depths[name] = max(depth - 1, 0) if tag[1] else depth
        if depth <= _DEEPEST:
            return tag[0]
        return "" if name in STYLES or name in ("font", "span") else "<br>"

    return _TAG.sub(kept, markup)
