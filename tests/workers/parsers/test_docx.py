import random
import re
import zlib
from pathlib import Path

import pytest

from pipes_core.model.blocks import Cell, Code, Heading, Image, ListItem, Span, Table, TableRows, TextBlock
from pipes_workers.parsers.docx.units import LARGEST_TREE
from tests.workers.parsers.office_packages import (
    CHART,
    CHART_TEXT,
    DIAGRAM,
    DIAGRAM_TEXT,
    PNG,
    packed,
    part,
    relationships,
    strict,
    without_relationships,
)

SAVED = Path(__file__).parents[2] / "fixtures" / "docx" / "features.docx"
"""`RICH`, as a file."""


def parts(body, links=None, files=None, **related):
    """A keyword such as `header1` gives the content of a related part."""
    kinds = {name: name.rstrip("0123456789") for name in related}
    return {
        "_rels/.rels": relationships(main=("officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": relationships(
            **{name: (kind, f"{name}.xml") for name, kind in kinds.items()}, **links or {}
        ),
        "word/document.xml": part("w:document", f"<w:body>{body}</w:body>"),
        **{f"word/{name}.xml": part(f"w:{kinds[name]}", content) for name, content in related.items()},
        **{f"word/{name}": content for name, content in (files or {}).items()},
    }


def docx(*arguments, **related):
    return packed(parts(*arguments, **related))


def settings(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def run(text, **look):
    return f'<w:r><w:rPr>{settings(**look)}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(content, more="", **look):
    return f"<w:p><w:pPr>{settings(**look)}{more}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def item(text, number, depth=0, more="", **look):
    return p(text, f"<w:numPr>{settings(ilvl=depth, numId=number)}</w:numPr>{more}", **look)


def style(identifier, name, content="", base=""):
    return f'<w:style w:styleId="{identifier}">{settings(name=name, basedOn=base)}{content}</w:style>'


def level(depth, kind, text, **more):
    return f'<w:lvl w:ilvl="{depth}">{settings(start=1, numFmt=kind, lvlText=text, **more)}</w:lvl>'


def definition(number, *levels):
    return f'<w:abstractNum w:abstractNumId="{number}">{"".join(levels)}</w:abstractNum>' + instance(number, number)


def instance(number, of, overrides=""):
    return f'<w:num w:numId="{number}">{settings(abstractNumId=of)}{overrides}</w:num>'


def cell(content="", **look):
    return f"<w:tc><w:tcPr>{settings(**look)}</w:tcPr>{content if '<' in content else p(content)}</w:tc>"


def row(*cells, **look):
    return f"<w:tr><w:trPr>{settings(**look)}</w:trPr>{''.join(cells)}</w:tr>"


def table(*rows):
    return f"<w:tbl><w:tblPr/>{''.join(rows)}</w:tbl>"


def field(instruction, result=None, data=""):
    def mark(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    shown = "" if result is None else mark("separate") + result
    return f"{mark('begin', data)}<w:r><w:instrText>{instruction}</w:instrText></w:r>{shown}{mark('end')}"


def drawing(content, description=""):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f'<w:r><w:drawing><wp:inline><wp:docPr descr="{description}"/>{graphic}</wp:inline></w:drawing></w:r>'


def picture(identifier, description=""):
    return drawing(f'<pic:pic><pic:blipFill><a:blip r:embed="{identifier}"/></pic:blipFill></pic:pic>', description)


def text_box(content):
    inner = f"<w:txbxContent>{content}</w:txbxContent>"
    modern = drawing(f"<wps:wsp><wps:txbx>{inner}</wps:txbx></wps:wsp>")
    legacy = f"<w:r><w:pict><v:shape><v:textbox>{inner}</v:textbox></v:shape></w:pict></w:r>"
    return (
        f'<mc:AlternateContent><mc:Choice Requires="wps">{modern}</mc:Choice>'
        f"<mc:Fallback>{legacy}</mc:Fallback></mc:AlternateContent>"
    )


def texts(document):
    return [block.text for block in document.blocks if isinstance(block, TextBlock)]


def rows(document):
    return [list(row) for block in document.blocks if isinstance(block, TableRows) for row in block.rows]


def items(document):
    return [(block.depth, block.marker) for block in document.blocks if isinstance(block, ListItem)]


OUTLINE = definition(1, level(0, "decimal", "%1."), level(1, "lowerLetter", "%1.%2)"))
RICH = parts(
    p("Harvest", pStyle="Heading1")
    + item("Apples", 1)
    + p(run("See") + '<w:r><w:footnoteReference w:id="7"/></w:r>' + text_box(p("Boxed")))
    + f"<w:sdt><w:sdtContent>{table(row(cell('a'), cell(table(row(cell('b'))))))}</w:sdtContent></w:sdt>"
    + f"<w:del>{p('Gone')}</w:del>{run('Stray')}"
    + p(drawing('<c:chart r:id="chart"/>') + picture("photo")),
    {"chart": ("chart", "charts/chart1.xml"), "photo": ("image", "media/image1.png")},
    {"charts/chart1.xml": CHART, "media/image1.png": PNG},
    numbering=OUTLINE,
    header1=p("Top"),
    footnotes=f'<w:footnote w:id="7">{p("Below")}</w:footnote>',
)


def test_headings_come_from_style_names_ancestry_and_outline_levels(parse):
    styles = (
        style("berschrift2", "heading 2")
        + style("Mine", "Mine", base="berschrift2")
        + style("Deep", "Deep", f"<w:pPr>{settings(outlineLvl=7)}</w:pPr>")
        + style("Body", "Body", f"<w:pPr>{settings(outlineLvl=9)}</w:pPr>", base="Mine")
        + style("Loop", "Loop", base="Loop")
    )
    body = "".join(p("x", pStyle=name) for name in ("Title", "berschrift2", "Mine", "Deep", "Body", "Loop"))
    blocks = parse(docx(body + p("x", outlineLvl=2), styles=styles)).blocks
    assert [getattr(block, "level", None) for block in blocks] == [1, 2, 2, 6, None, None, 3]


def test_quotes_captions_and_listings_come_from_their_styles(parse):
    listing = "".join(p(line, pStyle="SourceCode") for line in ("if ripe:", "", "    pick()"))
    quote, code, caption = parse(docx(p("Said", pStyle="Quote") + listing + p("Figure", pStyle="Caption"))).blocks
    assert (type(quote).__name__, code, caption.role) == ("Quote", Code("if ripe:\n\n    pick()"), "caption")


def test_emphasis_comes_from_runs_and_character_styles(parse):
    styles = style("Strong", "Strong", "<w:rPr><w:b/></w:rPr>")
    runs = run("a", b=1) + run("b", rStyle="Strong", i=1) + run("c", rStyle="Strong", b=0, u="none")
    (block,) = parse(docx(p(runs + run("d", vertAlign="superscript")), styles=styles)).blocks
    assert block.spans == (Span(0, 2, "bold"), Span(1, 2, "italic"), Span(3, 4, "superscript"))


@pytest.mark.parametrize("padding", [0, LARGEST_TREE])
def test_markup_is_text_in_a_cdata_section(parse, padding):
    assert parse(docx(" " * padding + p(run('<![CDATA[<w:sz w:val="2"/>]]>')))).text == '<w:sz w:val="2"/>\n'


def test_a_run_in_a_symbol_font_gives_its_signs(parse):
    signs = '<w:r><w:rPr><w:rFonts w:hint="default" w:ascii="Symbol"/></w:rPr><w:t>\uf061\uf062</w:t></w:r>'
    assert parse(docx(p(signs))).text == "αβ\n"


def test_special_characters_are_text(parse):
    emoji = '<e:symEx xmlns:e="http://schemas.microsoft.com/office/word/2015/wordml/symex" e:char="1F34E"/>'
    signs = '<w:tab/><w:noBreakHyphen/><w:softHyphen/><w:br/><w:sym w:font="Symbol" w:char="F061"/>'
    ruby = f"<w:ruby><w:rt>{run('なし')}</w:rt><w:rubyBase>{run('梨')}</w:rubyBase></w:ruby>"
    body = p(f'{run("a")}<w:r>{signs}<w:sym w:char="D800"/>{emoji}{ruby}</w:r>')
    assert texts(parse(docx(body))) == ["a\t-\nα🍎梨(なし)"]


def test_lists_go_on_across_text_and_instances_until_one_restarts(parse):
    restart = f'<w:lvlOverride w:ilvl="0">{settings(startOverride=5)}</w:lvlOverride>'
    numbering = OUTLINE + instance(2, 1) + instance(3, 1, restart) + definition(4, level(0, "bullet", "o"))
    body = item("x", 1) + item("x", 1, 1) + p("x") + item("x", 2) + item("x", 3) * 2 + item("x", 4) + item("x", 0)
    assert items(parse(docx(body, numbering=numbering))) == [
        (0, "1."), (1, "1.a)"), (0, "2."), (0, "5."), (0, "6."), (0, None),
    ]  # fmt: skip


def test_a_heading_takes_its_number_from_the_level_that_names_its_style(parse):
    listed = f"<w:pPr><w:numPr>{settings(numId=1)}</w:numPr></w:pPr>"
    styles = style("H1", "heading 1", listed) + style("H2", "heading 2", listed)
    numbering = definition(1, level(0, "decimal", "%1", pStyle="H1"), level(1, "decimal", "%1.%2", pStyle="H2"))
    body = p("One", pStyle="H1") + p(run("Two", i=1), pStyle="H2")
    assert parse(docx(body, styles=styles, numbering=numbering)).blocks == [
        Heading("1 One", level=1),
        Heading("1.1 Two", (Span(4, 7, "italic"),), level=2),
    ]


def test_a_list_style_lends_its_levels(parse):
    numbering = definition(1, settings(numStyleLink="L")) + definition(
        2, settings(styleLink="L"), level(0, "upperRoman", "%1")
    )
    assert items(parse(docx(item("x", 1) + item("x", 2), numbering=numbering))) == [(0, "I"), (0, "II")]


def test_merged_cells_span_and_keep_their_columns(parse):
    body = table(
        row(cell("wide", gridSpan=2), cell("tall", vMerge="restart"), tblHeader=1),
        row(cell("b"), cell(vMerge="continue"), gridBefore=1),
        row(cell("old", hMerge="restart"), cell(hMerge="continue"), cell(vMerge="continue")),
    )
    document = parse(docx(body))
    assert document.blocks[0] == Table(header_rows=1)
    assert rows(document) == [
        [Cell("wide", colspan=2), "", Cell("tall", rowspan=3)],
        ["", "b", ""],
        [Cell("old", colspan=2), "", ""],
    ]


def test_a_cell_holds_its_paragraphs_lists_and_tables_as_lines(parse):
    inner = table(row(cell("x"), cell(p(run("y", b=1)))))
    document = parse(docx(table(row(cell(p("first") + item("listed", 1) + inner))), numbering=OUTLINE))
    assert rows(document) == [[Cell("first\n1. listed\nx\ty", (Span(18, 19, "bold"),))]]


def test_a_long_table_comes_in_batches_that_split_no_merged_cell(parse):
    pair = row(cell("a", vMerge="restart"), cell("b")) + row(cell(vMerge="continue"), cell("c"))
    document = parse(docx(table(row(cell("head")), pair * 1500)))
    assert len(document.blocks) > 2
    assert rows(document)[1:] == [[Cell("a", rowspan=2), "b"], ["", "c"]] * 1500


def test_links_come_from_relationships_and_fields(parse):
    body = (
        p(f'<w:hyperlink r:id="out" w:anchor="top">{run("one", u="single")}</w:hyperlink>')
        + p(field(r' HYPERLINK \o "tip" "https://example.org/b"', run("two")) + run(" after"))
        + p(f'<w:fldSimple w:instr="HYPERLINK https://example.org/c">{run("three")}</w:fldSimple>')
        + p(f'<w:hyperlink w:anchor="inside">{run("four")}</w:hyperlink>')
    )
    assert parse(docx(body, {"out": ("hyperlink", "https://example.org/a")})).markdown.split("\n\n") == [
        "[one](https://example.org/a#top)",
        "[two](https://example.org/b) after",
        "[three](https://example.org/c)",
        "four\n",
    ]


def test_fields_and_controls_give_what_they_show(parse):
    choices = f"<w:ddList>{settings(result=1)}{settings(listEntry='no')}{settings(listEntry='yes')}</w:ddList>"
    shown = [
        field("AUTHOR", run("Ada")),
        field("FORMCHECKBOX", data="<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"),
        field("FORMDROPDOWN", data=f"<w:ffData>{choices}</w:ffData>"),
        field("MACROBUTTON Nothing Sign here"),
        field(r'SYMBOL 97 \f "Symbol"'),
        field(r"EQ \o\ad(\s\up 9(とう),東)"),
        field('XE "index entry"'),
        f"<w:sdt><w:sdtPr>{settings(alias='Name')}</w:sdtPr><w:sdtContent>{run('Typed')}</w:sdtContent></w:sdt>",
    ]
    assert texts(parse(docx("".join(map(p, shown))))) == ["Ada", "☒", "yes", "Sign here", "\u03b1", "東(とう)", "Typed"]


def test_deleted_revisions_stay_out_with_their_numbers_rows_and_pictures(parse):
    deleted = f"<w:del><w:r><w:delText>old</w:delText></w:r>{picture('photo')}</w:del>"
    body = (
        item(deleted, 1, more="<w:rPr><w:del/></w:rPr>")
        + item(f"<w:moveFrom>{run('moved')}</w:moveFrom><w:ins>{run('new')}</w:ins>", 1)
        + table(row(cell("gone"), **{"del": ""}), row(cell("kept")))
    )
    document = parse(docx(body, {"photo": ("image", "media/a.png")}, {"media/a.png": PNG}, numbering=OUTLINE))
    assert (document.text.split(), document.embedded) == (["1.", "new", "kept"], [])


def test_margins_notes_and_comments_have_roles_and_a_repeated_header_comes_once(parse):
    references = '<w:r><w:footnoteReference w:id="9"/><w:endnoteReference w:id="9"/></w:r>'
    data = docx(
        p(run("Body") + references),
        header1=p("Top"),
        header2=p("Top"),
        footer1=p("Bottom"),
        footnotes=f'<w:footnote w:type="separator">{p("-")}</w:footnote><w:footnote w:id="9">{p("Foot")}</w:footnote>',
        endnotes=f'<w:endnote w:id="9">{p("End")}</w:endnote>',
        comments=f'<w:comment w:id="0" w:author="Ada">{p("Why?")}</w:comment>',
    )
    assert [(block.role, block.text) for block in parse(data).blocks] == [
        ("header", "Top"),
        (None, "Body[1][i]"),
        ("footnote", "[1] Foot"),
        ("footnote", "[i] End"),
        ("comment", "Ada: Why?"),
        ("footer", "Bottom"),
    ]


def test_text_boxes_come_once_on_the_side_of_their_anchor(parse):
    word_art = '<w:r><w:pict><v:shape><v:textpath string="Art"/></v:shape></w:pict></w:r>'
    body = p(text_box(p("Before")) + run("Text") + text_box(p("After")) + word_art)
    assert texts(parse(docx(body))) == ["Before", "Text", "After", "Art"]


def test_an_equation_is_linear_text(parse):
    def m(name, *content):
        return f"<m:{name}>{''.join(c if '<' in c else f'<m:r><m:t>{c}</m:t></m:r>' for c in content)}</m:{name}>"

    root = m("rad", m("deg"), m("e", m("sSup", m("e", "b"), m("sup", "2")), "-4ac"))
    total = m("nary", '<m:naryPr><m:chr m:val="∑"/></m:naryPr>', m("sub", "i=0"), m("e", m("d", m("e", "i"))))
    body = p(m("oMath", "x=", m("f", m("num", "-b±", root), m("den", "2a")))) + m("oMathPara", m("oMath", total))
    assert texts(parse(docx(body))) == ["x=(-b±√(b^2-4ac))/(2a)", "∑_(i=0) (i)"]


def test_a_picture_is_embedded_once_and_described_unless_by_a_file_name(parse):
    body = p(picture("photo", "A ladder")) + p(picture("photo", r"C:\ladder.PNG"))
    document = parse(docx(body, {"photo": ("image", "media/a.png")}, {"media/a.png": PNG}))
    assert [block for block in document.blocks if isinstance(block, Image)] == [Image("A ladder")]
    assert [(child.origin.name, child.content_type) for child in document.embedded] == [("a.png", "image/png")]


def test_charts_and_diagrams_give_their_text(parse):
    body = p(drawing('<c:chart r:id="c"/>') + drawing('<dgm:relIds r:dm="d"/>'))
    links = {"c": ("chart", "chart.xml"), "d": ("diagramData", "/word/data.xml")}
    assert parse(docx(body, links, {"chart.xml": CHART, "data.xml": DIAGRAM})).text == f"{CHART_TEXT}\n{DIAGRAM_TEXT}"


def test_chunks_and_objects_are_embedded_in_place(parse):
    body = '<w:altChunk r:id="chunk"/>' + p(run("Between") + '<w:r><w:object><o:OLEObject r:id="o"/></w:object></w:r>')
    links = {"chunk": ("aFChunk", "chunk.txt"), "o": ("package", "embeddings/my%20notes.docx")}
    files = {"chunk.txt": "Imported", "embeddings/my notes.docx": docx(p("Inner"))}
    assert parse(docx(body + p("Last"), links, files)).text.split("\n\n") == [
        "Imported", "Between", "my notes.docx", "Inner", "Last\n",
    ]  # fmt: skip


def test_building_blocks_are_read_but_not_the_prompts_of_controls(parse):
    entries = "".join(
        f"<w:docPart><w:docPartPr><w:category>{settings(gallery=gallery)}</w:category></w:docPartPr>"
        f"<w:docPartBody>{p(text)}</w:docPartBody></w:docPart>"
        for gallery, text in (("placeholder", "Type here"), ("autoTxt", "Kind regards"))
    )
    assert texts(parse(docx("", glossaryDocument=entries))) == ["Kind regards"]


def test_properties_are_typed_and_a_bad_one_costs_only_itself(parse):
    properties = {
        "docProps/core.xml": "<c><title>Harvest</title><creator>Ada</creator><created>soon</created></c>",
        "docProps/app.xml": "<a><Pages>3</Pages><Words>many</Words></a>",
        "docProps/custom.xml": '<c><p name="n"><i4>7</i4></p><p name="ok"><bool>true</bool></p></c>',
    }
    document = parse(packed(parts(p("x")) | properties))
    metadata = document.metadata
    assert (metadata.title, metadata.authors, metadata.page_count) == ("Harvest", ("Ada",), 3)
    expected = {"raw:created": ["soon"], "office:words": ["many"], "custom:n": [7], "custom:ok": [True]}
    assert document.extra.items() >= expected.items()


@pytest.mark.parametrize("changed", [strict, without_relationships])
def test_a_strict_package_and_one_without_relationships_read_the_same(parse, changed):
    expected, document = parse(SAVED), parse(packed(changed(RICH)))
    assert expected.text.startswith("Top\n\nHarvest\n\n1. Apples\n\nSee[1]\n\nBoxed\n\na\tb\n\nStray\n\nCrates")
    assert sorted(map(repr, document.blocks)) == sorted(map(repr, expected.blocks))
    assert (document.status.code, len(document.embedded)) == ("success", 1)


@pytest.mark.parametrize("changed", [dict, strict])
def test_a_streamed_document_reads_as_a_small_one_does(parse, changed):
    padded = RICH["word/document.xml"].replace("<w:body>", "<w:body>" + " " * LARGEST_TREE)
    assert parse(packed(changed(RICH | {"word/document.xml": padded}))).blocks == parse(SAVED).blocks


@pytest.mark.parametrize("padding", [0, 4 * LARGEST_TREE])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_cut_file_yields_every_paragraph_that_its_bytes_hold(parse, share, padding):
    numbers = random.Random(1)
    lines = [f"line {numbers.getrandbits(256):x}." for _ in range(1500)]
    body = " " * padding + "".join(map(p, lines[:700])) + table(*(row(cell(line)) for line in lines[700:]))
    whole = packed({"word/document.xml": parts(body)["word/document.xml"]})
    data = whole[: int(len(whole) * share)]
    surviving = zlib.decompressobj(-15).decompress(data[30 + len("word/document.xml") :]).decode()
    held = re.findall(r"line \w+\.", surviving)
    document = parse(data)
    assert held
    assert re.findall(r"line \w+\.", document.text) == held
    assert (document.status.code, document.status.reason) == ("partial", "truncated")


@pytest.mark.parametrize("lost", ["word/header1.xml", "word/charts/chart1.xml", "word/media/image1.png"])
def test_a_missing_part_is_reported_and_the_rest_is_read(parse, lost):
    document = parse(packed({name: content for name, content in RICH.items() if name != lost}))
    assert (document.status.code, document.status.message) == ("partial", f"the part {lost} is missing")
    assert "[1] Below" in document.text


def test_broken_definitions_cost_no_text(parse):
    document = parse(packed(RICH | {"word/numbering.xml": "\0"}))
    assert (document.status.code, items(document)) == ("partial", [(0, None)])


def test_deep_nesting_and_absurd_numbers_cost_no_text(parse):
    nested = p("core")
    for _ in range(300):
        nested = table(row(cell(nested)))
    body = nested + table(row(cell("wide", gridSpan=10**15))) + item("deep", 1, 10**9) + p("odd", outlineLvl=-4)
    document = parse(docx(body, numbering=OUTLINE))
    assert (document.status.code, document.text.split()) == ("success", ["core", "wide", "deep", "odd"])


def test_a_note_with_a_mark_of_its_own_takes_no_number(parse):
    starred = '<w:r><w:footnoteReference w:customMarkFollows="1" w:id="1"/><w:t>*</w:t></w:r>'
    body = p(run("Ada") + starred + run(" wrote") + '<w:r><w:footnoteReference w:id="2"/></w:r>')
    notes = f'<w:footnote w:id="1">{p("* Guest")}</w:footnote><w:footnote w:id="2">{p("Twice")}</w:footnote>'
    assert texts(parse(docx(body, footnotes=notes))) == ["Ada* wrote[1]", "* Guest", "[1] Twice"]


def test_a_cell_that_is_merged_away_takes_no_number(parse):
    number = item("", 1)
    body = table(row(cell(number, vMerge="restart")), row(cell(number, vMerge="continue")), row(cell(number)))
    _, batch = parse(docx(body, numbering=definition(1, level(0, "decimal", "%1.")))).blocks
    assert list(map(list, batch.rows)) == [[Cell("1.", rowspan=2)], [""], ["2."]]
