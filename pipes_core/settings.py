"""The settings of a parse, each declared once. Job files and the Python API take the same names."""

import re
from enum import Enum
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import fields, replace

from pipes_core.charsets import codec_for_label
from pipes_core.roles import Role

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

Bytes = Annotated[int, Meta(ge=0, extra={"unit": "bytes"})]
Seconds = Annotated[float, Meta(gt=0, extra={"unit": "seconds"})]
LocalPath = Annotated[str, Meta(extra={"unit": "path"})]
Secret = Annotated[str, Meta(extra={"secret": True})]
Permissions = Annotated[int, Meta(ge=0, le=0o777, extra={"unit": "mode"})]
Count = Annotated[int, Meta(ge=0)]
# A registered name or "module:attribute"; or a mapping with that under `type`, beside the component's fields.
ComponentSpec = Annotated[str | dict[str, Any], Meta(extra={"unit": "component"})]

Wanted = Literal["text", "chunks", "everything"]
"""What a reader of events will use, from the least to the most. The text and a root's status are the same for all.

`chunks` goes without `extra`, embedded documents' hashes and the metadata of what has no text. `text` goes without any
metadata, and without the roles in web pages unless some are to be omitted.
"""


class Redo(Enum):
    """Which files a job parses again when a setting with this mark changes."""

    ALL = "all"
    INCOMPLETE = "partial and failed"
    SCANS = "those with scans"


T = TypeVar("T")
ShapesOutput = Annotated[T, Redo.ALL]
MayRescue = Annotated[T, Redo.INCOMPLETE]
ShapesScans = Annotated[T, Redo.SCANS]
# Such a setting may differ from one document to the next. The others are fixed when a worker starts.
PerDocument = Annotated[T, "per document"]


def marked_settings(settings: Struct, mark: Redo) -> dict[str, Any]:
    """Those with this mark, by name. Defaults are left out, so that adding a setting redoes nothing."""
    found = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        if mark in getattr(field.type, "__metadata__", ()):
            if value != (field.default_factory() if callable(field.default_factory) else field.default):
                found[field.name] = value
        elif isinstance(value, Section):
            found |= {f"{field.name}.{name}": inner for name, inner in marked_settings(value, mark).items()}
    return found


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of every group of settings."""


class Limits(Section, frozen=True, kw_only=True):
    """Budgets cover a root and all that it embeds."""

    timeout: PerDocument[MayRescue[Seconds]] = 3600.0
    """Parse time for one document, without waits for input or consumer. The default grows by 30 s a page of OCR."""
    progress_timeout: PerDocument[MayRescue[Seconds]] = 60.0
    """Parse time without a sign of progress."""
    memory: MayRescue[Annotated[int, Meta(ge=64 * MIB, extra={"unit": "bytes"})] | None] = None
    """A worker's hard cap: 2 GiB, or less where the machine or container cannot give each worker that."""
    recycle_memory: Bytes = 512 * MIB
    """A worker that has grown past this is replaced after its document, or its batch of small ones."""
    recycle_documents: Annotated[int, Meta(ge=1)] = 10_000
    """A worker is replaced after about this many documents."""
    embedded_depth: PerDocument[ShapesOutput[Annotated[int, Meta(ge=0, le=64)]]] = 32
    """How deep documents may nest."""
    embedded_count: PerDocument[ShapesOutput[Count]] = 1_000_000
    """How many documents one root may embed."""
    inflated: PerDocument[MayRescue[Bytes]] = 256 * MIB
    """Bytes that any document may inflate to, and bytes of events that it may yield."""
    inflation_ratio: PerDocument[MayRescue[Count]] = 200
    """A large input may go past `inflated`, up to this many times its own size."""
    scratch: MayRescue[Annotated[int, Meta(ge=MIB, extra={"unit": "bytes"})] | None] = None
    """Temporary files that one document may have on disk at once. Unset, 4 GiB plus four times the input's size."""
    frame: ShapesOutput[Annotated[int, Meta(ge=64 * KIB, le=GIB, extra={"unit": "bytes"})]] = 4 * MIB
    """One frame. Longer text is split, not cut."""
    document: PerDocument[Bytes] = 256 * MIB
    """The events of a Document that is held in memory. Streamed output has no such cap."""
    restarts: PerDocument[MayRescue[Count]] = 16
    """Fresh workers that one root may take to get past embedded documents that kill theirs."""

    def time_allowed(self, ocr_pages: int) -> float:
        """A timeout that was set holds as it is. A worker cannot earn more than a day by claiming pages."""
        return min(self.timeout + 30 * ocr_pages, 86_400) if self.timeout == Limits().timeout else self.timeout

    def inflation_budget(self, input_size: int) -> int:
        return max(self.inflated, self.inflation_ratio * input_size)

    def scratch_quota(self, input_size: int) -> int:
        return self.scratch or 4 * GIB + 4 * input_size


def per_document(section: type[Section]) -> tuple[str, ...]:
    annotations = section.__annotations__.items()
    return tuple(name for name, kind in annotations if "per document" in getattr(kind, "__metadata__", ()))


DOCUMENT_LIMITS = per_document(Limits)


class SpoolingSettings(Section, frozen=True, kw_only=True):
    spool_types: tuple[str, ...] | None = None
    """The only types that may be spooled. Unset, four types are spooled at detection and others on demand."""
    threshold: Bytes = 16 * MIB
    """A spool moves from memory to a temporary file past this size."""
    memory_map: bool = False
    """Read a spilled spool through a memory map."""
    strategy: str | None = None
    """A subclass of SpoolingStrategy, as "module:attribute"."""


class OcrSettings(Section, frozen=True, kw_only=True):
    languages: tuple[str, ...] = ("eng",)
    """Tesseract's names for the languages to read."""
    engine: str = "auto"
    """`tesseract`, `paddle` or a plugin. `auto` has Tesseract read and `paddle` check it, or uses the one installed."""
    data: LocalPath | None = None
    """The folder of `.traineddata` files. Unset, the system's is used."""


class MediaTypeSettings(Section, frozen=True, kw_only=True):
    parent: str = "application/octet-stream"
    """The type that detection finds from content alone."""
    extensions: tuple[str, ...] = ()
    """File name endings that refine the parent to this type."""


class ExternalParserSettings(Section, frozen=True, kw_only=True):
    address: str
    """HOST:PORT of a gRPC service that implements `docpipes.v1.ExternalParser`."""
    types: tuple[str, ...]
    """The media types that it gets, with their specialisations. `image/*` names a family."""
    mode: Literal["add", "replace"] = "add"
    """`add` puts its results beside our parse, as extensions. `replace` makes it the parser of these types."""
    timeout: Seconds = 60.0
    """For one document."""
    token: Secret | None = None
    """Sent as `authorization: Bearer TOKEN`."""
    tls: bool | None = None
    """Unset, TLS is used unless the address is on loopback and there is no `ca_file`."""
    ca_file: LocalPath | None = None
    """The authorities to trust, in PEM, in place of the usual ones."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([\w.-]+|\[[\da-f:.]+\]):\d{1,5}", self.address, re.IGNORECASE):
            raise ValueError("`address` must be HOST:PORT, such as 127.0.0.1:50061")
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise ValueError("`token` must be visible ASCII characters, with no spaces")


class ParseSettings(Section, frozen=True, kw_only=True):
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    """Parse processes: by default one for each core that the machine or container grants."""
    limits: Limits = Limits()
    passwords: PerDocument[MayRescue[tuple[Secret, ...]]] = ()
    """Tried in turn on every encrypted document."""
    charset: PerDocument[ShapesOutput[str | None]] = None
    """For text that is not UTF-8 and does not declare its own, such as `windows-1252`. Unset, it is guessed."""
    detect_only: PerDocument[ShapesOutput[bool]] = False
    """Give type, size and SHA-256 without parsing."""
    include_types: ShapesOutput[tuple[str, ...]] = ()
    """Parse only roots of these media types or their specialisations. `image/*` names a family."""
    exclude_types: ShapesOutput[tuple[str, ...]] = ()
    """Leave out roots of these types."""
    ocr: PerDocument[ShapesScans[Literal["auto", "off", "force"]]] = "auto"
    """`auto` reads the text that pictures and PDF pages show and do not hold. `force` reads every PDF page anew."""
    ocr_options: ShapesScans[OcrSettings] = OcrSettings()
    sandbox: Literal["auto", "required", "off"] = "auto"
    """`auto` uses each layer that the system offers; `required` refuses to run without all of them."""
    isolation: Literal["shared", "per-document"] | None = None
    """`per-document` gives each document a fresh worker. Unset, servers do so outside batch calls; the rest share."""
    spooling_strategy: MayRescue[SpoolingSettings] = SpoolingSettings()
    parsers: ShapesOutput[dict[str, ComponentSpec]] = {}
    """Parsers by media type, over the registered ones."""
    external_parsers: ShapesOutput[dict[str, ExternalParserSettings]] = {}
    """Services, by a name of your choice, that parse some media types or add to our parse of them."""
    detectors: ShapesOutput[tuple[ComponentSpec, ...] | None] = None
    """The whole detector chain, in order. Unset, ours run first and then other packages'."""
    omit: PerDocument[ShapesOutput[tuple[Role, ...]]] = ()
    """Leave blocks with these roles out of every output."""
    detect_language: ShapesOutput[bool | None] = None
    """Run the transform `language`, after the others. Unset, it runs if an output stores rows or chunks."""
    transforms: ShapesOutput[tuple[ComponentSpec, ...]] = ()
    """Plugins that change, in this order, what a parser yields for each document."""
    media_types: ShapesOutput[dict[str, MediaTypeSettings]] = {}
    """Types to add to the registry."""
    media_type_registry: ShapesOutput[str | None] = None
    """A MediaTypeRegistry to use in place of ours, as "module:attribute"."""
    plugin_paths: tuple[LocalPath, ...] = ()
    """Folders that hold plugin modules which are not installed."""

    def __post_init__(self) -> None:
        if self.charset is not None and not codec_for_label(self.charset):
            raise ValueError(f"{self.charset!r} is not a charset; `charset` takes a name such as windows-1252")

    def for_workers(self) -> "ParseSettings":
        """A copy without the addresses and tokens of external parsers, which workers must not learn."""
        if not self.external_parsers:
            return self
        wants = {
            name: ExternalParserSettings(address="hidden:0", types=parser.types, mode=parser.mode)
            for name, parser in self.external_parsers.items()
        }
        return replace(self, external_parsers=wants)
