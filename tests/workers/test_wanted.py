import io

import pytest
from PIL import Image, PngImagePlugin

import docpipes
from docpipes import Input, ParseOptions, Supervisor
from pipes_core.model.events import ExtraEvent, MetadataEvent, StatusEvent
from pipes_core.render import FORMATS
from tests.mutation import SAMPLES, mutants
from tests.support import zipped


def events_of(supervisor, source, wanted):
    with supervisor.stream(source, options=ParseOptions(wanted=wanted, live=False)) as events:
        return list(events)


def endings(events):
    statuses = [event.status for event in events if type(event) is StatusEvent]
    return [(status.code, status.reason, status.message) for status in statuses], statuses[-1]


def titled_picture():
    file, texts = io.BytesIO(), PngImagePlugin.PngInfo()
    texts.add_text("Title", "A harbour")
    Image.new("L", (8, 8)).save(file, "PNG", pnginfo=texts)
    return file.getvalue()


def test_asking_for_less_changes_no_output_and_no_status_of_sound_or_damaged_files(supervisor):
    for source in [*(Input(path.read_bytes(), path.name) for path in SAMPLES), *mutants("wanted", rounds=1)]:
        everything = events_of(supervisor, source, "everything")
        for output in (FORMATS["markdown"], FORMATS["chunks"]):
            less = events_of(supervisor, source, output.wanted)
            assert list(output.render(less)) == list(output.render(everything)), source.name
            assert endings(less) == endings(everything), source.name


@pytest.mark.parametrize(
    ("wanted", "titles", "has_extra", "hashes"),
    [("everything", ["A harbour", "Tides"], True, 3), ("chunks", ["Tides"], False, 1), ("text", [], False, 1)],
)
def test_what_is_not_wanted_is_not_sent(supervisor, wanted, titles, has_extra, hashes):
    archive = zipped({"a.png": titled_picture(), "b.html": b"<title>Tides</title><p>High at noon"})
    events = events_of(supervisor, archive, wanted)
    assert [e.metadata.title for e in events if type(e) is MetadataEvent and e.metadata.title] == titles
    assert any(type(event) is ExtraEvent for event in events) == has_extra
    assert sum(type(event) is StatusEvent and bool(event.status.sha256) for event in events) == hashes


def test_a_transform_sees_metadata_although_the_output_shows_none(tmp_path):
    (tmp_path / "titles.py").write_text(
        "from pipes_core.model.blocks import Paragraph\n"
        "def show(items, context):\n"
        "    for item in items:\n"
        "        yield Paragraph(item.title) if getattr(item, 'title', None) else item\n"
    )
    with Supervisor(workers=1, ocr="off", transforms=["titles:show"], plugin_paths=[str(tmp_path)]) as supervisor:
        assert "".join(FORMATS["text"].render(events_of(supervisor, titled_picture(), "text"))) == "A harbour\n"


def test_a_job_with_several_outputs_asks_for_what_any_of_them_uses(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(20):  # enough for batches
        (tmp_path / f"in/{number}.png").write_bytes(titled_picture())
    outputs = {name: {"location": str(tmp_path / name), "format": name} for name in ("text", "json")}
    docpipes.run({"source": str(tmp_path / "in"), "emitters": outputs, "state": str(tmp_path / "state"), "ocr": "off"})
    assert sum("A harbour" in path.read_text() for path in (tmp_path / "json").glob("*.json")) == 20


@pytest.mark.parametrize(
    ("omit", "expected"), [((), [("Menu", None), ("The story.", None)]), ("navigation", [("The story.", None)])]
)
def test_text_needs_a_web_pages_roles_only_to_omit_some(omit, expected):
    page = Input(b"<html><nav><a href=/>Menu</a></nav><main><p>The story.</p></main>", "a.html")
    with Supervisor(workers=1, omit=omit) as supervisor:
        blocks = docpipes.fold(events_of(supervisor, page, "text")).blocks
    assert [(block.text, block.role) for block in blocks] == expected
