import pytest

from docpipes import ConfigError, ServiceError
from pipes_core.connectors import Emitter, Fetcher, Task
from pipes_core.testing.emitters import sample_events, sample_task
from pipes_core.testing.sources import read_input
from tests.proxy import Proxy
from tests.servers import free_port
from tests.support import zipped

pytestmark = pytest.mark.parametrize("store", ["azure", "gcs"], indirect=True)


def test_a_job_follows_edits_deletes_and_lost_outputs(folder, store):
    def run():
        return folder.run(source=store.spec("in"), output=store.spec("out"), unpack=True)

    for name, content in {"a.txt": "a", "b.txt": "b", "c.zip": zipped({"d.txt": "d"}), "e.txt": "e"}.items():
        store.put(f"in/{name}", content)
    assert (run().success, len(store.read("out/c.zip.embedded/"))) == (4, 1)
    store.put("in/a.txt", "new")
    store.remove("in/c.zip")
    store.remove("out/b.txt.txt")
    assert run().unchanged == 1
    assert store.read("out/") == {"a.txt.txt": "new\n", "b.txt.txt": "b\n", "e.txt.txt": "e\n"}


def test_a_source_that_cannot_be_listed_stops_the_job(folder, store):
    with pytest.raises(ServiceError, match=r"cannot list .*refused"):
        folder.run(source=store.spec("in", **store.through(f"http://127.0.0.1:{free_port()}")))
    with pytest.raises(ServiceError, match=r"cannot list .*no-such-bucket"):
        folder.run(source=store.spec("in", location=f"{store.scheme}://no-such-bucket"))


def test_only_the_listed_version_is_fetched(store):
    def enforce(method, path):  # Google's emulator ignores this condition
        return 412 if f"ifGenerationMatch={task.version.split(':')[2]}" in path else None

    store.put("a.txt", "first")
    task = store.connector(Fetcher, "").examine(Task("a.txt", store.url("a.txt")))
    store.put("a.txt", "other")
    with Proxy(store.endpoint, enforce) as proxy, pytest.raises(OSError, match="changed or vanished"):
        read_input(store.connector(Fetcher, "", **store.through(proxy.url)).fetch(task))


def test_a_large_output_is_uploaded_in_pieces_and_a_long_name_is_charged_to_its_file(store):
    emitter = store.connector(Emitter, "out", format="text")
    large, long = sample_task("large"), sample_task("/".join(["x" * 200] * 6))
    emitter.write(large, sample_events(large, "x" * (9 << 20)))
    emitter.write(long, sample_events(long, "x"))
    assert list(emitter.commit([large, long])) == [long.key]
    assert store.read("out/") == {"large.txt": f"marked{'x' * (9 << 20)}\n"}


def test_a_name_that_the_service_refuses_is_charged_to_its_file(store):
    with Proxy(store.endpoint, lambda method, path: 400) as proxy:
        emitter = store.connector(Emitter, "out", **store.through(proxy.url))
        emitter.write(task := sample_task("\ue000"), sample_events(task, "a"))
        assert list(emitter.commit([task])) == [task.key]


def test_a_wildcard_in_a_location_is_refused(folder, store):
    store.put("in/a.txt", "a")
    with pytest.raises(ConfigError, match="`include`"):
        folder.run(source=store.spec("in/*.txt"))


def test_a_destination_that_is_down_is_no_fault_of_the_file(store):
    with Proxy(store.endpoint, lambda method, path: 503) as proxy:
        emitter = store.connector(Emitter, "out", **store.through(proxy.url))
        emitter.write(task := sample_task("a"), sample_events(task, "a"))
        with pytest.raises(ServiceError, match="cannot write to"):
            emitter.commit([task])
