import hashlib
import os
from base64 import b64encode

import pytest

from docpipes import ServiceError
from docpipes.job.building import build
from pipes_core.config import WrittenAt
from pipes_core.connectors import Emitter, Fetcher
from pipes_core.testing.emitters import deliver
from tests.jobs.conftest import BucketSite
from tests.proxy import Proxy
from tests.servers import free_port
from tests.support import read_tree, zipped


def through(proxy, location):
    return {"location": location, "endpoint_url": proxy.url, "attempts": 2}


def test_any_key_gets_an_output_of_its_own_inside_the_folder(s3):
    keys = ["a//b", "a/b", "a", "../up", "./here", "/rooted", "a%20b", "a b", "a+b", "tab\there", "dir/"]
    keys += ["é" * 400, ".docpipes/ledger.sqlite3"]
    s3.put({key: f"text {index}" for index, key in enumerate(keys)} | {"marker/": ""})
    output = s3.root / "deep" / "out"
    assert s3.run(output=str(output)).success == len(keys)
    assert sorted(read_tree(output).values()) == sorted(f"text {index}\n" for index in range(len(keys)))
    assert os.listdir(output.parent) == ["out"]
    assert (s3.run().success, len(s3.outputs()), s3.run().unchanged) == (len(keys),) * 3


def test_listing_is_paged_and_a_prefix_is_a_folder(s3):
    def in_small_pages(handler, _):
        listings.append(handler.path)
        handler.path += "&max-keys=4"

    listings = []
    s3.put({f"{n}.txt": "x" for n in range(10)})
    s3.bucket.put("inside-not.txt", "x")
    with Proxy(s3.bucket.endpoint, inspect=in_small_pages) as proxy:
        assert s3.run(source=through(proxy, s3.source), dry_run=True).added == 10
    assert sum("continuation-token" in path for path in listings) == 2


def test_archived_objects_are_skipped_with_a_reason(s3):
    s3.bucket.put("in/cold.txt", "cold", StorageClass="GLACIER")
    assert (s3.run().exit_status, s3.ending("cold.txt")) == (0, ("skipped", "archived"))


@pytest.mark.parametrize("change", ["vanishes", "changes"])
def test_only_the_listed_version_is_fetched(s3, change):
    def meanwhile(method, path):
        if path.endswith("a.txt"):
            s3.remove("a.txt") if change == "vanishes" else s3.put({"a.txt": "other"})

    s3.put({"a.txt": "first"})
    with Proxy(s3.bucket.endpoint, meanwhile) as proxy:
        s3.run(source=through(proxy, s3.source))
    assert (s3.ending("a.txt"), s3.outputs()) == (("failed", "fetch_error"), {})
    assert s3.row("a.txt").message == "the object changed or vanished after it was listed"


@pytest.mark.parametrize("size", [1000, 9 << 20], ids=["held", "piped"])
def test_a_dropped_download_is_resumed_or_else_a_fetch_error_and_never_a_salvaged_zip(s3, size):
    s3.put({"a.zip": zipped({"first.txt": "first", "filler": b"\0" + os.urandom(size), "last.txt": "last"})})
    faults = iter(["cut", *[503] * 2, "cut", 503])
    with Proxy(s3.bucket.endpoint, lambda method, path: next(faults, None) if path.endswith(".zip") else None) as proxy:
        s3.run(source=through(proxy, s3.source))
        assert (s3.ending("a.zip"), s3.outputs()) == (("failed", "fetch_error"), {})
        assert s3.run(source=through(proxy, s3.source)).success == 1
    assert s3.outputs()["a.zip.txt"].endswith("last\n")


@pytest.mark.parametrize("server", ["moto", "seaweedfs"])
def test_a_large_output_is_uploaded_in_parts(tmp_path, make_bucket, server):
    site, text = BucketSite(tmp_path, make_bucket(server)), ("Several words. " * 99 + "End.\n\n") * 7000
    site.put({"big.txt": text})
    site.run()
    assert site.outputs() == {"big.txt.txt": text[:-1]}
    assert site.bucket.client.head_object(Bucket=site.bucket.name, Key="out/big.txt.txt")["ETag"].endswith('-2"')


def test_a_destination_that_dies_stops_the_job_with_nothing_marked_done(s3):
    s3.put({"a.txt": "alpha"})
    with Proxy(s3.bucket.endpoint, lambda method, path: 503 if method == "PUT" else None) as proxy:
        with pytest.raises(ServiceError, match="cannot write to s3://"):
            s3.run(output=through(proxy, s3.output))
    assert s3.totals() == {"total": 1, "pending": 1}
    assert s3.run().success == 1


def test_a_source_that_cannot_be_listed_deletes_nothing(s3):
    s3.put({"a.txt": "alpha"})
    s3.run()
    with pytest.raises(ServiceError, match="Could not connect"):
        s3.run(source={"location": s3.source, "endpoint_url": f"http://127.0.0.1:{free_port()}", "attempts": 1})
    with pytest.raises(ServiceError, match="NoSuchBucket"):
        s3.run(source="s3://no-such-bucket")
    assert s3.outputs() == {"a.txt.txt": "alpha\n"}


def test_an_output_key_that_is_too_long_is_charged_to_its_file(s3):
    s3.put({(long := "/".join(["x" * 200] * 5) + "y" * 16): "long", "a.txt": "alpha"})
    assert (s3.run().success, s3.ending(long)) == (1, ("failed", "emit_error"))


def refusal(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>refused</Message></Error>".encode()


def test_an_object_that_only_its_download_shows_to_be_archived_is_skipped_until_restored(s3):
    s3.bucket.put("in/cold.txt", "cold", StorageClass="INTELLIGENT_TIERING")
    replies = [refusal(403, "InvalidObjectState")]
    with Proxy(s3.bucket.endpoint, lambda _, path: replies.pop() if replies and "cold" in path else None) as proxy:
        summary = s3.run(source=through(proxy, s3.source))
        assert (summary.exit_status, s3.ending("cold.txt"), s3.outputs()) == (0, ("skipped", "archived"), {})
        assert s3.run(source=through(proxy, s3.source)).success == 1


def test_after_a_403_on_head_a_listing_tells_whether_the_object_is_gone(s3):
    s3.put({"a.txt": "a", "b.txt.old": "b"})
    with Proxy(s3.bucket.endpoint, lambda method, path: 403 if method == "HEAD" else None) as proxy:
        fetcher = build(Fetcher, through(proxy, s3.source), WrittenAt())
        there, gone = (fetcher.examine(fetcher.locate(key)) for key in ("a.txt", "b.txt"))
    assert (there.size, gone) == (1, None)


@pytest.mark.parametrize(("asked", "header"), [("", "Content-MD5"), ("when_supported", "x-amz-checksum-crc32")])
def test_uploads_carry_a_checksum_and_deletes_an_md5(s3, monkeypatch, asked, header):
    def strict(handler, body):
        md5 = b64encode(hashlib.md5(body).digest()).decode()
        needed = header if handler.command == "PUT" else "Content-MD5" if handler.path.endswith("?delete") else "Host"
        return None if needed in handler.headers and handler.headers.get("Content-MD5", md5) == md5 else 400

    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", asked)
    with Proxy(s3.bucket.endpoint, inspect=strict) as proxy:
        emitter = build(Emitter, through(proxy, s3.output), WrittenAt())
        tasks = [deliver(emitter, "small", "x"), deliver(emitter, "large", "x" * (9 << 20))]
        assert len(s3.outputs()) == 2
        emitter.delete(tasks, emitter.variants())
    assert s3.outputs() == {}


def test_an_output_that_may_not_be_deleted_fails_alone(s3):
    denied = b"<DeleteResult><Error><Key>out/a.txt.txt</Key><Code>AccessDenied</Code></Error></DeleteResult>"

    def protect(handler, body):
        return (200, {}, denied) if b"<Key>out/a" in body else None

    s3.put(dict.fromkeys(["a.txt", "b.txt", "c.txt", "d.txt", "e.txt"], "text"))
    with Proxy(s3.bucket.endpoint, inspect=protect) as proxy:
        s3.run(output=through(proxy, s3.output))
        s3.remove("a.txt", "b.txt")
        summary = s3.run(output=through(proxy, s3.output))
    assert (summary.deleted, summary.failed, "b.txt.txt" in s3.outputs()) == (1, 1, False)


@pytest.mark.parametrize("settings", [{"anonymous": True}, {}, {"requester_pays": True}], ids=str)
def test_public_and_requester_pays_buckets_are_read(s3, monkeypatch, tmp_path, settings):
    def note(handler, body):
        seen.add(("Authorization" in handler.headers, handler.headers["x-amz-request-payer"]))

    seen = set()
    s3.bucket.put("in/a.txt", "a", ACL="public-read")
    if not settings:
        for name in [name for name in os.environ if name.startswith("AWS_") and name != "AWS_EC2_METADATA_DISABLED"]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(tmp_path))
    with Proxy(s3.bucket.endpoint, inspect=note) as proxy:
        assert s3.run(source=through(proxy, s3.source) | settings, output=str(tmp_path / "out")).success == 1
        if not settings:
            s3.put({"private.txt": "private"})
            with pytest.raises(ServiceError, match="no credentials were found"):
                s3.run(source=through(proxy, s3.source), output=str(tmp_path / "out"))
    assert seen == {(True, "requester") if "requester_pays" in settings else (False, None)}


def test_a_directory_bucket_is_sent_only_what_it_takes(s3):
    def directory(handler, body):
        if "start-after" in handler.path or {"x-amz-optional-object-attributes", "Content-MD5"} & set(handler.headers):
            return 501
        handler.headers["x-amz-acl"] = "public-read"  # moto has no sessions, so the requests are anonymous
        handler.path = handler.path.replace("docs--use1-az4--x-s3", s3.bucket.name)
        return None

    with Proxy(s3.bucket.endpoint, inspect=directory) as proxy:
        emitter = build(Emitter, through(proxy, "s3://docs--use1-az4--x-s3/out") | {"anonymous": True}, WrittenAt())
        emitter.prepare()
        tasks = [deliver(emitter, key, key) for key in "ab"]
        assert [info.name for page in emitter.list_objects(*emitter.root(), "out/a.json") for info in page] == [
            "out/b.json"
        ]
        emitter.delete(tasks[:1], emitter.variants())
        assert emitter.missing(tasks) == ["a"]
