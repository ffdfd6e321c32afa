"""SpreadsheetML as text. Sheets and shared strings are so large and so regular that a tree is not worth building."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from io import BufferedReader

from pipes_workers.parsers.sheets.fonts import Font, Fonts, Run, font_of
from pipes_workers.parsers.sheets.sheet import clean
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.charset import marked_charset
from pipes_workers.shared.xml import Element, local_name

_PIECE = 1 << 18
_ROOT_PREFIX = regex(r"<(?![?!])([\w.-]{1,64}:)?")
_SECTION_MARKS = (("<![CDATA[", "]]>"), ("<!--", "-->"))
_SECTION_START = regex("!(?<=<!)")  # the rarer character first, which is found far faster
_SECTION = regex(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_TEXT = regex(r"<t(?:\s[^<>]*)?(?<!/)>([^<]*)")
_FONT_PROPERTY = regex(r"""<(rFont|vertAlign|strike)\b(?:\s+val\s*=\s*["']([^"'<]*))?""")
_REFERENCE = regex(r"&#(?:x0*([0-9a-fA-F]{1,5}|10[0-9a-fA-F]{4})|0*(\d{1,6}));")
# 22.9.2.19: a run of UTF-16 code units that XML could not hold.
_ESCAPES = regex(r"(?:_x[0-9A-Fa-f]{4}_)+")


def chunks(stream: BufferedReader, name: str) -> Iterator[str]:
    """A part in pieces that are cut before elements called `name`.

    Elements lose the root's prefix, comments are dropped, and CDATA sections become ordinary text.
    """
    with stream:
        data = stream.read1(_PIECE)
        # ECMA-376 part 2, 6.2.5: a part is in UTF-8 or UTF-16.
        decode = codecs.getincrementaldecoder(marked_charset(data) or "utf-8")("replace").decode
        text = decode(data)
        root = _ROOT_PREFIX.search(text)
        prefix = (root and root[1]) or ""
        start_tag = f"<{prefix}{name}"
        held: list[str] = []
        try:
            while True:
                before, found, after = text.rpartition(start_tag)
                if found and not _ends_in_section(before):
                    whole, held, text = "".join([*held, before]), [], found + after
                    yield _simplified(whole, prefix)
                held.append(text)
                if not (data := stream.read1(_PIECE)):
                    break
                text = decode(data)
        except Exception:
            yield _simplified("".join(held), prefix)
            raise
        yield _simplified("".join(held), prefix)


def _has_sections(markup: str) -> bool:
    return "!" in markup and _SECTION_START.search(markup) is not None


def _ends_in_section(markup: str) -> bool:
    return _has_sections(markup) and any(markup.rfind(start) > markup.rfind(end) for start, end in _SECTION_MARKS)


def _simplified(markup: str, prefix: str) -> str:
    if "\r" in markup:  # XML 1.0, 2.11
        markup = markup.replace("\r\n", "\n").replace("\r", "\n")
    if _has_sections(markup):
        markup = _SECTION.sub(lambda section: (section[1] or "").replace("&", "&amp;").replace("<", "&lt;"), markup)
    return markup.replace(f"<{prefix}", "<").replace(f"</{prefix}", "</") if prefix else markup


def string_text(markup: str, fonts: Fonts) -> str:
    """The text of a string's runs (18.4.8). The phonetic guide that follows them is not part of it."""
    pieces = _TEXT.split(markup.partition("<rPh")[0])
    texts = zip(pieces[1::2], pieces[::2], strict=False)
    return clean(fonts.rich([(_with_code_units(_resolved(text)), _run_font(before)) for text, before in texts]))


@lru_cache(maxsize=256)
def _run_font(markup: str) -> Font | None:
    return _font(dict(_FONT_PROPERTY.findall(markup))) if "<rPr" in markup else None


def element_runs(string: Element | None) -> list[Run]:
    """The runs of a string in a tree, where references are already resolved."""
    runs = () if string is None else (string, *string.iterchildren("{*}r"))
    return [(t.text or "", element_font(run.find("{*}rPr"))) for run in runs for t in run.iterchildren("{*}t")]


def element_font(font: Element | None) -> Font | None:
    return None if font is None else _font({local_name(child): child.get("val", "") for child in font})


def _font(properties: dict[str, str]) -> Font:
    is_struck = properties.get("strike", "0") not in ("0", "false")
    return font_of(properties.get("rFont") or properties.get("name"), properties.get("vertAlign"), is_struck)


def text_of(characters: str) -> str:
    """What XML character data stands for."""
    return unescaped(_resolved(characters))


def _resolved(characters: str) -> str:
    if "&" in characters:
        characters = characters.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")
        if "&#" in characters:
            characters = _REFERENCE.sub(_referenced, characters)
        characters = characters.replace("&amp;", "&")
    return characters


def unescaped(text: str) -> str:
    return clean(_with_code_units(text))


def _with_code_units(text: str) -> str:
    return _ESCAPES.sub(lambda run: _code_units(run[0]), text) if "_x" in text else text


def _referenced(reference: re.Match[str]) -> str:
    character = chr(int(reference[1], 16) if reference[1] else int(reference[2]))
    return "&amp;" if character == "&" else character.encode(errors="replace").decode()


def _code_units(escapes: str) -> str:
    return bytes.fromhex(escapes.replace("_x", "").replace("_", "")).decode("utf-16-be", "replace")
