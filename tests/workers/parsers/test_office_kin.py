"""Word's single XML files, Visio drawings and XPS documents, which are read with the code for Office packages."""

from pathlib import Path

import pytest

from tests.workers.parsers.office_packages import packed, part, relationships, without_relationships

FIXTURES = Path(__file__).parents[2] / "fixtures"


def glyphs(text, x, y):
    advances = ";".join([",50"] * len(text))
    return f'<Glyphs UnicodeString="{text}" OriginX="{x}" OriginY="{y}" FontRenderingEmSize="10" Indices="{advances}"/>'


def test_a_word_2003_file_has_its_lists_links_notes_and_pictures(parse):
    document = parse(FIXTURES / "docx" / "word-2003.xml")
    assert document.text.split("\n\n") == ["Top", "IV. Plan[1]", "[1] Below", "Ada: Why?\n"]
    assert "[Plan](https://example.org/)" in document.markdown
    assert (document.metadata.title, [child.content_type for child in document.embedded]) == ("Harvest", ["image/png"])


def test_a_flat_package_reads_as_a_docx(parse):
    document = parse(FIXTURES / "docx" / "flat-package.xml")
    assert (document.text, [child.content_type for child in document.embedded]) == ("Flat\n", ["image/png"])


@pytest.mark.parametrize(("changed", "texts"), [(dict, ["Press", "Pick"]), (without_relationships, ["Pick", "Press"])])
def test_a_drawing_gives_its_pages_as_listed_or_else_as_named(parse, changed, texts):
    parts = {
        "_rels/.rels": relationships(main=("document", "visio/document.xml")),
        "visio/document.xml": "<VisioDocument/>",
        "visio/_rels/document.xml.rels": relationships(pages=("pages", "pages/pages.xml")),
        "visio/pages/pages.xml": part("Pages", '<Page><Rel r:id="b"/></Page><Page><Rel r:id="a"/></Page>'),
        "visio/pages/_rels/pages.xml.rels": relationships(a=("page", "page1.xml"), b=("page", "page2.xml")),
        "visio/pages/page1.xml": "<PageContents><Shape><Text><cp/>Pi<cp/>ck</Text></Shape></PageContents>",
        "visio/pages/page2.xml": "<PageContents><Shape><Shape><Text>Press</Text></Shape></Shape></PageContents>",
    }
    assert [(block.page, block.text) for block in parse(packed(changed(parts))).blocks] == list(enumerate(texts, 1))


def in_pieces(parts):
    """The pieces of different parts take turns, and their numbers do not sort as text."""
    return {
        f"{name}/[{number}]{'.last' * (number == 11)}.piece": text[
            number * 5 : None if number == 11 else number * 5 + 5
        ]
        for number in range(12)
        for name, text in parts.items()
    }


@pytest.mark.parametrize("changed", [dict, without_relationships, in_pieces])
def test_xps_glyphs_are_joined_by_where_they_stand(parse, changed):
    moved = f'<Canvas RenderTransform="1,0,0,1,0,100">{glyphs("{}{Later}", 0, 22)}</Canvas>'
    page = glyphs("Har", 0, 10) + glyphs("vest", 15, 10) + glyphs("came", 40, 10) + glyphs("early", 0, 22) + moved
    parts = {
        "_rels/.rels": relationships(main=("fixedrepresentation", "FixedDocSeq.fdseq")),
        "FixedDocSeq.fdseq": '<Sequence><DocumentReference Source="/Documents/1/FixedDoc.fdoc"/></Sequence>',
        "Documents/1/FixedDoc.fdoc": '<FixedDocument><PageContent Source="Pages/1.fpage"/></FixedDocument>',
        "Documents/1/Pages/1.fpage": f"<FixedPage>{page}</FixedPage>",
    }
    blocks = parse(packed(changed(parts))).blocks
    assert [(block.page, block.text) for block in blocks] == [(1, "Harvest came early"), (1, "{Later}")]


@pytest.mark.parametrize(("name", "word"), [("vsdx/two-pages.vsdx", "Press"), ("xps/glyphs.xps", "Harvest")])
def test_a_saved_file_is_read_whole(parse, name, word):
    document = parse(FIXTURES / name)
    assert (document.status.code, document.text.split()[0]) == ("success", word)
