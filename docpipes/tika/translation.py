"""A whole configuration."""

import os
import re
from collections.abc import Callable
from typing import Any, ClassVar

from docpipes.tika.context import COMPONENTS, PARSERS, ParseMode, context_settings, in_order, merged, mode_settings
from docpipes.tika.emitters import emitter_settings
from docpipes.tika.fetchers import fetcher_settings, untrusting_fetcher_settings
from docpipes.tika.filters import filter_steps
from docpipes.tika.iterators import ITERATORS, WIRING, Iterating
from docpipes.tika.options import Node, Options, Settings, given
from pipes_core.config import suggestion
from pipes_core.connectors.names import STATE_FOLDER

SECTIONS = (
    *("fetchers", "emitters", "pipes-iterator", "pipes", "parse-context", "content-handler-factory"),
    *("metadata-filters", "parsers", "detectors", "auto-detect-parser", "server", "grpc"),
)
PASSED_OVER = ("plugin-roots", "pipes-reporters", "service-loader", "xml-reader-utils")
ID = re.compile(r"(?!__)[A-Za-z0-9._-]{1,100}")

_NO_LIMIT = 1 << 62


class Pipes(Options, kw_only=True):
    parse_mode: ParseMode = "rmeta"
    num_clients: int | None = None
    max_files_processed_per_process: int | None = None

    # Tika itself reads onParseException only from a tuple.
    passed_over: ClassVar = (
        *("forkedJvmArgs", "javaPath", "tempDirectory", "useSharedServer", "onParseException", "stopOnlyOnFatal"),
        *("socketTimeoutMillis", "heartbeatIntervalMillis", "startupTimeoutMillis", "maxWaitForClientMillis"),
        *("maxTotalTaskTimeoutMillis", "numEmitters", "queueSize", "emitWithinMillis", "emitMaxEstimatedBytes"),
        *("emitIntermediateResults", "emitStrategy", "maxIpcPayloadBytes", "maxInlineBytes", "configStoreParams"),
    )
    refused: ClassVar = {"configStoreType": "memory"}


class Detection(Options, kw_only=True):
    """An empty file is never a failure here."""

    passed_over: ClassVar = ("throwOnZeroBytes", "spoolToDisk")


class Tls(Options, kw_only=True):
    refused: ClassVar = {"active": False}


class Server(Options, kw_only=True):
    host: str | None = None
    port: int | None = None
    allow_pipes: bool = False
    allow_per_request_config: bool = False
    endpoints: list[str] = []
    max_request_size_bytes: int | None = None
    tls_config: dict[str, Any] = {}

    passed_over: ClassVar = ("id", "requestLogLevel", "maxQueuePauseMillis")
    refused: ClassVar = {"cors": None}


class Grpc(Options, kw_only=True):
    allow_per_request_config: bool = False
    allow_component_management: bool = False


def translated(config: Node, path: str, for_server: bool) -> Settings:
    """A server offers every emitter to its clients. A run has only the one that its iterator names."""
    for node in config.children():
        if node.name in PASSED_OVER:
            node.pass_over()
        elif node.name not in SECTIONS:
            raise node.unsupported(suggestion(node.name, SECTIONS))
    is_run = config["pipes-iterator"].value and not for_server
    translate = fetcher_settings if is_run or _trusts_clients(config) else untrusting_fetcher_settings
    fetchers, emitters = _by_id(config["fetchers"], translate), _by_id(config["emitters"], emitter_settings)
    job = given(fetchers=fetchers, emitters=emitters)
    if for_server and config["pipes-iterator"].value:
        config["pipes-iterator"].pass_over()
    elif config["pipes-iterator"].value:
        job = _pipeline(config["pipes-iterator"].component(), fetchers, emitters)
    job |= given(state=_state(list(job.get("emitters", {}).values()), path))
    job |= {"format": "tika", "deletes": False}
    job = merged(job, _parsing(config))
    has_server = for_server or "source" not in job or config["server"].value or config["grpc"].value
    return job | ({"server": _server(config)} if has_server else {})


def read_iterator(component: Node) -> Iterating:
    own = {key: value for key, value in component.mapping.items() if key not in WIRING}
    return Node(own, component.keys, component.passed_over).read_as(ITERATORS)


def _trusts_clients(config: Node) -> bool:
    """gRPC serves the fetchers whatever the file says. Only these keys show that its author meant to open them."""
    server, grpc = config["server"].read(Server), config["grpc"].read(Grpc)
    return server.allow_pipes or grpc.allow_per_request_config or grpc.allow_component_management


def _state(emitters: list[Settings], path: str) -> str | None:
    """None where a job's default serves. A configuration cannot name a state, and is often mounted read-only."""
    if folders := [own["location"] for own in emitters if os.path.isabs(own["location"])]:
        return os.path.join(folders[0], STATE_FOLDER) if len(emitters) > 1 else None
    is_writable = os.access(os.path.dirname(path) or ".", os.W_OK)
    return None if is_writable else os.path.abspath(os.path.join(STATE_FOLDER, os.path.basename(path)))


def _by_id(section: Node, translate: Callable[[Node], Settings]) -> dict[str, Settings]:
    for node in section.children():
        if not ID.fullmatch(node.name.strip()):
            raise node.error("an id takes only letters, digits and . _ -, and does not start with __")
    return {node.name.strip(): translate(node.component()) for node in section.children()}


def _pipeline(component: Node, fetchers: dict[str, Settings], emitters: dict[str, Settings]) -> Settings:
    iterator = read_iterator(component)
    fetcher, emitter = _named(component["fetcherId"], fetchers), _named(component["emitterId"], emitters)
    source = iterator.source(fetchers[fetcher], fetcher, emitter) | {"fetcher": fetcher}
    return {"source": source, "fetchers": {fetcher: fetchers[fetcher]}, "emitters": {emitter: emitters[emitter]}}


def _named(reference: Node, components: dict[str, Settings]) -> str:
    section = reference.name.replace("Id", "s")
    if reference.value is None and len(components) != 1:
        raise reference.error(f"it is missing, and `{section}` does not hold exactly one")
    if (name := str(reference.value or next(iter(components))).strip()) not in components:
        raise reference.error(f"`{section}` has no entry named {name!r}")
    return name


def _parsing(config: Node) -> Settings:
    pipes = config["pipes"].read(Pipes)
    config["auto-detect-parser"].read(Detection)
    for detector in config["detectors"].components():
        detector.read_as({"default-detector": Options})
    job = given(workers=pipes.num_clients, limits=given(recycle_documents=pipes.max_files_processed_per_process))
    job = merged(job, mode_settings(pipes.parse_mode))
    parsers = in_order(config["parsers"].components())
    for node in parsers:
        job = merged(job, node.read_as(PARSERS).settings(node))
    if parsers and "default-parser" not in [node.name for node in parsers]:
        raise config["parsers"].error("a list without default-parser is not supported")
    if config["content-handler-factory"].value:
        node = config["content-handler-factory"].component()
        handlers = {name: kind for name, kind in COMPONENTS.items() if name.endswith("content-handler-factory")}
        job = merged(job, node.read_as(handlers).settings(node))
    job = merged(job, {"tika": given(filters=filter_steps(config["metadata-filters"]))})
    return merged(job, context_settings(config["parse-context"]))


def _server(config: Node) -> Settings:
    server, grpc = config["server"].read(Server), config["grpc"].read(Grpc)
    tls = config["server"]["tlsConfig"]
    Node({"active": tls.mapping.get("active")}, tls.keys).read(Tls)
    if not server.allow_pipes and {"pipes", "async"} & set(server.endpoints):
        raise config["server"]["endpoints"].error("pipes and async need allowPipes")
    if "status" in server.endpoints:
        config["server"]["endpoints.status"].pass_over()
    tika = given(
        version=4,
        endpoints=["mime-types" if name == "mime" else name for name in server.endpoints],
        allow_pipes=server.allow_pipes or None,
        allow_http_config=server.allow_per_request_config or None,
        allow_grpc_config=grpc.allow_per_request_config or None,
        allow_component_management=grpc.allow_component_management or None,
    )
    if grpc.allow_per_request_config or grpc.allow_component_management:
        tika |= given(fetchers_as_written={node.name.strip(): node.value for node in config["fetchers"].children()})
    host = {None: "127.0.0.1", "localhost": "127.0.0.1", "*": "0.0.0.0"}.get(server.host, server.host)
    port = 9998 if server.port is None else server.port
    addresses = {"http": f"{host}:{port}", "grpc": "50052"} if server.host or server.port is not None else {}
    body = server.max_request_size_bytes
    return addresses | given(max_body=_NO_LIMIT if body and body < 0 else body, tika_api=tika)
