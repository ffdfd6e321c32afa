import io
import random
import re
import zipfile
import zlib

import pytest

from docpipes import Supervisor
from pipes_core.media_types import default_registry
from pipes_core.parsing import Context, ParseError, TruncatedError
from pipes_core.source import Source
from pipes_workers.containers.zip import open_zip
from pipes_workers.detect.zip import detect
from tests.support import FIXTURES, ending, texts
from tests.workers.shared.zip_files import DEFLATE, STORED, Member, archive, overwritten

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
NUMBERS = [b"%d" % number for number in range(999)]
REGISTRY = default_registry()
LAYOUTS = [
    {"method": method, "descriptor": descriptor, "zip64": zip64}
    for method in (STORED, DEFLATE)
    for descriptor in (None, "signed", "bare")
    for zip64 in (False, True)
]


def three(**layout):
    return archive(*(Member(f"{word}.txt", f"{word} ".encode() * 30, **layout) for word in ("one", "two", "three")))


def names(document):
    return [child.origin.name for child in document.embedded]


def flags(document):
    return {key: value for key, value in document.extra.items() if key.startswith("zip:")}


def test_a_sound_archive_is_opened_and_not_salvaged(parse):
    assert flags(parse(three(descriptor="signed").data)) == {"zip:detector-zip-file-opened": [True]}


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize(("left", "status"), [(b"PK\1\2", ("success", None)), (b"", ("partial", "truncated"))])
def test_only_the_start_of_its_directory_shows_that_an_archive_is_whole(parse, layout, left, status):
    document = parse(three(**layout).without_directory + left)
    assert ending(document) == status
    assert [texts(child)[0].split()[-1] for child in document.embedded] == ["one", "two", "three"]
    needed = {"zip:detector-data-descriptor-required": [True]} if layout["descriptor"] else {}
    assert flags(document) == {"zip:salvaged": [True], "zip:detector-zip-file-opened": [True], **needed}


@pytest.mark.parametrize("garbage", [b"\0", b"\xff"])
def test_a_directory_that_was_overwritten_may_hide_a_loss(parse, garbage):
    whole = three()
    document = parse(whole.without_directory.ljust(len(whole.data), garbage))
    assert (ending(document), len(document.embedded)) == (("partial", "truncated"), 3)


def test_the_cut_member_keeps_its_start_and_the_loss_is_reported(parse):
    lines = b"".join(b"line %d\n\n" % number for number in range(5000))
    data = archive(Member("whole.txt", b"whole"), Member("cut.txt", lines)).data
    document = parse(data[: len(data) // 2])
    whole, cut = document.embedded
    assert [ending(document), ending(whole), ending(cut)] == [
        ("partial", "truncated"),
        ("success", None),
        ("partial", "truncated"),
    ]
    assert texts(cut)[:2000] == [f"line {number}" for number in range(2000)]


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_member_whose_header_is_destroyed_costs_only_itself(parse, lost):
    whole = three(method=STORED, descriptor="bare")
    document = parse(overwritten(whole.data, whole.spans[lost].start, bytes(30)))
    assert ending(document) == ("partial", "truncated")
    assert names(document) == [name for index, name in enumerate(("one.txt", "two.txt", "three.txt")) if index != lost]


@pytest.mark.parametrize("descriptor", [None, "signed", "bare"])
@pytest.mark.parametrize("method", [STORED, DEFLATE])
def test_an_archive_inside_stays_inside(parse, descriptor, method):
    inner = three(descriptor=descriptor).data
    packed = zlib.compress(inner, 0, wbits=-15) if method else None
    outer = archive(Member("inner.zip", inner, method, descriptor, packed=packed), Member("after.txt", b"after"))
    document = parse(outer.without_directory)
    assert (names(document), len(document.embedded[0].embedded)) == (["inner.zip", "after.txt"], 3)
    cut = parse(outer.data[: outer.spans[0].stop - len(inner) // 2])
    assert (names(cut), names(cut.embedded[0])[:2]) == (["inner.zip"], ["one.txt", "two.txt"])


def test_the_directory_of_an_archive_inside_is_not_taken_for_the_outer_one(parse):
    outer = archive(Member("before.txt", b"before"), Member("inner.zip", three().data, STORED))
    assert names(parse(outer.without_directory)) == ["before.txt", "inner.zip"]


@pytest.mark.parametrize("junk", [b"#!/bin/sh\nexec unzip $0\n", random.Random(1).randbytes(3000)], ids=len)
def test_leading_junk_is_passed_over(parse, junk):
    whole = archive(Member("a.txt", b"first"), Member("ünï.txt", b"second"), junk=junk)
    sound, salvaged = parse(whole.data), parse(whole.data[:-30])
    assert names(sound) == names(salvaged) == ["a.txt", "ünï.txt"]
    assert ("zip:salvaged" in sound.extra, ending(salvaged)) == (False, ("success", None))


def test_a_zip64_descriptor_is_not_taken_for_a_short_one(parse):
    """Its last twelve bytes read as one where the content is eight bytes longer than its packed form."""
    content = next(b"a" * size for size in range(30) if size == len(zlib.compress(b"a" * size, wbits=-15)) + 8)
    document = parse(archive(Member("a.txt", content, descriptor="bare", zip64=True)).data[:-30])
    assert (ending(document), texts(document.embedded[0])) == (("success", None), [content.decode()])


def test_an_archive_with_nothing_to_salvage_fails(parse):
    document = parse(three().data[:20])
    assert (ending(document), flags(document)) == (("failed", "truncated"), {})


def test_only_the_detector_salvages_and_only_for_a_parse(parse):
    cut = (FIXTURES / "structure" / "report.docx").read_bytes()[:-30]
    assert ending(parse(cut)) == ("success", None)
    detected = parse(cut, detect_only=True)
    assert (detected.content_type, flags(detected), detected.status.spool) == (DOCX, {}, None)
    assert ending(parse(cut, parse_as=DOCX)) == ("failed", "truncated")
    with Supervisor(workers=1, detectors=["signature", "hints"]) as without_the_detector:
        document = without_the_detector.parse(cut)
    assert (ending(document), flags(document)) == (("failed", "truncated"), {})


def long_docx(compression):
    """The main part comes first, so a cut takes the content types and the relationships."""
    body = "".join(f"<w:p><w:r><w:t>Paragraph {number}.</w:t></w:r></w:p>" for number in range(5000))
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as package:
        package.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
        package.writestr("[Content_Types].xml", "<Types/>")
    return buffer.getvalue()


@pytest.mark.parametrize("compression", [STORED, DEFLATE])
@pytest.mark.parametrize("percent", range(10, 100, 10))
def test_a_cut_docx_without_a_name_gives_every_paragraph_that_its_bytes_hold(parse, percent, compression):
    data = long_docx(compression)
    cut = data[: len(data) * percent // 100]
    packed = cut[30 + len("word/document.xml") :]
    surviving = zlib.decompressobj(-15).decompress(packed) if compression else packed
    held = re.findall(r"Paragraph \d+\.", surviving.decode())
    document = parse(cut)
    assert (document.content_type, ending(document)) == (DOCX, ("partial", "truncated"))
    assert len(held) > 300
    assert texts(document)[: len(held)] == held


def generated(rng, may_nest=True):
    members = []
    for index in range(rng.randint(1, 6)):
        size = rng.choice([0, 3, 200, 3000])
        contents = [rng.randbytes(size), b" ".join(rng.choices(NUMBERS, k=size // 4))]
        is_archive = may_nest and rng.random() < 1 / 3
        content = generated(rng, False)[1].data if is_archive else rng.choice(contents)
        name = f"{'outer' if may_nest else 'inner'}/{index}-é"
        members.append(Member(name, content, **rng.choice(LAYOUTS)))
    return members, archive(*members, junk=rng.randbytes(may_nest * rng.choice([0, 50])), zip64_end=rng.random() < 0.3)


def recovered(data):
    """Each member's name, the bytes that it gave and the error that ended them; and whether a loss was reported."""
    context = Context(media_types=REGISTRY, media_type="application/zip", will_parse=True)
    source, found = Source(data), []
    try:
        detect(source, context)
    except ParseError:
        return [], True
    container = open_zip(source, context)
    for entry in container.entries:
        given, failure = b"", None
        try:
            child = container.child(entry)
            stream = io.BytesIO(child) if isinstance(child, bytes) else child
            while piece := stream.read1():
                given += piece
        except ParseError as error:
            failure = error
        found.append((entry.name, given, failure))
    return found, bool(context.reason or any(failure for _, _, failure in found))


SEEDS = range(2000)


def test_any_cut_gives_every_whole_member_and_only_true_bytes_of_the_last():
    for seed in SEEDS:
        rng = random.Random(seed)
        members, whole = generated(rng)
        cut = rng.choice([rng.randrange(len(whole.data)), max(rng.choice(whole.spans).stop + rng.randint(-25, 5), 0)])
        found, has_loss = recovered(whole.data[:cut])
        intact = [member for member, span in zip(members, whole.spans, strict=True) if span.stop <= cut]
        assert found[: len(intact)] == [(member.name, member.content, None) for member in intact], seed
        for name, given, failure in found[len(intact) :]:
            last = members[len(intact)]
            assert (name, given) == (last.name, last.content[: len(given)]), seed
            assert isinstance(failure, TruncatedError) or (given == last.content and not failure), seed
        if any(cut in span for span in whole.spans) and not has_loss:
            assert len(found) > len(intact), seed
        assert not has_loss or cut <= whole.spans[-1].stop + len(b"PK"), seed


def test_any_damage_spares_every_other_member_and_lets_no_wrong_bytes_pass():
    for seed in SEEDS:
        rng = random.Random(seed)
        members, whole = generated(rng)
        data = rng.choice([whole.data, whole.without_directory])
        near_a_record = rng.choice(whole.spans).start + rng.randint(-25, 45)
        start = min(max(rng.choice([rng.randrange(len(data)), near_a_record]), 0), len(data) - 1)
        garbage = rng.choice([rng.randbytes, bytes])(rng.choice([1, 1, 4, 40]))
        found, _ = recovered(overwritten(data, start, garbage))
        good = [(name, given) for name, given, failure in found if not failure]
        for member, span in zip(members, whole.spans, strict=True):
            if start + len(garbage) <= span.start or span.stop <= start:
                assert (member.name, member.content) in good, seed
        # An archive inside may give up its own members, when the header that enclosed them is destroyed.
        passed = {given for name, given in good if given and "inner" not in name}
        assert passed <= {member.content for member in members}, seed
        # Damage to the very end of a file cannot be told from a cut. Any other gives nothing at all.
        assert not any(given for _, given, failure in found[:-1] if failure), seed
