"""The header of an Internet message or of one of its parts (RFC 5322, 2045, 2047 and 2231).

The standard library's `email` would take several times as long, and it holds a whole message in memory.
"""

import binascii
import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from itertools import chain
from urllib.parse import unquote_to_bytes

from pipes_workers.parsers.mail.chunks import Chunks
from pipes_workers.parsers.mail.encodings import base64_decoded
from pipes_workers.parsers.mail.message import MessageInfo, mailbox
from pipes_workers.shared.patterns import regex
from pipes_workers.shared.text.charset import decode

_LARGEST_HEADER = 1 << 20
_ADDRESS_FIELDS = ("from", "sender", "reply-to", "to", "cc", "bcc")
# These say how the message is put together or signed, and nothing about it.
_TECHNICAL_HEADERS = ("content-t", "mime-version", "dkim-", "domainkey-", "arc-", "x-google-dkim-")

_FIELD = regex(rb"\r?\n([!-9;-~]++)[ \t]*+:([^\n]*+(?:\n[ \t][^\n]*+)*+)")
_STRAY_LINE = regex(rb"\r?\n(?!--)[^\r\n][^\n]*+(?=\n[\w-]++:)")
_BLANK_LINE = regex(rb"\n\r?\n")
_ENCODED_WORD = regex(r"=\?([^?*\s]++)[^?\s]*+\?([bq])\?([^?]*+)\?=(?:\s++(?==\?[^?\s]++\?[bq]\?))?", re.IGNORECASE)
_QUOTED = r'"(?:[^"\\]++|\\.)*+"?'
_PARAMETER = regex(rf"[;\s]([\w.-]++)(?:\*(\d{{1,4}}))?(\*)?\s*+=\s*+({_QUOTED}|(?:[^;\s]++|(?!\s[\w-]++=)\s)*+)")
_MEDIA_TYPE = regex(r"[\w.+-]++(?:/[\w.+-]++)?")
_ESCAPE = regex(r'\\([\\"])')
_ADDRESS = regex(rf'(?:[^,;"=(]++|{_QUOTED}|=\?[^?\s]++\?.\?[^?]*+\?=|\([^()]*+\)|[=(])++')
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = regex(
    rf"\b(\d\d?)[\s-]++({'|'.join(_MONTHS)})[a-z]*+[\s,-]++(\d{{2,4}}),?\s++(?:at )?(\d\d?):(\d\d?)(?::(\d\d?))?"
    r"\s*+(?:([ap])m\b)?\s*+([a-z]*+) ?(?:([+-])(\d\d?):?(\d\d)?\b)?",
)
_ZONES = {  # RFC 5322, 4.3
    "ut": 0, "utc": 0, "gmt": 0, "z": 0, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7,
    "pdt": -7, "pst": -8,
}  # fmt: skip


class Headers:
    """Names are in lower case. Values are unfolded, but their encoded words are as they came."""

    def __init__(self, fields: list[tuple[bytes, bytes]]) -> None:
        self.fields = [(name.decode().lower(), _unfolded(value)) for name, value in fields]
        self._first = dict(reversed(self.fields))

    def get(self, name: str) -> str:
        return self._first.get(name, "")

    def parameterized(self, name: str) -> tuple[str, dict[str, str]]:
        """A value such as `text/plain; charset=utf-8`, and its parameters."""
        if not (text := self._first.get(name)):
            return "", {}
        value = _MEDIA_TYPE.search(text.partition(";")[0])
        return value[0].lower() if value else "", _parameters(text) if "=" in text else {}

    def message_info(self, with_others: bool = True) -> MessageInfo:
        head = MessageInfo(decoded_words(self.get("subject")), _date(self.get("date")))
        for name, value in self.fields:
            if name in _ADDRESS_FIELDS:
                head.addresses.setdefault(name, []).extend(filter(None, map(_address, _ADDRESS.findall(value))))
            elif with_others and name != "subject" and not name.startswith(_TECHNICAL_HEADERS):
                head.others.append((name, decoded_words(value)))
        return head


def read_headers(chunks: Chunks) -> tuple[Headers, Chunks]:
    """The header, and the body from its first line break on. A body may follow without a blank line."""
    head = b""
    for chunk in chunks:
        head += chunk
        if _BLANK_LINE.search(head) or len(head) > _LARGEST_HEADER:
            break
    fields: list[tuple[bytes, bytes]] = []
    position = 0
    while line := _FIELD.match(head, position) or (fields and _STRAY_LINE.match(head, position)):
        if line.lastindex:
            fields.append((line[1], line[2]))
        else:  # a folded line that lost its indent
            fields[-1] = fields[-1][0], fields[-1][1] + line[0]
        position = line.end()
    blank = _BLANK_LINE.match(head, position + head.startswith(b"\r", position))
    return Headers(fields), chain([head[blank.start() + 1 if blank else position :]], chunks)


def decoded_words(text: str) -> str:
    """Neighbouring encoded words are decoded together, since senders split characters between them."""
    if "=?" not in text:
        return text
    texts: list[str] = []
    data, charset, position = bytearray(), "", 0
    for word in _ENCODED_WORD.finditer(text):
        if word.start() > position or word[1].lower() != charset or "2022" in charset:  # ISO 2022 restarts in each
            texts += (decode(bytes(data), charset or None), text[position : word.start()])
            data, charset = bytearray(), word[1].lower()
        raw = word[3].encode()
        data += b"".join(base64_decoded(iter([raw]))) if word[2] in "bB" else binascii.a2b_qp(raw, header=True)
        position = word.end()
    return " ".join("".join([*texts, decode(bytes(data), charset or None), text[position:]]).split())


def _unfolded(value: bytes) -> str:
    value = b" ".join(value.split())
    return value.decode() if value.isascii() and b"\x1b" not in value else decode(value)


def _unquoted(text: str) -> str:
    if not text.startswith('"'):
        return text
    text = text[1:].removesuffix('"')
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _address(text: str) -> str:
    name, bracket, address = text.rpartition("<")
    if not bracket:
        return decoded_words(text.strip().removesuffix(":"))
    return mailbox(decoded_words(_unquoted(name.strip())), address.partition(">")[0])


def _parameters(text: str) -> dict[str, str]:
    """A parameter in RFC 2231's form may come in numbered pieces, and it outranks a plain one."""
    parameters: dict[str, str] = {}
    extended: dict[str, dict[int, tuple[bool, str]]] = {}
    for name, index, is_encoded, value in _PARAMETER.findall(text):
        if index or is_encoded:
            extended.setdefault(name.lower(), {})[int(index or 0)] = bool(is_encoded), _unquoted(value.strip())
        else:
            parameters.setdefault(name.lower(), _unquoted(value.strip()))
    for name, pieces in extended.items():
        charset, data = None, []
        for index, (is_encoded, value) in sorted(pieces.items()):
            if is_encoded and not index and value.count("'") >= 2:
                charset, _language, value = value.split("'", 2)
            data.append(unquote_to_bytes(value) if is_encoded else value.encode())
        parameters[name] = decode(b"".join(data), charset or None)
    return parameters


def _date(text: str) -> datetime | str:
    """RFC 5322's form and the common liberties with it. Any other stays text."""
    if found := _DATE.search(text.lower()):
        day, month, year, hour, minute, second, half, zone_name, sign, zone_hours, zone_minutes = found.groups("")
        century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900  # 4.3
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        with suppress(ValueError):
            zone = None
            if sign:
                zone = timezone(timedelta(hours=int(sign + zone_hours), minutes=int(sign + (zone_minutes or "0"))))
            elif zone_name in _ZONES:
                zone = timezone(timedelta(hours=_ZONES[zone_name]))
            clock = (hours, int(minute), min(int(second or 0), 59))
            return datetime(century + int(year), _MONTHS.index(month) + 1, int(day), *clock, tzinfo=zone)
    return text
