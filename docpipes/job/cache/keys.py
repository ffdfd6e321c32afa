"""What, beside its content, must be the same for a kept parse to stand in for a new one."""

from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from docpipes import __version__
from docpipes.job.fingerprints import stretched_passwords
from docpipes.job.ocr_changes import ocr_state
from pipes_core.connectors.base import fingerprint
from pipes_core.media_types import default_registry
from pipes_core.registry import OUR_PACKAGES, registered
from pipes_core.settings import Limits, ParseSettings
from pipes_core.supervisor.input import Input

# What is inside takes its name from the file's.
_NAMED_INSIDE = ("application/gzip", "application/zlib", "application/x-bzip2", "application/x-xz", "application/zstd")
# These can only cut a parse short, and one that was cut short is not kept.
_CUTTING = ("timeout", "progress_timeout", "memory", "recycle_memory", "recycle_documents", "restarts")
_OWNER_FILE = "~$"

_registry = cache(default_registry)


def settings_key(settings: ParseSettings, sha256: str, is_success: bool) -> str:
    """Every setting counts unless it is named here. After a loss, so do the limits that may have caused it."""
    limits = settings.limits
    if is_success:
        limits = replace(limits, **{name: getattr(Limits(), name) for name in _CUTTING})
    rest = replace(settings, limits=limits, workers=None, sandbox="auto", isolation=None, passwords=(), plugin_paths=())
    # Roles are left out after the frames are read.
    rest = replace(rest, omit=(), detect_language=bool(settings.detect_language))
    passwords = stretched_passwords(settings.passwords, sha256.encode())
    return fingerprint(__version__, rest, passwords, ocr_state(settings))


def stand_ins(settings: ParseSettings, emitters: Iterable[object]) -> list[ParseSettings]:
    """The settings whose kept parses will do, starting with those given.

    A language can be added or dropped, unless a plugin may have set it. An added one comes a few events later than a
    worker would send it, which two formats would show.
    """
    shows_order = any(getattr(emitter, "format", None) in ("events", "xhtml") for emitter in emitters)
    if settings.transforms or _has_reading_plugins(settings) or (settings.detect_language and shows_order):
        return [settings]
    return [settings, replace(settings, detect_language=not settings.detect_language)]


def naming_key(source: Input, is_unpacked: bool, by_whole_name: bool) -> str:
    """The ending guides detection. The scheme decides whether the input is spooled, which its status tells."""
    name = source.readable_name or ""
    ending = _registry().for_name(name), name.rpartition(".")[2].lower() if "." in name else "", _OWNER_FILE in name
    scheme = (source.uri or "").partition(":")[0]
    return fingerprint(name if by_whole_name else ending, source.readable_type, scheme, is_unpacked)


def needs_whole_name(settings: ParseSettings, content_type: str) -> bool:
    """Another package's parser or detector may make any use of the name. A transform never sees it."""
    return _has_reading_plugins(settings) or _registry().matches(content_type, _NAMED_INSIDE)


def _has_reading_plugins(settings: ParseSettings) -> bool:
    installed = (*registered("parsers").values(), *registered("detectors").values())
    named = settings.parsers, settings.detectors, settings.media_types, settings.media_type_registry
    return any(named) or any(plugin.package not in OUR_PACKAGES for plugin in installed)
