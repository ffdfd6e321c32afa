"""Tika's fetchers."""

import logging
from typing import ClassVar, Literal

from docpipes.tika.options import Node, Options, Settings, given, limit, seconds
from docpipes.tika.services import S3, Azure, Gcs, Store
from pipes_core.settings import LocalPath, Secret

_log = logging.getLogger(__name__)

# Tika fetches from any address. Link-local ones, where clouds hand out credentials, stay closed.
_INTRANET = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "::1"]


class Fetching(Options, kw_only=True):
    def fetcher(self) -> Settings:
        raise NotImplementedError

    def untrusting_fetcher(self, name: str) -> Settings:
        """For keys that anyone may name."""
        return self.fetcher()


class Files(Fetching, kw_only=True):
    base_path: LocalPath | None = None
    allow_absolute_paths: bool = False
    extract_file_system_metadata: bool = False

    def __post_init__(self) -> None:
        if not (self.base_path or self.allow_absolute_paths):
            raise ValueError("basePath is missing")

    def fetcher(self) -> Settings:
        return given(location=self.base_path or "/", metadata=self.extract_file_system_metadata or None)


class S3Objects(S3, Fetching, kw_only=True):
    prefix: str = ""
    extract_user_metadata: bool = True

    refused: ClassVar = {"maxLength": -1}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prefix and not self.prefix.endswith("/"):
            raise ValueError("prefix: one that does not end in a slash is not supported")

    def fetcher(self) -> Settings:
        return _objects(self, self.extract_user_metadata, self.prefix)


class AzureObjects(Azure, Fetching, kw_only=True):
    extract_user_metadata: bool = True

    def fetcher(self) -> Settings:
        return _objects(self, self.extract_user_metadata)


class GcsObjects(Gcs, Fetching, kw_only=True):
    extract_user_metadata: bool = True

    def fetcher(self) -> Settings:
        return _objects(self, self.extract_user_metadata)


class Http(Fetching, kw_only=True):
    auth_scheme: Literal["basic"] | None = None
    user_name: str | None = None
    password: Secret | None = None
    user_agent: str | None = None
    http_headers: tuple[Secret, ...] = ()
    http_request_headers: dict[str, tuple[Secret, ...]] = {}
    connect_timeout_millis: int = 120_000
    socket_timeout_millis: int = 120_000
    overall_timeout_millis: int = 120_000
    max_redirects: int = 0
    max_spool_size: int = -1

    passed_over: ClassVar = ("maxConnections", "maxConnectionsPerRoute", "requestTimeoutMillis", "maxErrMsgSize")
    refused: ClassVar = {
        "verifySsl": True,
        "proxyPort": 0,
        "jwtExpiresInSeconds": 0,
        **dict.fromkeys(("ntDomain", "proxyHost", "jwtIssuer", "jwtSubject", "jwtSecret", "jwtPrivateKeyBase64")),
    }

    def fetcher(self) -> Settings:
        # An entry without a value names a header of the reply, and is not sent.
        lines = [line.partition(":") for line in self.http_headers if ":" in line]
        headers = {name.strip(): value.strip() for name, _, value in lines}
        headers |= {name: ", ".join(values) for name, values in self.http_request_headers.items()}
        headers |= {"User-Agent": self.user_agent} if self.user_agent else {}
        login = given(username=self.user_name, password=self.password) if self.auth_scheme else {}
        return given(
            type="http",
            allow=list(_INTRANET),
            any_host=given(headers=headers, **login),
            timeout=seconds(max(self.connect_timeout_millis, self.socket_timeout_millis)),
            download_timeout=seconds(self.overall_timeout_millis),
            redirects=max(self.max_redirects, 0),
            max_size=limit(self.max_spool_size),
        )

    def untrusting_fetcher(self, name: str) -> Settings:
        """A key is a whole URL, so a client could read the private network, or have the login sent to its own host."""
        settings = self.fetcher()
        public = given(headers=given(**{"User-Agent": self.user_agent}))
        if settings.get("any_host", {}) != public:
            advice = "`docpipes convert --serve` gives a job in which `hosts` can name who gets them"
            _log.warning("fetchers.%s: its login and headers are not sent, as clients name the host; %s", name, advice)
        return given(**settings | {"allow": None, "any_host": public})


FETCHERS: dict[str, type[Fetching]] = {
    "file-system-fetcher": Files,
    "s3-fetcher": S3Objects,
    "az-blob-fetcher": AzureObjects,
    "gcs-fetcher": GcsObjects,
    "http-fetcher": Http,
}


def fetcher_settings(component: Node) -> Settings:
    return component.read_as(FETCHERS).fetcher()


def untrusting_fetcher_settings(component: Node) -> Settings:
    return component.read_as(FETCHERS).untrusting_fetcher(component.keys[-2])


def _objects(service: Store, with_metadata: bool, prefix: str = "") -> Settings:
    return service.store(prefix) | given(metadata=with_metadata or None)
