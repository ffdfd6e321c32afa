"""A corpus, and large generated files, through a job into each output format and each emitter.

Under `.ci/services` it also writes to real servers, which then share the machine's cores with the job.
"""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from confluent_kafka import Producer

import tests.conftest  # noqa: F401 (it gives cloud clients dummy keys, and turns their look-ups off)
from benchmarks.generated import LARGE
from benchmarks.harness import DOCPIPES, MB, arguments, copy_files, corpus_files, timed, workspace
from pipes_core.render import FORMATS
from tests.servers import Bucket, free_port, module_server
from tests.sources.conftest import Topic
from tests.sources.stores import AzureContainer, GcsBucket, S3Bucket


def main() -> None:
    options = arguments(__doc__).parse_args()
    with workspace() as root, ExitStack() as servers:
        files = len(list(copy_files(corpus_files(options.corpus), root / "small", 3).glob("*/*")))
        (root / "large").mkdir()
        for name, large in LARGE.items():
            large.write(root / "large" / f"large.{name}", large.count // 50)
        size = sum(path.stat().st_size for path in (root / "large").iterdir()) / MB
        print(f"{'':16}{f'{files} files, a second':>22}{f'{size:.0f} MB in {len(LARGE)} files, seconds':>30}")
        for (name, first), (_, second) in zip(outputs(servers), outputs(servers), strict=True):
            small, large = run(root, "small", first, options.workers), run(root, "large", second, options.workers)
            print(f"{name:16}{files / small:22.0f}{large:30.1f}", flush=True)


def run(root: Path, source: str, output: object, workers: int) -> float:
    (root / "out").mkdir()
    job = {"source": source, "output": output, "state": "out/.docpipes", "workers": workers, "ocr": "off"}
    (root / "job.json").write_text(json.dumps(job))
    seconds = timed([*DOCPIPES, "run", root / "job.json"])
    shutil.rmtree(root / "out")
    return seconds


def outputs(servers: ExitStack) -> Iterator[tuple[str, object]]:
    """Each is a new, empty destination. Those that limit a record's size get chunks."""
    name = f"benchmark_{uuid.uuid4().hex[:8]}"
    yield from ((output, {"location": "out", "format": output}) for output in FORMATS)
    yield "JSON Lines", "jsonl://out"
    yield "Parquet", "parquet://out"
    yield "SQLite", "sqlite:///out/docs.db"
    broker = servers.enter_context(closing(Producer({"test.mock.num.brokers": 1, "log_level": 0})))
    yield "Kafka, a mock", {"location": Topic(broker).url, "format": "chunks"}
    port = free_port()
    emulator = module_server(port, "gcp_storage_emulator", "start", "--host=127.0.0.1", f"--port={port}", "--in-memory")
    yield "GCS, emulated", GcsBucket(servers.enter_context(emulator)).spec("")
    if address := os.environ.get("DOCPIPES_TEST_AZURITE"):
        yield "Azure, emulated", AzureContainer(address).spec("")
    if address := os.environ.get("DOCPIPES_TEST_SEAWEEDFS"):
        yield "S3, SeaweedFS", S3Bucket(Bucket(address)).spec("")
    if address := os.environ.get("DOCPIPES_TEST_POSTGRESQL"):
        yield "PostgreSQL", {"location": f"{address}/postgres", "table": name}
    if address := os.environ.get("DOCPIPES_TEST_OPENSEARCH"):
        yield "OpenSearch", {"location": f"opensearch{address.removeprefix('http')}/{name}", "format": "chunks"}


if __name__ == "__main__":
    main()
