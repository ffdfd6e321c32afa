"""`docpipes serve` over HTTP on loopback: throughput beside `docpipes run`'s, then a crowd with bad documents."""

import random
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from urllib.parse import quote

from benchmarks.harness import copy_files, corpus_files, workspace
from benchmarks.serve_shared import (
    CLIENTS_PER_WORKER,
    MISBEHAVING_SHARE,
    MISBEHAVIOURS,
    Way,
    compare,
    crowd,
    server_options,
    serving,
)
from tests.plugins.misbehaving import SETTINGS

ENDPOINTS: dict[str, dict[str, object]] = {
    **{f"/v1/parse?format={name}": {"format": name} for name in ("json", "markdown", "events")},
    "/rmeta/text": {"format": "tika", "tika": {"handler": "text"}},
}

File = tuple[str, bytes]


def main() -> None:
    options = server_options(__doc__)
    paths = corpus_files(options.corpus)
    files = [(path.name, path.read_bytes()) for path in paths]
    with workspace() as folder:
        if options.copies:
            send = partial(send_all, files * options.copies, CLIENTS_PER_WORKER * options.workers)
            ways = {endpoint: Way(partial(send, endpoint), job) for endpoint, job in ENDPOINTS.items()}
            compare("http", copy_files(paths, folder / "in", options.copies), options, ways)
        if options.seconds:
            misbehave(folder / "crowd", files, options)


def send_all(files: list[File], clients: int, endpoint: str, address: str) -> None:
    waiting = iter(files)

    def client(_: int) -> None:
        with closing(HTTPConnection(address)) as connection:
            for file in waiting:
                if (response := post(connection, endpoint, file)).status != 200:
                    sys.exit(f"{file[0]} got {response.status}: {response.getheader('Docpipes-Message')}")

    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(client, range(clients)))


def misbehave(source: Path, files: list[File], options: Namespace) -> None:
    """A good document must end as it does on an idle server, and a bad one with its own reason."""

    def client(seed: int) -> Iterator[str]:
        chance = random.Random(seed)
        with closing(HTTPConnection(server.address)) as connection:
            while True:
                if chance.random() < MISBEHAVING_SHARE:
                    script, reason = chance.choice(list(MISBEHAVIOURS.items()))
                    file, endpoint = ("bad.script", script.encode()), "/v1/parse?progress_timeout=0.5"
                    yield outcome(connection, endpoint, file, reason, "misbehaving, with its own status")
                else:
                    file = chance.choice(files)
                    yield outcome(connection, "/v1/parse", file, usual[file], "as on an idle server")

    with serving("http", source, options, **SETTINGS) as server:
        with closing(HTTPConnection(server.address)) as alone:
            usual = {file: post(alone, "/v1/parse", file).getheader("Docpipes-Reason") for file in files}
        crowd(server, options, client)


def outcome(connection: HTTPConnection, endpoint: str, file: File, reason: str | None, if_right: str) -> str:
    try:
        response = post(connection, endpoint, file)
    except (OSError, HTTPException) as error:
        connection.close()
        return f"ERROR: {error!r}"
    if response.status == 429:
        time.sleep(float(response.headers["Retry-After"]))
        return "refused with 429 and Retry-After"
    found = response.status, response.getheader("Docpipes-Reason")
    return if_right if found == (200, reason) else f"ERROR: {file[0]} got {found}"


def post(connection: HTTPConnection, endpoint: str, file: File) -> HTTPResponse:
    name, content = file
    connection.request("PUT", endpoint, content, {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"})
    response = connection.getresponse()
    response.read()
    return response


if __name__ == "__main__":
    main()
