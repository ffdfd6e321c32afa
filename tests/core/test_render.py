import json
import xml.sax

import msgspec
import pytest
from hypothesis import given, settings
from lxml import etree, html
from markdown_it import MarkdownIt

from pipes_core.connectors.names import output_name
from pipes_core.model import blocks as b
from pipes_core.model.document import Document, fold
from pipes_core.model.events import BlockEvent, Metadata, Origin
from pipes_core.model.status import Status, StatusCode
from pipes_core.model.validator import Validator
from pipes_core.model.views.safety import without_controls
from pipes_core.render import FORMATS
from pipes_core.sax import EventHandler, replay
from tests.core.strategies import streams

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def document(*blocks, **fields):
    return Document(
        content_type="text/plain", origin=Origin(), blocks=list(blocks), status=Status(StatusCode.SUCCESS), **fields
    )


def render(name, events):
    return "".join(FORMATS[name].render(events))


def letters(text):
    return "".join(without_controls(text).split())


def written(events):
    found = []
    for block in (event.block for event in events if type(event) is BlockEvent):
        if isinstance(block, b.TextBlock):
            found.append(block.text)
        elif isinstance(block, b.TableRows):
            found += [b.cell_text(cell) for row in block.rows for cell in row]
    return letters("".join(found))


def test_blocks_built_by_hand_may_hold_lists_and_kinds_of_string():
    class Text(str):
        pass

    bold = [b.Span(0, 3, "bold")]
    rows = b.TableRows([(Text("a"), b.Cell(Text("one"), bold))])
    blocks = b.Paragraph(Text("one two"), bold), b.ListItem(Text("x"), marker=Text("1.")), b.Table(), rows
    assert document(*blocks).markdown == "**one** two\n\n1. x\n\n| a | **one** |\n| --- | --- |\n"


@settings(max_examples=400)
@given(streams())
def test_text_stays_text_in_markdown(events):
    page = html.fromstring(f"<div>{GFM.render(render('markdown', events))}</div>")
    assert letters(page.text_content()) == written(events)
    assert not page.xpath("//script | //img | //a[starts-with(@href, 'javascript')]")
    kinds = {type(event.block) for event in events if type(event) is BlockEvent}
    for kind, tags in {b.Heading: "//h1|//h2", b.ListItem: "//li", b.Quote: "//blockquote", b.Code: "//pre"}.items():
        assert kind in kinds or not page.xpath(tags)


@given(streams())
def test_text_stays_text_in_xhtml(events):
    body = etree.fromstring(render("xhtml", events).encode())[1]
    assert letters("".join(body.itertext())) == written(events)
    assert not body.xpath("//*[local-name() = 'script' or starts-with(@href, 'javascript')]")


@given(streams())
def test_streamed_json_is_the_document(events):
    events = list(map(Validator(Origin("file:///a")).accept, events))
    assert render("json", events) == msgspec.json.encode(fold(events)).decode() + "\n"
    assert msgspec.json.decode(render("json", events), type=Document) == fold(events)


@given(streams())
def test_a_document_renders_like_its_stream(events):
    folded = fold(events)
    assert (folded.markdown, folded.text) == (render("markdown", events), render("text", events))


def test_events_are_json_lines():
    lines = list(map(json.loads, render("events", document(b.Paragraph("a\nb")).events()).splitlines()))
    assert [line["event"] for line in lines] == ["envelope", "block", "status"]
    assert lines[1] == {"event": "block", "embedded_path": [], "seq": 1, "block": {"type": "paragraph", "text": "a\nb"}}


RICH = [
    b.Heading("Title", level=2, page=1),
    b.Paragraph("See the plan, now.", (b.Span(4, 12, "link", "https://example.org/"), b.Span(14, 17, "bold")), page=1),
    b.ListItem("one", marker="1.", page=2),
    b.ListItem("inner", depth=1, page=2),
    b.ListItem("two", marker="b)", page=2),
    b.Table(1),
    b.TableRows([[b.Cell("wide", colspan=2), "", "c"], ["a|b", "x\ny", "snake_case"]]),
    b.Code("if a:\n  b", language="python"),
    b.Quote("said", role="note"),
    b.Image("a map", target="map.png"),
    b.Html("x", html="<math><mi>x</mi></math>"),
    b.Rule(),
]


def test_markdown_reads_well():
    assert document(*RICH).markdown == (
        "## Title\n\nSee [the plan](https://example.org/), **now**.\n\n1. one\n   - inner\n- b) two\n\n"
        "| wide |  | c |\n| --- | --- | --- |\n| a\\|b | x<br>y | snake_case |\n\n"
        "```python\nif a:\n  b\n```\n\n> said\n\n![a map](map.png)\n\nx\n\n---\n"
    )


def test_a_later_and_wider_batch_of_rows_loses_no_cell():
    markdown = document(b.Table(), b.TableRows([["a"]]), b.TableRows([["b", "c"]])).markdown
    assert html.fromstring(GFM.render(markdown)).xpath("//th/text()") == ["a", "b", "c"]


@pytest.mark.parametrize("name", ["markdown", "text", "xhtml"])
def test_children_stand_in_place_and_control_characters_are_gone(name):
    child = document(b.Paragraph("in\x1bside"))
    parent = document(b.Paragraph("before"), b.EmbeddedReference("kid.txt"), b.Paragraph("after"), embedded=[child])
    output = render(name, parent.events())
    assert output.index("before") < output.index("kid.txt") < output.index("in side") < output.index("after")


@pytest.mark.parametrize("through_text", [False, True])
def test_blocks_survive_the_sax_bridge_both_ways(through_text):
    items, events = [], document(*RICH, metadata=Metadata(title="Plan")).events()
    if through_text:
        xml.sax.parseString(render("xhtml", events), EventHandler(items.append))
    else:
        replay(events, EventHandler(items.append))
    blocks = [block for item in items for block in (item if isinstance(item, list) else [item])]
    assert blocks == [{"meta:Content-Type": ["text/plain"]}, Metadata(title="Plan"), *RICH]


def test_markup_that_no_block_expresses_becomes_an_html_block():
    items = []
    xml.sax.parseString('<div>before<svg a="&lt;"><text>label</text></svg>after</div>', EventHandler(items.append))
    html_block = b.Html("label", html='<svg a="&lt;"><text>label</text></svg>')
    assert items == [b.Paragraph("before"), html_block, b.Paragraph("after")]


@pytest.mark.parametrize("suffix", sorted({output.suffix for output in FORMATS.values()}))
def test_a_folder_never_takes_the_name_of_an_output_in_any_format(suffix):
    assert not output_name(f"a{suffix}/b", suffix).startswith(output_name("a", suffix) + "/")
