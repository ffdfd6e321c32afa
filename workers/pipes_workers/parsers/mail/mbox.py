"""A mailbox (RFC 4155). Each message is a child, so that a bad one does not affect the others."""

import re
from collections.abc import Iterator
from itertools import chain

from pipes_core.parsing import Context, Embedded, Item
from pipes_core.source import Source
from pipes_workers.parsers.mail.chunks import Chunks, Sections, content, line_chunks, without_first_break
from pipes_workers.shared.patterns import regex

# Not every writer quotes a "From " in a body, so a separator must continue with a sender and a date,
# or with no more than a sender before a header field.
_SEPARATOR = (
    rb"[^\n]{0,256}?\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? ++(?:[A-Z][a-z]{2} ++\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) ++"
    rb"\d\d?:\d\d[\d:]*+(?: ++(?:[A-Z]{1,5}|[+-]?\d{4}|remote from \S++))*+ *+(?=\r?\n|\Z)"
    rb"|(?:-|[^\s@]*+@\S++|MAILER-DAEMON)? *+(?=\r?\n[\w-]++:)"
)
# This separates the patches that git writes. In any other mailbox it opens one that is attached.
_PATCH = rb"[0-9a-f]{40,64} Mon Sep 17 00:00:00 2001"
_QUOTED_FROM = regex(rb"\n>(>*+From )")
_HEAD = 128


def parse(source: Source, context: Context) -> Iterator[Item]:
    of_patches = re.match(b"From " + _PATCH, source.peek(_HEAD))
    separator = re.compile(_SEPARATOR if of_patches else b"(?!%b)(?:%b)" % (_PATCH, _SEPARATOR))
    messages = Sections(line_chunks(source.stream().read), b"From ", separator)
    # Any text before the first separator is a message whose own separator is malformed.
    if first := next(filter(bytes.strip, messages), None):
        yield _message(chain([first], messages))
    while messages.advance() is not None:
        yield _message(messages)


def _message(chunks: Chunks) -> Embedded:
    return Embedded(lambda: content(without_first_break(map(_unquoted, chunks))), declared_type="message/rfc822")


def _unquoted(chunk: bytes) -> bytes:
    """The search for a single byte is by far the quickest."""
    return _QUOTED_FROM.sub(rb"\n\1", chunk) if b">" in chunk and b">From " in chunk else chunk
