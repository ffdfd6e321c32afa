import base64

import pytest

from pipes_core.model.blocks import (
    Cell,
    Code,
    EmbeddedReference,
    Heading,
    Html,
    Image,
    ListItem,
    Paragraph,
    Quote,
    Span,
    Table,
    TableRows,
)


@pytest.fixture
def blocks(parse):
    def blocks(markup):
        document = parse(markup.encode(), parse_as="text/html")
        assert document.status.code == "success"
        return list(document.blocks)

    return blocks


@pytest.mark.parametrize(
    ("markup", "texts"),
    [
        ("<p> one\n  <span> two </span> thr<span>ee</span>&nbsp;é\n four</p>", ["one two three\xa0é four"]),
        ("one<div>two</div>three<p>four<p>five", ["one", "two", "three", "four", "five"]),
        ("one <br> two<br><br>three", ["one\ntwo", "three"]),
        ("a<script>no</script><style>no</style><!-- no --><template>no</template>b", ["ab"]),
        ("one<input>two<select></select>three", ["one two three"]),
        ("<ruby>梨<rt>なし</rt>園<rp>[</rp><rt>えん</rt><rp>]</rp></ruby>", ["梨(なし)園(えん)"]),
        ("<button>Yes</button><button>No</button>", ["Yes No"]),
        ("<p>So <math><mi>x</mi><annotation>no</annotation></math> holds</p>", ["So x holds"]),
        ("<head><title/></head><body>not a title", ["not a title"]),
        ("<p>one</p><div><iframe/></div><p>two</p></html>", ["one", "two"]),
        ("<p>one</p><script src='a.js'/><p>two</p></html>", ["one", "two"]),
        ("one &#13;&#13; two", ["one two"]),
        ("<?xml version='1.0'?><p>one</p><script/><p><![CDATA[1 < 2]]></p>", ["one", "1 < 2"]),
        ("<svg><title>icon</title><path/></svg>text", ["text"]),
        ("<frameset><noframes><p>one<p>two</noframes></frameset>", ["one", "two"]),
    ],
)
def test_text_reads_as_a_browser_shows_it(blocks, markup, texts):
    assert blocks(markup) == [Paragraph(text) for text in texts]


def test_emphasis_and_links_are_spans(blocks):
    markup = "<b>one <i>two </i></b><a href=' /x '>three</a> <a href='javascript:go()'>four</a>"
    spans = (Span(0, 7, "bold"), Span(4, 7, "italic"), Span(8, 13, "link", "/x"))
    assert blocks(markup) == [Paragraph("one two three four", spans)]


def test_addresses_start_at_the_base(blocks):
    text, picture = blocks("<base href='https://example.org/a/'><a href=b>x</a><img src=../c.png>")
    assert (text.spans[0].target, picture.target) == ("https://example.org/a/b", "https://example.org/c.png")


def test_headings_quotes_captions_and_code(blocks):
    markup = """<h2><div>One</div></h2><blockquote><p>a<p>b</blockquote><figcaption>c</figcaption>
        <pre><code class='language-c'>\n  if (<b>x</b>)<br>    y;\n</code></pre>"""
    assert blocks(markup) == [
        Heading("One", level=2),
        Quote("a"),
        Quote("b"),
        Paragraph("c", role="caption"),
        Code("  if (x)\n    y;", (Span(6, 7, "bold"),), language="c"),
    ]


def test_lists_nest_and_count(blocks):
    markup = """<ol start=3><li><p>a<p>b<ul><li>c<ol type=i reversed><li>d<li>e</ol></ul><li value=9>f<li>g</ol>h"""
    assert blocks(markup) == [
        ListItem("a\nb", marker="3."),
        ListItem("c", depth=1),
        ListItem("d", depth=2, marker="ii."),
        ListItem("e", depth=2, marker="i."),
        ListItem("f", marker="9."),
        ListItem("g", marker="10."),
        Paragraph("h"),
    ]


def test_a_data_table_keeps_its_merged_cells(blocks):
    markup = """<table><caption>Sums</caption><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d
        <tr><td><p>e<p><b>f</b><td><img alt=yes><td><table><tr><td>g<td>h<tr><td>i<td>j</table></table>"""
    rows = [
        [Cell("a", rowspan=2), Cell("b", colspan=2)],
        ["", "c", "d"],
        [Cell("e\nf", (Span(2, 3, "bold"),)), "yes", "g\th\ni\tj"],
    ]
    assert blocks(markup) == [Paragraph("Sums", role="caption"), Table(header_rows=2), TableRows(rows)]


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr><td>a<td>b<td>c<td>d</table>",
        "<table><tr><td>a<tr><td>b<tr><td>c<tr><td>d</table>",
        "<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>",
        "<table><tr><td>a<td><h1>b</h1><tr><td>c<td>d</table>",
        "<table><tr><td>a<td><table><tr><td>b</table><tr><td>c<td>d</table>",
    ],
)
def test_a_layout_table_is_ordinary_flow(blocks, markup):
    assert [block.text for block in blocks(markup)] == ["a", "b", "c", "d"]


def test_a_data_table_within_a_layout_table_is_found(blocks):
    markup = "<table><tr><td>menu<td><table><tr><td>a<td>b<tr><td>c<td>d</table></table>"
    assert blocks(markup) == [Paragraph("menu"), Table(), TableRows([["a", "b"], ["c", "d"]])]


def test_merges_that_ask_for_millions_of_places_are_ignored(blocks):
    _, batch = blocks("<table><tr>" + "<th colspan=1000 rowspan=0>a" * 100 + "<tr><td>b" * 100)
    assert batch.rows == [["a"] * 100, *[["b"]] * 100]


def test_a_picture_follows_its_paragraph_and_a_spacer_is_left_out(blocks):
    markup = "<p>one <img src=a.png alt='A  chart'> two<img src=dot.gif width=1></p><img src='data:,' data-src=b.png>"
    assert blocks(markup) == [Paragraph("one two"), Image("A chart", target="a.png"), Image("", target="b.png")]


def test_pictures_and_frames_within_the_page_are_embedded_once(parse):
    picture = f"<img alt=x src='data:text/plain;base64,{base64.b64encode(b'inner').decode()}'>"
    document = parse(f"{picture}{picture}<iframe srcdoc='<p>framed é'></iframe>".encode(), parse_as="text/html")
    assert list(document.blocks[:3]) == [Image("x"), EmbeddedReference(inline=True), Image("x")]
    assert [child.text for child in document.embedded] == ["inner\n", "framed é\n"]


def test_other_markup_is_kept_only_where_it_has_text_or_points_to_something(blocks):
    markup = """<svg><path/></svg><video></video><iframe src=about:blank></iframe>
        <svg><style>no</style><text>label</text></svg><video src=a.mp4></video>"""
    assert blocks(markup) == [
        Html("label", html="<svg><text>label</text></svg>"),
        Html("", html='<video src="a.mp4"></video>'),
    ]


def test_the_head_gives_metadata(parse):
    markup = b"""<html lang=de><title> The\ntitle </title><meta property=og:title content=Other>
        <meta name=Author content=Ann><meta name=keywords content='a, b'><meta name=dcterms.modified content=soon>
        <meta property=article:published_time content=2024-03-01T10:00:00+01:00><p>text"""
    document = parse(markup, "a.html")
    found = document.metadata
    assert (found.title, found.authors, found.keywords, found.languages) == ("The title", ("Ann",), ("a", "b"), ("de",))
    assert (found.created, found.modified) == ("2024-03-01T09:00:00Z", None)
    assert document.extra["html:og:title"] == ["Other"]
    assert document.text == "text\n"


def test_the_title_of_a_drawing_is_not_the_pages(parse):
    assert parse(b"<p>text<svg><title>icon</title></svg>", "a.html").metadata.title is None


@pytest.mark.parametrize(
    ("head", "charset", "content_type"),
    [
        ("<!-- <meta charset=koi8-r> --><meta charset='cp437'>", "cp437", None),
        ("<meta http-equiv=Content-Type content='text/html; charset=cp437'>", "cp437", None),
        ("<meta charset=koi8-r>", "cp437", "text/html; charset=cp437"),
        ("<meta charset=utf-16>", "utf-8", None),
        ("<meta charset=iso-8859-1>", "utf-16", None),
    ],
)
def test_the_charset_is_found(parse, head, charset, content_type):
    assert parse(f"<html>{head}<p>Größe".encode(charset), "a.html", content_type).text == "Größe\n"


@pytest.mark.parametrize("tags", ["<div>", "<b>", "<ul><li>", "<blockquote>", "<table><tr><td>"])
def test_deep_nesting_yields_all_its_text(blocks, tags):
    words = " ".join(block.text for block in blocks(f"{tags}word " * 20_000)).split()
    assert words == ["word"] * 20_000


def test_a_drawing_that_is_never_closed_does_not_swallow_the_text_after_it(blocks):
    assert [block.text for block in blocks("<svg><path>one<p>two")] == ["one", "two"]


def test_a_merged_cell_ends_with_its_group_of_rows(blocks):
    _, batch = blocks("<table><thead><tr><th rowspan=2>a<th>b<tbody><tr><td rowspan=0>c<td>d<tr><td>e</table>")
    assert batch.rows == [["a", "b"], [Cell("c", rowspan=2), "d"], ["", "e"]]


def test_a_negative_span_merges_nothing(blocks):
    _, batch = blocks("<table><tr><th rowspan=-2 colspan=-2>a<th>b<tr><td>c<td>d</table>")
    assert batch.rows == [["a", "b"], ["c", "d"]]
