"""Our own API."""

from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct, json, structs
from starlette.requests import Request
from starlette.responses import Response

from docpipes.job.settings import Job
from docpipes.server.http.operation import UPLOAD, Operation, Parameter
from docpipes.server.http.page_picture import PagePicture, page_picture, requested_drawing
from docpipes.server.http.reply import Answer, ParseReply
from docpipes.server.http.upload import header_text
from docpipes.server.service import Service
from pipes_core.config import configure, simplified, suggestion
from pipes_core.errors import ConfigError
from pipes_core.model.document import Document, fold
from pipes_core.model.events import DocumentEvent
from pipes_core.render import FORMATS, output_format
from pipes_core.settings import DOCUMENT_LIMITS, ParseSettings

_LIMITS = [name for name in DOCUMENT_LIMITS if name != "document"]  # no reply is held in memory
_DETECT_PARAMETERS = (
    Parameter("name", "query", "The file's name, as a hint for detection."),
    Parameter(
        "Docpipes-Password", "header", "A password in UTF-8, or percent-encoded ones between commas. Repeatable."
    ),
    *(Parameter(name, "query", "Lowers the server's limit of this name.") for name in _LIMITS),
)
_PARSE_PARAMETERS = (
    Parameter("format", "query", "The default is `json`.", list(FORMATS)),
    Parameter("ocr", "query", "Whether to read pictures and scanned pages.", ("auto", "off", "force")),
    Parameter("omit", "query", "Roles of blocks to leave out, with commas between."),
    Parameter("page_marks", "query", "Whether Markdown marks where pages and slides begin.", ("true", "false")),
    *_DETECT_PARAMETERS,
)
_PAGE_PARAMETERS = (
    Parameter("page", "query", "The page's number. The default is 1."),
    Parameter("embedded_path", "query", "For a PDF inside the file: its events' `embedded_path`, such as `2,0`."),
    *_DETECT_PARAMETERS,
)


class Detection(Struct):
    content_type: str
    size: int | None
    sha256: str | None


async def parse(request: Request) -> Response:
    """Parse a document. `format=events` sends its events as they happen, one to a line."""
    service: Service = request.app.state.service
    query = _query(request, _PARSE_PARAMETERS)
    output = output_format(query.get("format", "json"))
    job = service.plan.job
    page_marks = (configure(Job, {"page_marks": query["page_marks"]}) if "page_marks" in query else job).page_marks

    def encode(events: Iterator[DocumentEvent]) -> Iterator[bytes]:
        if job.enrichers and output is FORMATS["chunks"]:
            return (json.encode(record) + b"\n" for record in service.enrichment.chunks(events, job.chunks))
        return output.encode(events, job.chunks, bool(page_marks))

    answer = Answer(
        output.media_type,
        lambda events, file: file.writelines(encode(events)),
        _settings(request, query),
        sets_blocks_aside=output is FORMATS["json"],
        tells_failure=output in (FORMATS["json"], FORMATS["events"]),
        is_live=output is FORMATS["events"],
        wanted=output.wanted,
    )
    return ParseReply(request, answer, query.get("name"))


async def detect(request: Request) -> Response:
    """Give a document's type, size and SHA-256, without parsing it."""
    query = _query(request, _DETECT_PARAMETERS)
    answer = Answer(
        "application/json",
        lambda events, file: file.write(_detection(fold(events))),
        _settings(request, query, detect_only=True),
    )
    return ParseReply(request, answer, query.get("name"))


async def page(request: Request) -> Response:
    """Draw one page of a PDF, in the sandbox."""
    query = _query(request, _PAGE_PARAMETERS)
    drawing = requested_drawing(query.get("page", "1"), query.get("embedded_path", ""))
    settings = _settings(request, query | {"ocr": "off"})
    answer = Answer(
        "application/json",
        lambda events, file: file.write(json.encode(page_picture(events, drawing)) + b"\n"),
        settings and structs.replace(settings, external_parsers={}),
        tells_failure=True,  # a damaged PDF may still have pages to draw
        drawing=drawing,
    )
    return ParseReply(request, answer, query.get("name"))


def _detection(document: Document) -> bytes:
    return json.encode(Detection(document.content_type, document.origin.size, document.origin.sha256)) + b"\n"


def _query(request: Request, parameters: tuple[Parameter, ...]) -> dict[str, str]:
    known = {simplified(parameter.name): parameter.name for parameter in parameters if parameter.place == "query"}
    for key in request.query_params:
        if simplified(key) not in known:
            raise ConfigError(f"{key!r} is not a query parameter; {suggestion(key, known.values())}")
    query: dict[str, str] = {}
    for key, value in request.query_params.multi_items():
        name = known[simplified(key)]
        query[name] = f"{query[name]},{value}" if name == "omit" and name in query else value
    return query


def _settings(request: Request, query: dict[str, str], detect_only: bool = False) -> ParseSettings | None:
    service: Service = request.app.state.service
    limits = {name: query[name] for name in _LIMITS if name in query}
    omit = query.get("omit", "").replace(",", " ").split()
    return service.parse_settings(limits, _passwords(request), query.get("ocr"), detect_only, omit)


def _passwords(request: Request) -> list[str]:
    """HTTP trims the spaces around a header's value, and browsers join repeated headers with commas.

    So each value is tried as it is, and also as a list of percent-encoded passwords.
    """
    given = list(map(header_text, request.headers.getlist("docpipes-password")))
    decoded = [unquote(part.strip()) for text in given for part in text.split(",")]
    return list(dict.fromkeys(given + decoded))


OPERATIONS = [
    Operation(
        "/v1/parse",
        UPLOAD,
        parse,
        list(dict.fromkeys(output.media_type for output in FORMATS.values())),
        _PARSE_PARAMETERS,
        {"application/json": Document, "application/jsonl": DocumentEvent},
    ),
    Operation("/v1/detect", UPLOAD, detect, ["application/json"], _DETECT_PARAMETERS, {"application/json": Detection}),
    Operation("/v1/page", UPLOAD, page, ["application/json"], _PAGE_PARAMETERS, {"application/json": PagePicture}),
]
