"""What no output lets through: control characters, and links that run code."""

import re

# Terminals act on these, and XML 1.0 cannot hold most of them. Tab and newline are text.
CONTROLS = "".join(map(chr, (*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0), 0xFFFE, 0xFFFF)))
_CONTROL = re.compile(f"[{CONTROLS}]")
_SAFE_SCHEMES = frozenset({"http", "https", "ftp", "mailto", "tel"})


def sieve(characters: str) -> bytes:
    """For `may_hold`: a table that turns the first byte of each of these characters to zero."""
    firsts = {character.encode()[0] for character in characters}
    return bytes([byte not in firsts for byte in range(256)])


def may_hold(text: str, sought: bytes) -> bool:
    """False if the text has none of a sieve's characters. On a line or more, this is faster than a search."""
    return 0 in text.encode("utf-8", "replace").translate(sought)


_CONTROL_SIEVE = sieve(CONTROLS)


def without_controls(text: str) -> str:
    """A space stands in for each, so words stay apart and span offsets stay true."""
    return _CONTROL.sub(" ", text) if may_hold(text, _CONTROL_SIEVE) else text


def safe_target(target: str | None) -> str | None:
    """The address, if following it cannot run a script or open a local program."""
    if not target:
        return None
    target = without_controls(target).strip()
    scheme, colon, _ = target.partition(":")
    is_relative = not colon or "/" in scheme or "?" in scheme or "#" in scheme
    return target if target and (is_relative or scheme.lower() in _SAFE_SCHEMES) else None
