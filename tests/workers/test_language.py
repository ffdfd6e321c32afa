import json
import sqlite3
import xml.sax
from contextlib import closing

import pytest

import docpipes
from docpipes import Input, Supervisor
from pipes_core.model.events import LANGUAGE_WINDOW, Metadata
from pipes_core.parsing.language import language_of
from pipes_core.records.chunks import chunk
from pipes_core.render.xhtml import render_xhtml
from pipes_core.sax import EventHandler
from tests.support import script, scripted_supervisor, texts, zipped

TEXTS = {
    "de": "Die Äpfel werden im Herbst geerntet und bis zum Frühjahr in einem kühlen Keller gelagert.",
    "en": "The apples are picked in the autumn and kept in a cool cellar until the spring.",
    "fr": "Les pommes sont cueillies en automne et conservées dans une cave fraîche jusqu'au printemps.",
    "hi": "सेब पतझड़ में तोड़े जाते हैं और वसंत तक ठंडे तहखाने में रखे जाते हैं।",
    "ja": "りんごは秋に収穫され、春まで涼しい地下室に保存されます。2024年は豊作でした。",
    "ru": "Яблоки собирают осенью и хранят в прохладном погребе до самой весны.",
    "zh": "苹果在秋天采摘，然后存放在凉爽的地窖里，一直保存到第二年的春天。",
}


@pytest.fixture(scope="module")
def parse():
    with Supervisor(detect_language=True, workers=1) as supervisor:
        yield lambda data, name="page.html": supervisor.parse(
            Input(data.encode() if isinstance(data, str) else data, name=name)
        )


@pytest.mark.parametrize("code", TEXTS)
def test_a_sentence_is_enough_even_in_capitals(code):
    assert language_of(TEXTS[code]) == language_of(TEXTS[code].upper()) == code


@pytest.mark.parametrize(
    "text", ["", "Total", "1,2 3,4 5.6 " * 40, "https://example.org/the/old/oak " * 9, "x\0\ud800"]
)
def test_what_is_no_language_gets_none(text):
    assert language_of(text) is None


def test_the_text_counts_and_not_what_is_declared_or_repeated(parse):
    page = f"<html lang=en><pre>{TEXTS['en'] * 30}</pre><p>{TEXTS['en'] * 30}</p>" + f"<p>{TEXTS['de']}</p>" * 30
    found = parse(page).metadata
    assert (found.languages, found.language) == (("en",), "de")


def test_cells_count_and_each_embedded_document_has_its_own(parse):
    document = parse(zipped({"a.csv": f"no,text\n1,{TEXTS['fr']}\n", "b.txt": TEXTS["ru"]}), "both.zip")
    assert [each.metadata.language for each in document.walk()] == [None, "fr", "ru"]


def test_only_the_start_is_read(parse):
    assert parse("<p>1234567890</p>" * (LANGUAGE_WINDOW // 10) + f"<p>{TEXTS['de']}</p>").metadata.language is None


def test_a_crash_loses_no_block():
    with scripted_supervisor(detect_language=True) as supervisor:
        assert texts(supervisor.parse(script("say one", "segfault"))) == ["one"]


@pytest.mark.parametrize("sections", [2, 400])
def test_every_chunk_has_it_though_the_first_are_full_before_it_is_known(sections):
    lines = [f"# {number}\n\n{TEXTS['de']}\n\n" for number in range(sections)]
    with (
        Supervisor(detect_language=True) as supervisor,
        supervisor.stream("".join(lines).encode(), name="a.md") as events,
    ):
        assert [piece.language for piece in chunk(events)] == ["de"] * sections


def test_it_passes_through_xhtml(parse):
    items = []
    xml.sax.parseString("".join(render_xhtml(parse(f"<ul><li>{TEXTS['fr']}").events())), EventHandler(items.append))
    assert Metadata(language="fr") in items


@pytest.mark.parametrize(("settings", "expected"), [({}, "de"), ({"detect_language": False}, None)])
def test_rows_have_it_unless_it_is_turned_off(tmp_path, settings, expected):
    (tmp_path / "a.txt").write_text(TEXTS["de"])
    output, state = f"sqlite:///{tmp_path}/out.db", tmp_path / "state"
    docpipes.run(source=tmp_path / "a.txt", output=output, state=state, chunks=True, **settings)
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        rows = database.execute("SELECT language FROM documents UNION ALL SELECT language FROM chunks").fetchall()
    assert rows == [(expected,)] * 2


def test_files_have_it_when_asked_which_redoes_them(tmp_path):
    def language(**settings):
        docpipes.run(source=tmp_path / "a.txt", output=tmp_path / "out", **settings)
        return json.loads((tmp_path / "out" / "a.txt.json").read_text()).get("metadata", {}).get("language")

    (tmp_path / "a.txt").write_text(TEXTS["de"])
    assert [language(), language(detect_language=True)] == [None, "de"]
