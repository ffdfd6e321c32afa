"""Internet messages (RFC 5322 and MIME), Apple Mail's files of them, and saved web pages (RFC 2557)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from msgspec import Struct, field
from msgspec.structs import replace

from pipes_core.model.blocks import Block
from pipes_core.model.events import Extra
from pipes_core.model.status import Reason
from pipes_core.parsing import Context, Embedded, Item, LimitError, ProtectedError
from pipes_core.source import Source
from pipes_workers.parsers.html import decode_html, page_items, parse_html
from pipes_workers.parsers.mail.chunks import Chunks, Sections, content, line_chunks, without_first_break
from pipes_workers.parsers.mail.encodings import decoded, unflowed
from pipes_workers.parsers.mail.headers import Headers, decoded_words, read_headers
from pipes_workers.parsers.mail.message import AttachmentNames, has_text
from pipes_workers.parsers.mail.smime import ENCRYPTED_MESSAGE, unwrapped
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.charset import decode, decoded_pieces
from pipes_workers.shared.text.paragraphs import regrouped, text_blocks

_Content = Callable[[], bytes | IO[bytes]]

_DEEPEST_PART = 64
_ALTERNATIVE = "multipart/alternative"
_HEAD = 1024
# A byte order mark, then the length that opens an emlx file or the envelope of a message cut from a mailbox.
_PREFIX = regex(rb"(?:\xef\xbb\xbf)?\s*+(?:(\d{1,18}) *\r?\n(?=[\w-]+:)|>?From [^\n]*\n(?=[\w-]+:))?")
_DELIMITER_END = regex(rb"--(?![^\s<])[^\r\n]*+|[ \t]*+(?=\r?\n|\Z)")  # RFC 2046, 5.1.1
_PLAIN = frozenset((
    "text/plain", "text", "text/enriched", "text/rfc822-headers", "message/delivery-status",
    "message/global-delivery-status", "message/disposition-notification", "message/feedback-report",
))  # fmt: skip
_HTML = frozenset(("text/html", "application/xhtml+xml"))
_OTHER_RENDITIONS = frozenset(("text/watch-html", "text/x-amp-html", "text/richtext", "text/rtf"))
_STYLES_AND_SCRIPTS = frozenset(("text/css", "text/javascript", "application/javascript", "application/x-javascript"))


def parse(source: Source, context: Context) -> Iterator[Item]:
    prefix = _PREFIX.match(source.peek(_HEAD))
    assert prefix  # all of it is optional
    stream = source.stream()
    stream.read(prefix.end())
    headers, body = read_headers(line_chunks(_limited(stream.read, int(prefix[1])) if prefix[1] else stream.read))
    message_info = headers.message_info(with_others=context.wanted == "everything")
    if context.media_type == "multipart/related" and "to" not in message_info.addresses:
        message_info.addresses.clear()  # the "sender" of a saved page is the browser
        yield from message_info.facts()
    else:
        yield from message_info.items(with_facts=context.wanted != "text")
    yield from _PartReader(context).part(headers, body, _PartPosition())


def _limited(read: Callable[[int], bytes], size: int) -> Callable[[int], bytes]:
    def limited(count: int) -> bytes:
        nonlocal size
        data = read(min(count, size))
        size -= len(data)
        return data

    return limited


class _Alternatives(Struct):
    """Among alternatives, the first HTML that has any text wins. Plain text waits to see if there is some."""

    plain: list[list[Block]] = field(default_factory=list)
    has_html: bool = False


class _PartPosition(Struct, frozen=True):
    """Where a part stands among those around it."""

    depth: int = 0
    parent: str | None = None
    choice: _Alternatives | None = None
    wants_plain: bool = True
    wants_html: bool = True
    is_resource: bool = False
    """It is a picture or style sheet of the first part of a multipart/related."""


class _PartReader:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._names = AttachmentNames()

    def part(self, headers: Headers, body: Chunks, where: _PartPosition) -> Iterator[Item]:
        media_type, parameters = headers.parameterized("content-type")
        media_type = media_type or ("message/rfc822" if where.parent == "multipart/digest" else "text/plain")
        if media_type == "multipart/encrypted":
            self._context.report_error(ProtectedError(ENCRYPTED_MESSAGE))
        if media_type.startswith("multipart/"):
            if boundary := parameters.get("boundary", "").strip():
                yield from self._multipart(media_type, Sections(body, b"--" + boundary.encode(), _DELIMITER_END), where)
                return
            media_type = "text/plain"
        disposition, details = headers.parameterized("content-disposition")
        name = details.get("filename") or parameters.get("name")
        data = partial(
            content, decoded(without_first_break(body), headers.parameterized("content-transfer-encoding")[0])
        )
        is_file = disposition == "attachment" or (name and where.parent not in (None, _ALTERNATIVE))
        if media_type in _HTML and not is_file:
            yield from self._html(data, parameters, where)
        elif media_type in _PLAIN and not is_file and not where.is_resource:
            yield from self._plain(data, parameters, where)
        elif not _is_redundant(media_type, where):
            is_picture = media_type.startswith("image/") and disposition != "attachment"
            inline = where.is_resource or (is_picture and bool(headers.get("content-id")))
            name = name or headers.get("content-location").partition("?")[0]
            charset = parameters.get("charset")
            declared_type = f"{media_type}; charset={charset}" if charset else media_type
            name = self._names.unique(decoded_words(name))
            yield unwrapped(Embedded(data, name, declared_type, inline, extra=_part_facts(headers)), self._context)

    def _multipart(self, media_type: str, parts: Sections, where: _PartPosition) -> Iterator[Item]:
        if where.depth >= _DEEPEST_PART:
            raise LimitError(f"parts nest more than {_DEEPEST_PART} deep")
        preamble = content(parts)
        delimiter = parts.advance() if isinstance(preamble, bytes) else None
        if delimiter is None:  # the boundary is wrong or comes late, so the preamble is real content
            yield from self._plain(lambda: preamble, {}, where)
            if (delimiter := parts.advance()) is None:
                return
        choice = _Alternatives() if media_type == _ALTERNATIVE else None
        inner = replace(where, depth=where.depth + 1, parent=media_type, choice=choice or where.choice)
        while delimiter is not None and not delimiter.startswith(b"--"):
            with self._context.tolerating("a part"):
                yield from self.part(*read_headers(parts), inner)
            if choice:
                inner = replace(
                    inner,
                    wants_html=where.wants_html and not choice.has_html,
                    wants_plain=where.wants_plain and not (choice.has_html or choice.plain),
                )
            elif media_type == "multipart/related":
                inner = replace(inner, is_resource=True)
            delimiter = parts.advance()
        if choice and choice.has_html and where.choice:
            where.choice.has_html = True
        elif choice and not choice.has_html:
            yield from _yield_or_hold(iter(choice.plain), where)
        if delimiter is None and not where.depth:
            self._context.report(Reason.TRUNCATED, "the message ends before its closing boundary")

    def _html(self, data: _Content, parameters: dict[str, str], where: _PartPosition) -> Iterator[Item]:
        if where.wants_html:
            raw = data()
            markup = decode_html(raw if isinstance(raw, bytes) else raw.read(), parameters.get("charset"))
            is_saved_page = self._context.media_type == "multipart/related"
            for item in page_items(parse_html(markup), self._context, is_web_page=is_saved_page):
                if where.choice and has_text(item):
                    where.choice.has_html = True
                yield item

    def _plain(self, data: _Content, parameters: dict[str, str], where: _PartPosition) -> Iterator[Item]:
        follows_html = where.wants_html and where.choice and where.choice.has_html
        if where.wants_plain or follows_html:
            raw, charset = data(), parameters.get("charset")
            pieces = [decode(raw, charset)] if isinstance(raw, bytes) else decoded_pieces(raw, charset)
            texts = regrouped((piece.replace("\r\n", "\n") if "\r" in piece else piece for piece in pieces), "\n\n")
            if parameters.get("format", "").lower() == "flowed":
                texts = (unflowed(text, parameters.get("delsp", "").lower() == "yes") for text in texts)
            yield from _yield_or_hold(filter(None, map(text_blocks, texts)), where)


def _yield_or_hold(plain: Iterator[list[Block]], where: _PartPosition) -> Iterator[Item]:
    """Hold plain text until we know if an alternative has HTML. Text after that HTML belongs with it."""
    if where.choice and not where.choice.has_html:
        where.choice.plain += plain
    else:
        yield from plain


def _is_redundant(media_type: str, where: _PartPosition) -> bool:
    """Whether a part repeats the body in a rarer form, or is only a page's style sheet or script."""
    if where.is_resource:
        return media_type in _STYLES_AND_SCRIPTS
    return media_type in _OTHER_RENDITIONS and where.parent == _ALTERNATIVE and not where.wants_plain


def _part_facts(headers: Headers) -> Extra:
    names = ("content-id", "content-location", "content-description")
    return {f"mail:{name}": [decoded_words(headers.get(name))] for name in names if headers.get(name)}
