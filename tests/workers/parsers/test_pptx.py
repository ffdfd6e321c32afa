from pathlib import Path

import pytest

from pipes_core.model.blocks import Cell, Heading, Image, ListItem, Paragraph, Table, TableRows, TextBlock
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

SAVED = Path(__file__).parents[2] / "fixtures" / "pptx" / "features.pptx"
"""`RICH`, as a file."""


def p(text, properties=""):
    return f"<a:p>{properties}{text if '<' in text else f'<a:r><a:t>{text}</a:t></a:r>'}</a:p>"


def shape(content, placeholder=None, style=""):
    mark = "" if placeholder is None else f"<p:ph {placeholder}/>"
    body = f"<a:lstStyle>{style}</a:lstStyle>{content if '<a:p>' in content else p(content)}"
    return f"<p:sp><p:nvSpPr><p:cNvPr/><p:nvPr>{mark}</p:nvPr></p:nvSpPr><p:txBody>{body}</p:txBody></p:sp>"


def frame(content):
    return f"<p:graphicFrame><a:graphic><a:graphicData>{content}</a:graphicData></a:graphic></p:graphicFrame>"


def page(shapes, more=""):
    return part("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>{more}")


def parts(*slides, links=None, files=None, order=None):
    """`links` are the relationships of every slide."""
    numbers = range(1, len(slides) + 1)
    listed = "".join(f'<p:sldId r:id="s{number}"/>' for number in order or numbers)
    return {
        "_rels/.rels": relationships(main=("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": part("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>"),
        "ppt/_rels/presentation.xml.rels": relationships(
            **{f"s{number}": ("slide", f"slides/slide{number}.xml") for number in numbers},
            people=("commentAuthors", "commentAuthors.xml"),
        ),
        "ppt/commentAuthors.xml": part("p:cmAuthorLst", '<p:cmAuthor id="0" name="Ada"/>'),
        **{f"ppt/slides/slide{number}.xml": page(shapes) for number, shapes in enumerate(slides, 1)},
        **{f"ppt/slides/_rels/slide{number}.xml.rels": relationships(**links or {}) for number in numbers},
        **{f"ppt/{name}": content for name, content in (files or {}).items()},
    }


def pptx(*slides, **more):
    return packed(parts(*slides, **more))


def texts(document):
    return [(block.slide, block.text) for block in document.blocks if isinstance(block, TextBlock)]


SLIDE_NUMBER = shape('<a:fld type="slidenum"><a:t>1</a:t></a:fld>', 'type="sldNum"')
TEMPLATE = {
    "links": {"layout": ("slideLayout", "../layout.xml")},
    "files": {
        "layout.xml": page(shape("Click to add text", 'idx="2"', "<a:lvl1pPr><a:buNone/></a:lvl1pPr>")),
        "_rels/layout.xml.rels": relationships(master=("slideMaster", "master.xml")),
        "master.xml": page(
            shape("Click to edit", 'type="body"') + shape("Orchard Ltd"),
            "<p:txStyles><p:bodyStyle><a:lvl1pPr><a:buChar/></a:lvl1pPr><a:lvl2pPr><a:buChar/></a:lvl2pPr>"
            "</p:bodyStyle></p:txStyles>",
        ),
    },
}
RICH = parts(
    shape("Harvest", 'type="title"') + frame('<c:chart r:id="chart"/>'),
    links={
        "chart": ("chart", "../charts/chart1.xml"),
        "notes": ("notesSlide", "../notesSlides/notesSlide1.xml"),
        "comments": ("comments", "../comments/comment1.xml"),
    },
    files={
        "charts/chart1.xml": CHART,
        "notesSlides/notesSlide1.xml": page(shape("Speak up", 'type="body"') + SLIDE_NUMBER),
        "comments/comment1.xml": part("p:cmLst", '<p:cm authorId="0"><p:text>Why?</p:text></p:cm>'),
    },
)


def test_slides_come_in_the_order_of_the_show(parse):
    document = parse(pptx(shape("first file"), "", shape("third file"), order=[3, 2, 1]))
    assert (texts(document), document.metadata.page_count) == ([(1, "third file"), (3, "first file")], 3)


def test_the_title_leads_and_a_footer_has_its_role(parse):
    shapes = shape("Body") + shape(p("An early") + p("harvest"), 'type="ctrTitle"') + shape("Low", 'type="ftr"')
    assert parse(pptx(shapes + SLIDE_NUMBER)).blocks == [
        Heading("An early\nharvest", level=1, slide=1),
        Paragraph("Body", slide=1),
        Paragraph("Low", slide=1, role="footer"),
    ]


def test_bullets_are_inherited_from_the_layout_and_the_master(parse):
    nested = p("nested", '<a:pPr lvl="1"/>')
    body = shape(p("bullet") + nested + p("off", "<a:pPr><a:buNone/></a:pPr>"), 'idx="1"')
    blocks = parse(pptx(body + shape(p("plain") + nested, 'idx="2"') + shape("box"), **TEMPLATE)).blocks
    assert [block.depth if isinstance(block, ListItem) else None for block in blocks[:6]] == [0, 1, None, None, 1, None]


def test_numbers_follow_their_scheme_and_restart_after_other_text(parse):
    outer = p("x", '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr>')
    inner = p("x", '<a:pPr lvl="1"><a:buAutoNum type="romanLcParenBoth"/></a:pPr>')
    blocks = parse(pptx(shape(outer + inner * 2 + "<a:p/>" + outer + inner + p("x") + outer))).blocks
    assert [getattr(block, "marker", None) for block in blocks] == ["3.", "(i)", "(ii)", "4.", "(i)", None, "3."]


def test_a_master_gives_its_own_text_once_and_no_prompts(parse):
    assert texts(parse(pptx(shape("a"), shape("b"), **TEMPLATE))) == [(1, "a"), (1, "Orchard Ltd"), (2, "b")]


def test_notes_and_comments_follow_their_slide(parse):
    assert parse(SAVED).blocks[-2:] == [
        Paragraph("Speak up", slide=1, role="note"),
        Paragraph("Ada: Why?", slide=1, role="comment"),
    ]


def test_a_thread_gives_its_replies_after_the_comment(parse):
    reply = f"<p:replyLst><p:reply><p:txBody>{p('Frost')}</p:txBody></p:reply></p:replyLst>"
    thread = part("p:cmLst", f'<p:cm authorId="0">{reply}<p:txBody>{p("Why?")}</p:txBody></p:cm>')
    document = parse(pptx("", links={"c": ("comments", "../thread.xml")}, files={"thread.xml": thread}))
    assert texts(document) == [(1, "Ada: Why?"), (1, "Frost")]


def test_runs_keep_emphasis_links_symbols_and_equations(parse):
    runs = (
        '<a:r><a:rPr b="1"/><a:t>bold</a:t></a:r><a:br/>'
        '<a:r><a:rPr><a:hlinkClick r:id="out"/></a:rPr><a:t>plan</a:t></a:r>'
        '<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>\uf0e0</a:t></a:r>'
        "<a14:m><m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath></a14:m>"
    )
    document = parse(pptx(shape(runs), links={"out": ("hyperlink", "https://example.org/")}))
    assert document.markdown == "**bold**  \n[plan](https://example.org/)→x=1\n"


def test_groups_are_opened_and_only_one_alternative_is_read(parse):
    choice = f"<mc:Choice>{shape('new')}</mc:Choice><mc:Fallback>{shape('old')}</mc:Fallback>"
    shapes = (
        f"<p:grpSp><p:grpSp>{shape('inner')}</p:grpSp><mc:AlternateContent>{choice}</mc:AlternateContent></p:grpSp>"
    )
    assert texts(parse(pptx(shapes))) == [(1, "inner"), (1, "new")]


def test_shapes_groups_and_frames_give_their_alternative_text(parse):
    arrow = shape("Up").replace("<p:cNvPr/>", '<p:cNvPr descr="An arrow"/>')
    group = f'<p:grpSp><p:nvGrpSpPr><p:cNvPr descr="A plan"/></p:nvGrpSpPr>{arrow}</p:grpSp>'
    chart = '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr title="Sales rose"/></p:nvGraphicFramePr></p:graphicFrame>'
    assert [(type(block), block.text) for block in parse(pptx(group + chart)).blocks] == [
        (Image, "A plan"),
        (Image, "An arrow"),
        (Paragraph, "Up"),
        (Image, "Sales rose"),
    ]


def test_a_table_keeps_its_header_and_merged_cells(parse):
    def cell(text, about=""):
        return f"<a:tc {about}><a:txBody>{p(text)}</a:txBody></a:tc>"

    rows = [cell("wide", 'gridSpan="2"') + cell("", 'hMerge="1"'), cell("a") + cell("b")]
    table = '<a:tbl><a:tblPr firstRow="1"/>' + "".join(f"<a:tr>{row}</a:tr>" for row in rows) + "</a:tbl>"
    assert parse(pptx(frame(table))).blocks == [
        Table(1, slide=1),
        TableRows([[Cell("wide", colspan=2), ""], ["a", "b"]], slide=1),
    ]


def test_charts_of_both_generations_and_diagrams_give_their_text(parse):
    funnel = part(
        "cx:chartSpace",
        '<cx:data id="0"><cx:strDim><cx:lvl><cx:pt idx="0">Picked</cx:pt></cx:lvl></cx:strDim>'
        '<cx:numDim><cx:lvl><cx:pt idx="0">9</cx:pt></cx:lvl></cx:numDim></cx:data>'
        '<cx:series><cx:dataId val="0"/></cx:series>',
    )
    shapes = frame('<c:chart r:id="c"/>') + frame('<dgm:relIds r:dm="d"/>') + frame('<cx:chart r:id="x"/>')
    links = {"c": ("chart", "../c.xml"), "d": ("diagramData", "../d.xml"), "x": ("chartEx", "../x.xml")}
    document = parse(pptx(shapes, links=links, files={"c.xml": CHART, "d.xml": DIAGRAM, "x.xml": funnel}))
    assert document.text == f"{CHART_TEXT}\n{DIAGRAM_TEXT}\nPicked\t9\n"


def test_what_a_chart_was_made_from_is_embedded(parse):
    source = {"ppt/charts/_rels/chart1.xml.rels": relationships(data=("package", "../data.txt")), "ppt/data.txt": "All"}
    assert [child.text for child in parse(packed(RICH | source)).embedded] == ["All\n"]


def test_a_picture_on_two_slides_is_described_twice_and_embedded_once(parse):
    picture = '<p:pic><p:nvPicPr><p:cNvPr descr="A ladder"/></p:nvPicPr><a:blip r:embed="photo"/></p:pic>'
    document = parse(pptx(picture, picture, links={"photo": ("image", "../a.png")}, files={"a.png": PNG}))
    assert [block.slide for block in document.blocks if isinstance(block, Image)] == [1, 2]
    assert [child.content_type for child in document.embedded] == ["image/png"]


@pytest.mark.parametrize("changed", [strict, without_relationships])
def test_a_strict_package_and_one_without_relationships_hold_the_same_text(parse, changed):
    assert sorted(parse(packed(changed(RICH))).text.split()) == sorted(parse(SAVED).text.split())


def test_slides_without_their_list_go_by_the_numbers_in_their_names(parse):
    slides = {f"ppt/slides/slide{number}.xml": page(shape(f"s{number}")) for number in (10, 2, 1)}
    document = parse(packed(slides))
    assert (document.status.code, texts(document)) == ("partial", [(1, "s1"), (2, "s2"), (3, "s10")])


@pytest.mark.parametrize("damage", [None, "not XML"])
def test_a_lost_slide_is_reported_and_the_others_keep_their_numbers(parse, damage):
    damaged = parts(shape("a"), shape("b"), shape("c")) | {"ppt/slides/slide2.xml": damage}
    document = parse(packed({name: content for name, content in damaged.items() if content}))
    assert (document.status.code, texts(document)) == ("partial", [(1, "a"), (3, "c")])
