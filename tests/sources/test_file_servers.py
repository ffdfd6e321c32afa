"""SMB and SFTP, against real Samba and OpenSSH servers."""

import os
import random
from contextlib import closing

import pytest

from docpipes.job.building import build
from pipes_core.config import WrittenAt
from pipes_core.connectors import Fetcher, Problem, Task, TaskIterator
from pipes_core.errors import ConfigError, ServiceError
from pipes_core.testing.sources import FetcherContract, IteratorContract, read_input
from tests.file_servers import SambaFolder, SshFolder
from tests.relay import Relay
from tests.support import read_tree

LARGE = random.Random(1).randbytes(12 << 20)


@pytest.fixture(params=[SambaFolder, SshFolder], ids=["smb", "sftp"])
def served(request):
    with request.param() as folder:
        yield folder


@pytest.fixture
def samba():
    with SambaFolder() as folder:
        yield folder


@pytest.fixture
def ssh():
    with SshFolder() as folder:
        yield folder


@pytest.fixture
def relay(served):
    with Relay(served.address) as relay:
        yield relay


def connector(base, settings):
    return closing(build(base, settings, WrittenAt()))


def listed(settings):
    with connector(TaskIterator, settings) as iterator:
        return {task.key: task for page in iterator.pages() for task in page}


class OnServer:
    @pytest.fixture(autouse=True)
    def _served(self, served):
        self.served = served

    def put(self, connector, name, content):
        self.served.put({name: content})
        return Task(name, connector.uri(tuple(name.split("/"))))

    def remove(self, connector, name):
        (self.served.path / name).unlink()


class TestIterator(OnServer, IteratorContract):
    @pytest.fixture
    def iterator(self, served):
        return build(TaskIterator, served.settings(), WrittenAt())


class TestFetcher(OnServer, FetcherContract):
    @pytest.fixture
    def fetcher(self, served):
        return build(Fetcher, served.settings(), WrittenAt())


def test_a_job_follows_changes_and_keeps_what_it_cannot_list(served, folder):
    served.put({"a.txt": "one", "b.txt": "two", "closed/c.txt": "three"})
    assert folder.run(source=served.settings()).added == 3
    served.put({"a.txt": "changed"})
    (served.path / "b.txt").unlink()
    (served.path / "closed").chmod(0o700)
    summary = folder.run(source=served.settings())
    assert (summary.changed, summary.deleted, folder.ending("closed/")) == (1, 1, ("failed", "unlistable"))
    assert folder.outputs() == {"a.txt.txt": "changed\n", "closed/c.txt.txt": "three\n"}


def test_a_root_that_is_gone_or_closed_stops_the_source(served):
    settings = served.settings()
    with pytest.raises(ServiceError, match="No such file"):
        listed(settings | {"location": settings["location"] + "/absent"})
    served.path.chmod(0o700)
    with pytest.raises(ServiceError, match="Permission denied"):
        listed(settings)


def test_a_large_folder_is_listed_whole_across_a_broken_connection(served, relay):
    served.put(files := {f"{'long name ' * 8}{number}.txt": "" for number in range(1100)})
    relay.cut_after = 100_000
    assert listed(served.settings(relay.address)).keys() == files.keys()
    assert relay.connections == 2


def test_a_location_may_name_one_file(served):
    served.put({"a b.txt": "text"})
    settings = served.settings(location=served.settings()["location"] + "/a b.txt")
    (task,) = listed(settings).values()
    with connector(Fetcher, settings) as fetcher:
        assert (task.key, read_input(fetcher.fetch(task))) == ("a b.txt", b"text")


def test_a_download_goes_on_after_its_connection_breaks(served, relay):
    served.put({"large.bin": LARGE})
    (task,) = listed(settings := served.settings(relay.address)).values()
    relay.cut_after = len(LARGE) // 2
    with connector(Fetcher, settings) as fetcher:
        assert read_input(fetcher.fetch(task)) == LARGE
    assert relay.connections == 3


@pytest.mark.parametrize("fault", ["is_down", "is_stalled"])
def test_a_server_that_stays_away_stops_the_source_until_it_is_back(served, relay, fault):
    served.put({"a.txt": "text"})
    (task,) = listed(served.settings(relay.address)).values()
    with connector(Fetcher, served.settings(relay.address, timeout=1)) as fetcher:
        source = fetcher.fetch(task)
        assert read_input(source) == b"text"
        setattr(relay, fault, True)
        if relay.is_down:
            relay.cut()
        with pytest.raises(ServiceError, match="cannot reach"):
            read_input(source)
        setattr(relay, fault, False)
        assert read_input(source) == b"text"


def test_a_file_that_changes_after_its_listing_or_while_it_is_read_is_refused(served):
    served.put({"large.bin": LARGE, "small.txt": "before"})
    os.utime(served.path / "large.bin", (1e9, 1e9))
    tasks = listed(served.settings())
    served.put({"small.txt": "afterwards"})
    with connector(Fetcher, served.settings()) as fetcher:
        with pytest.raises(OSError, match="changed"):
            read_input(fetcher.fetch(tasks["small.txt"]))
        with closing(fetcher.fetch(tasks["large.bin"]).content()) as stream:
            assert stream.read(10) == LARGE[:10]
            with (served.path / "large.bin").open("r+b") as file:
                file.write(b"the same size")
            with pytest.raises(OSError, match="changed"):
                stream.read()


def test_sftp_notices_a_second_change_within_one_second(ssh, folder):
    ssh.put({"a.txt": "one"})
    modified = (ssh.path / "a.txt").stat().st_mtime
    folder.run(source=ssh.settings())
    ssh.put({"a.txt": "two"})
    os.utime(ssh.path / "a.txt", (modified, modified))
    folder.run(source=ssh.settings())
    assert folder.outputs() == {"a.txt.txt": "two\n"}


def test_sftp_follows_no_link_and_takes_any_name(ssh):
    ssh.put({"inner/" + os.fsdecode(b"caf\xe9.txt"): "text"})
    (ssh.path / "link").symlink_to("inner")
    tasks = listed(ssh.settings())
    assert tasks.pop("link").problem is Problem.LINK
    (task,) = tasks.values()
    with connector(Fetcher, ssh.settings()) as fetcher:
        assert read_input(fetcher.fetch(task)) == b"text"
        with pytest.raises(PermissionError):
            fetcher.fetch(Task("key", task.uri.replace("inner", "link")))


def test_links_that_samba_shows_as_their_targets_are_not_followed(samba):
    samba.put({"closed/inner/a.txt": "secret", "open/b.txt": "text"})
    (samba.path / "closed").chmod(0o700)
    links = {"file": "../closed/inner/a.txt", "folder": "../closed/inner", "whole": samba.path / "closed/inner/a.txt"}
    for name, target in links.items():
        (samba.path / "open" / name).symlink_to(target)
    assert samba.readable(["open/b.txt", "open/file", "open/folder/a.txt"], "man") == {"open/b.txt"}
    settings = samba.settings(username="root")
    settings["location"] += "/open"
    tasks = listed(settings)
    assert {key: task.problem for key, task in tasks.items()} == dict.fromkeys(links, Problem.LINK) | {"b.txt": None}
    with connector(Fetcher, settings) as fetcher:  # as for a manifest
        assert fetcher.examine(fetcher.locate("file")).problem is Problem.LINK
        with pytest.raises(PermissionError):
            fetcher.fetch(fetcher.locate("folder/a.txt"))


def test_a_location_behind_a_link_has_the_readers_of_its_target(samba):
    samba.put({"closed/inner/deeper/a.txt": "secret"})
    (samba.path / "closed").chmod(0o700)
    (samba.path / "link").symlink_to("closed/inner")
    settings = samba.settings(username="root")
    settings["location"] += "/link/deeper"
    (task,) = listed(settings).values()
    assert (task.key, task.access.readers) == ("a.txt", ("user:root",))
    with connector(Fetcher, settings) as fetcher:
        assert read_input(fetcher.fetch(task)) == b"secret"


def test_a_link_that_a_server_hides_cannot_loop(samba, monkeypatch):
    monkeypatch.setattr("pipes_core.clients.smb.session.SmbSession._is_samba", False)
    samba.put({"inner/a.txt": "text"})
    (samba.path / "inner/again").symlink_to(".")
    assert {key: task.problem for key, task in listed(samba.settings()).items()} == {
        "inner/a.txt": None,
        "inner/again": Problem.BROKEN_LINK,
    }


def test_sftp_refuses_a_host_whose_key_is_another_or_unknown(ssh, tmp_path):
    (tmp_path / "empty").touch()
    for settings in (ssh.settings(host_key="client.pub"), ssh.settings(known_hosts=str(tmp_path / "empty"))):
        with pytest.raises(ServiceError, match="ssh-keyscan"):
            listed(settings)


def test_a_refused_login_is_tried_once_and_its_password_is_not_shown(served, relay):
    settings = served.settings(relay.address, password="hunter2", key_file=None)
    if isinstance(served, SambaFolder):
        del settings["key_file"]
    with connector(Fetcher, settings) as fetcher:
        for _ in range(3):
            with pytest.raises(ServiceError, match=r"log ?in") as raised:
                fetcher.fetch(fetcher.locate("a.txt"))
    assert (relay.connections, "hunter2" in str(raised.value)) == (1, False)


def test_a_login_in_the_location_reaches_no_output_and_no_ledger(samba, folder):
    samba.put({"a.txt": "text"})
    location = samba.settings()["location"]
    folder.run(source=location.replace("://", "://TESTING;man:t%65sting@"), format="json")
    assert f"{location}/a.txt" in read_tree(folder.output)["a.txt.json"]
    assert not any(b"sting@" in file.read_bytes() for file in folder.output.rglob("*") if file.is_file())
    assert folder.run(source=samba.settings(), format="json").unchanged == 1


@pytest.mark.parametrize("login", [{"username": "guest", "password": None}, {"encrypt": False}])
def test_smb_works_for_a_guest_and_without_encryption(samba, login):
    samba.put({"a.txt": "text"})
    with connector(Fetcher, samba.settings(**login)) as fetcher:
        assert read_input(fetcher.fetch(listed(samba.settings(**login))["a.txt"])) == b"text"


def test_a_manifest_reaches_only_the_location_that_has_the_credentials(samba, folder):
    samba.put({"in/a.txt": "text", "b.txt": "text"})
    top = samba.settings()["location"]
    (manifest := folder.root / "list.csv").write_text(f"url,key\n{top}/in/a.txt,a\n{top}/b.txt,b\n")
    source = {"location": f"manifest://{manifest}", "schemes": {"smb": samba.settings(location=f"{top}/in")}}
    folder.run(source=source)
    assert (folder.ending("a"), folder.ending("b")) == (("success", None), ("failed", "fetch_error"))


@pytest.mark.parametrize(
    ("location", "folder", "login"),
    [
        ("smb://Files:445/Team Docs/a%20b/", "smb://files/Team%20Docs/a%20b/", (None, None)),
        ("smb://files\\share\\#1 100%", "smb://files/share/%231%20100%25/", (None, None)),
        ("smb://ann:p/w#?@files/share/x@y", "smb://files/share/x%40y/", ("ann", "p/w#?")),
        ("sftp://ann@corp:p@ss@[::1]:2222/~/in", "sftp://[::1]:2222/~/in/", ("ann@corp", "p@ss")),
        ("sftp://files/mail/ann@corp", "sftp://files/mail/ann%40corp/", (None, None)),
    ],
)
def test_a_location_is_read_as_people_write_it(location, folder, login):
    iterator = build(TaskIterator, location, WrittenAt())
    assert (iterator.folder(), iterator.endpoint[2:4]) == (folder, login)


@pytest.mark.parametrize("location", ["smb://ann:hunter2@files", "smb://ann:hunter2/share", "sftp://a:hunter2@b/../c"])
def test_a_wrong_location_is_refused_without_being_shown(location):
    with pytest.raises(ConfigError) as raised:
        build(TaskIterator, location, WrittenAt())
    assert "hunter2" not in str(raised.value)
