"""Keeps a URL's password and signature out of everything but the request itself."""

import re
from urllib.parse import unquote, urlsplit

from pipes_core.connectors import Task
from pipes_core.connectors.base import fingerprint

_WEB = re.compile(r"https?://", re.IGNORECASE)
_CREDENTIAL = re.compile(
    r"x-(amz|goog|oss)-.*|(.*[-_])?(sig|pwd|pass)|.*(signature|passw(or)?d|secret|credentials?|access_?token|api[-_]?key)"
)
# What a signature comes with, which also changes each time that the same object is signed: Azure's, and then
# that of S3's and Google's older schemes and of CloudFront.
_COMPANIONS = {
    "sig": re.compile(r"s[veprtis]|s[pc]r|sip|srt|sdd|ses|scid|s[au]u?oid|sk(oid|tid|[tesv])"),
    "signature": re.compile(r"expires|policy|key-pair-id|(aws|oss)accesskeyid|googleaccessid"),
}
# These may be secret, and may as well be what tells one document from the next.
_DOUBTFUL = re.compile(r".*(token|key|auth|authorization|hmac|jwt|code|ticket|session_?(id)?)_*")


class SignedTask(Task, frozen=True, gc=False):
    """A task that may need more than its `uri` to be fetched. Only the fields of a Task are ever stored."""

    signed_url: str | None = None

    @property
    def needs_secret(self) -> bool:
        return self.signed_url is not None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.key!r}, {self.uri!r})"


def is_web_url(text: str) -> bool:
    return bool(_WEB.match(text))


def public_url(url: str) -> str:
    """The same for each signing of one address, and different for different addresses. Raises ValueError."""
    parts = urlsplit(url)
    pairs = [(unquote(pair.partition("=")[0]).lower(), pair) for pair in parts.query.split("&") if pair]
    companions = [_COMPANIONS[name] for name, _ in pairs if name in _COMPANIONS]
    query = "&".join(
        f"{pair.partition('=')[0]}=~{fingerprint(pair)}" if _DOUBTFUL.fullmatch(name) else pair
        for name, pair in pairs
        if not any(pattern.fullmatch(name) for pattern in (_CREDENTIAL, *companions))
    )
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query, fragment="").geturl()


def has_dot_segments(url: str) -> bool:
    """Whether some server might take this for a way out of the folder that it starts with."""
    return bool(re.search(r"[/\\]\.\.([/\\;]|\Z)", unquote(unquote(url.partition("?")[0] if is_web_url(url) else url))))
