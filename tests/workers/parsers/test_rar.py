import zlib

import pytest

from pipes_core.settings import MIB, Limits

rars = pytest.importorskip("rars")

FILES = {"a.txt": "pears " * 9 + "pears", "deep/b.txt": "plums", "c.txt": "figs and a good deal more"}
each_version = pytest.mark.parametrize("version", ["rar29", "rar50"])


def rar(version="rar50", files=FILES, **options):
    builder = rars.RarBuilder(format=version, **options)
    for name, text in files.items():
        builder.add_bytes(text.encode(), name)
    return builder.to_bytes()


def children(document):
    return {child.origin.name: child.text.strip() for child in document.embedded}


@each_version
def test_a_solid_archive_gives_its_comment_and_each_file(parse, version):
    document = parse(rar(version, solid=True, comment="Harvest"))
    assert (children(document), document.blocks[0].text, document.status.code) == (FILES, "Harvest", "success")


@pytest.mark.parametrize(("version", "hides_names"), [("rar29", False), ("rar50", False), ("rar50", True)])
def test_an_encrypted_archive_opens_only_with_its_password(parse, version, hides_names):
    data = rar(version, password="sesame", encrypt_headers=hides_names)
    assert children(parse(data, passwords=("wrong", "sesame"))) == FILES
    assert parse(data, passwords=("wrong",)).status.reason == "encrypted"


@each_version
def test_a_cut_archive_keeps_its_whole_files(parse, version):
    data = rar(version, store=True)
    document = parse(data[: data.index(b"good deal")])
    assert (list(children(document)), document.status.reason) == (["a.txt", "deep/b.txt"], "truncated")


@each_version
def test_a_damaged_file_costs_only_itself(parse, version):
    document = parse(rar(version, store=True).replace(b"plums", b"plugs"))
    assert [child.status.reason for child in document.embedded] == [None, "corrupt", None]


@each_version
def test_a_damaged_header_keeps_the_files_before_it(parse, version):
    document = parse(rar(version, store=True).replace(b"c.txt", b"?.txt"))
    assert (list(children(document)), document.status.reason) == (["a.txt", "deep/b.txt"], "corrupt")


def test_folders_and_links_are_no_loss(parse):
    builder = rars.RarBuilder()
    builder.add_directory("deep")
    builder.add_unix_symlink("link", b"deep/a.txt")
    builder.add_bytes(b"pears", "deep/a.txt")
    document = parse(builder.to_bytes())
    assert (children(document), document.status.code) == ({"deep/a.txt": "pears"}, "success")


def test_attributes_from_windows_do_not_make_a_file_a_link(parse):
    data = bytearray(rar("rar29", {"a.txt": "pears"}, store=True))
    end = data.index(b"a.txt")
    start = end - 32
    data[end - 4 : end] = (0xA020).to_bytes(4, "little")  # archive, not indexed, and with ReFS's integrity stream
    size = int.from_bytes(data[start + 5 : start + 7], "little")
    data[start : start + 2] = (zlib.crc32(data[start + 2 : start + size]) & 0xFFFF).to_bytes(2, "little")
    document = parse(bytes(data))
    assert (children(document), document.status.code) == ({"a.txt": "pears"}, "success")


def test_a_file_beyond_the_budget_is_not_decoded(parse):
    data = rar(files={"zeros": "0" * 2 * MIB, "a.txt": "pears"}, compression=1)
    document = parse(data, limits=Limits(inflated=MIB, inflation_ratio=1))
    assert [child.status.reason for child in document.embedded] == ["limit", None]
