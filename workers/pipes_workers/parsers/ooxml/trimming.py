"""Cuts markup that no reader looks at out of a part, before the part is parsed.

Most elements say only how things look, and cutting them saves about a seventh of the time for DOCX and PPTX.
Readers never rely on it: what a pattern misses, say for its prefix, is merely parsed.

To read one of these elements, or something inside one, take it off its list here. `test_ooxml_trimming.py` fails for
a reader that names an element which is cut, and for a document that reads differently without the cuts.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from pipes_workers.shared.patterns import regex

Unread = Sequence[re.Pattern[bytes]]
"""What to cut, one pattern after the other."""

_IN_TAG = "[^>]{0,999}"
"""Any of a tag's attributes. The bound keeps a search linear where tags never end."""


def elements(prefix: str, *, empty: str, filled: str) -> re.Pattern[bytes]:
    """Matches elements named in `empty` that are one tag, and those in `filled` that have an end tag.

    The names are patterns, with the most frequent first. An element that holds another of its name is not matched.
    """
    lone = rf"(?:{empty})(?=[ /]){_IN_TAG}+(?<=/)>"
    paired = rf"({filled})(?: {_IN_TAG}+(?<!/))?>(?>(?:[^<]*+<)+?(?=/?{prefix}:\1[\s/>]))/{prefix}:\1>"
    return regex(f"<{prefix}:(?:{lone}(?:<{prefix}:{lone})*+|{paired})".encode())


# WordprocessingML
_WORD_EMPTY = (
    "sz|szCs|lang|jc|spacing|tcW|bCs|iCs|color|ind|shd|vAlign|proofErr|noProof|bookmarkStart|bookmarkEnd|cnfStyle|kern|"
    "webHidden|rtl|hideMark|widowControl|keepNext|keepLines|trHeight|lastRenderedPageBreak|rsid|uiPriority|qFormat|"
    "link|next|semiHidden|unhideWhenUsed|lvlJc|tblCellSpacing|contextualSpacing"
)
_WORD_FILLED = (
    'tcBorders|tcMar|tabs|pBdr|tblPr|tblPrEx|tblGrid|sectPr|sdtPr|latentStyles|docDefaults|style(?= w:type="table")'
)
_EMPTIED = regex(rb"<w:(rPr|pPr|tcPr|trPr)></w:\1>")  # most are empty by now
# Only fonts of symbols bear on the text, unless a style sets one that another font may override.
SYMBOL_FONT = "i=.(?:[Ss][Yy]|[Ww])"  # in the attribute `ascii` or `hAnsi`
UNREAD_IN_WORD = (elements("w", empty=f"rFonts(?!{_IN_TAG}{SYMBOL_FONT})|{_WORD_EMPTY}", filled=_WORD_FILLED), _EMPTIED)
UNREAD_IN_WORD_BUT_FONTS = (elements("w", empty=_WORD_EMPTY, filled=_WORD_FILLED), _EMPTIED)

# DrawingML and PresentationML
_PLAIN_RUN = r'rPr(?=(?: (?:lang|altLang|sz|dirty|smtClean|err)="[-\w]*+")*/>)'
_LAYS_DIAGRAM_OUT = f'(?={_IN_TAG} type="pres)'
_EMPTY = (
    f"{_PLAIN_RUN}|latin(?! typeface=.(?:Sy|W))|cs|ea|bodyPr|lstStyle|endParaRPr|buFont|spPr|cNvSpPr|defRPr|tcPr|nvPr|"
    f"cNvGrpSpPr|chOff|chExt|effectLst|sldLayoutId|prSet|cxn{_LAYS_DIAGRAM_OUT}"
)
_FILLED = (
    "tcPr|endParaRPr|spcAft|spcBef|lnSpc|defRPr|bodyPr|cNvSpPr|style|timing|cNvGraphicFramePr|extLst|cxnSp|buClr|"
    f"effectLst|tabLst|clrMapOvr|titleStyle|otherStyle|notesStyle|defaultTextStyle|bg|tblGrid|pt{_LAYS_DIAGRAM_OUT}"
)
UNREAD_IN_DRAWINGS = (elements("[a-z]{1,3}+", empty=_EMPTY, filled=f"solidFill|spPr|grpSpPr|{_FILLED}"),)
UNREAD_ON_SLIDES = (
    elements("[a-z]{1,3}+", empty=f"{_EMPTY}|noFill", filled=f"solidFill|prstGeom|ln|custGeom|gradFill|{_FILLED}"),
)
"""Keeps where each shape stands."""


def trimmed(data: bytes, unread: Unread) -> bytes:
    if unread and not _has_quoted_markup(data):
        for pattern in unread:
            data = pattern.sub(b"", data)
    return data


def trimmed_pieces(pieces: Iterable[bytes], unread: Unread) -> Iterator[bytes]:
    """`pieces` must not divide the mark that opens a comment or a CDATA section."""
    for piece in pieces:
        if _has_quoted_markup(piece):
            unread = ()
        yield trimmed(piece, unread)


def _has_quoted_markup(data: bytes) -> bool:
    """What looks like a tag is none in a comment or a CDATA section. A single byte is much faster to rule out."""
    return b"!" in data and b"<!" in data
