import re
from contextlib import closing

import pytest

from pipes_core.parsing import Context
from pipes_workers.parsers.sheets import strings as shared_strings
from tests.workers.parsers.sheets.workbooks import MAIN, RELATIONSHIPS, paragraphs_of, relationships, rows_of, workbook

NAMESPACES = f'xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}"'
SHEET, SHEET_RELATIONSHIPS = "xl/worksheets/sheet1.xml", "xl/worksheets/_rels/sheet1.xml.rels"
STYLES = f"""<styleSheet {NAMESPACES}><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>
    <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="4"/></cellXfs></styleSheet>"""
EVERY_KIND = (
    '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="2"><v>1200.5</v></c><c r="C1" s="1"><v>45000</v></c>'
    '<c r="D1" t="b"><v>1</v></c><c r="E1" t="e"><f>1/0</f><v>#DIV/0!</v></c><c r="F1" s="2"/></row>'
    '<row r="2"><c r="A2" t="inlineStr"><is><t xml:space="preserve">a &lt; b </t></is></c>'
    '<c r="B2" t="str"><f t="shared" si="0"/><v>R&amp;D</v></c><c r="C2" s="1" t="d"><v>2024-02-29T00:00:00</v></c>'
    '<c r="D2"><f>NOW()</f></c><c r="E2"><v>4.4000000000000004</v></c></row>'
)


def xlsx(rows, after="", strings="<si><t>Pears</t></si>", properties="", more=None, rewrite=lambda markup: markup):
    book = f'<workbook {NAMESPACES}>{properties}<sheets><sheet name="Crates" r:id="rId1"/></sheets></workbook>'
    sheet = f"<worksheet {NAMESPACES}><sheetData>{rows}</sheetData>{after}</worksheet>"
    return workbook("xml", *map(rewrite, (book, sheet, STYLES, f"<sst {NAMESPACES}>{strings}</sst>")), more)


def numbered_rows(count):
    return "".join(
        f'<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="B{n}" t="s"><v>0</v></c></row>' for n in range(1, count + 1)
    )


SPELLINGS = {
    "usual": lambda markup: markup,
    "indented": lambda markup: markup.replace("><", ">\r\n  <"),
    "prefixed": lambda markup: re.sub("(</?)", r"\1x:", markup).replace("xmlns=", "xmlns:x="),
    "without references": lambda markup: re.sub(r' r="\w+"', "", markup),
    "single quotes": lambda markup: markup.replace('"', "'"),
    "CDATA and comments": lambda markup: markup.replace("R&amp;D", "<![CDATA[R&D]]>").replace("<v>", "<!--<c>--><v>"),
    "UTF-16": lambda markup: markup.encode("utf-16"),
    "strict": lambda markup: re.sub(r"schemas.openxmlformats.org/(\w+)/2006", r"purl.oclc.org/ooxml/\1", markup),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_kind_of_cell_reads_the_same_however_the_xml_is_written(parse, spelling):
    document = parse(xlsx(EVERY_KIND, rewrite=SPELLINGS[spelling]))
    assert rows_of(document) == [
        ["Pears", "1,200.50", "2023-03-15", "TRUE", "#DIV/0!"],
        ["a < b", "R&D", "2024-02-29", "", "4.4"],
    ]
    assert (document.status.code, document.blocks[0].text) == ("success", "Crates")


def test_a_workbook_may_count_its_days_from_1904(parse):
    document = parse(xlsx('<row><c s="1"><v>1</v></c></row>', properties='<workbookPr date1904="1"/>'))
    assert rows_of(document) == [["1904-01-02"]]


def test_shared_strings_join_runs_resolve_escapes_and_leave_out_phonetic_guides(parse):
    strings = (
        "<si/><si><r><rPr><b/></rPr><t>Reine</t></r><r><t>-claude</t></r></si>"
        '<si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si>'
        "<si><t>a_x000D_&#10;b _x005F_x0041_ _xD83C__xDF50_ &#38;lt;</t></si>"
    )
    cells = "".join(f'<c t="s"><v>{index}</v></c>' for index in range(4))
    assert rows_of(parse(xlsx(f"<row>{cells}</row>", strings=strings))) == [
        ["Reine-claude", "東京", "a\nb _x0041_ 🍐 &lt;"]
    ]


def test_an_inline_string_outranks_a_value_beside_it(parse):
    rows = '<row r="1"><c r="A1" t="inlineStr"><v>0</v><is><t>Quince</t></is></c></row>'
    assert rows_of(parse(xlsx(rows))) == [["Quince"]]


def test_plain_and_rich_shared_strings_keep_their_order(parse):
    strings = "<si><t>a</t></si><si><r><t>b</t></r></si><si  /><si><t>c</t></si><si>\n<t>d</t></si >"
    cells = "".join(f'<c t="s"><v>{index}</v></c>' for index in range(5))
    assert rows_of(parse(xlsx(f"<row>{cells}</row>", strings=strings))) == [["a", "b", "", "c", "d"]]


def test_cdata_may_hold_what_looks_like_a_tag(parse):
    rows = '<row><c t="s"><v>0</v></c><c t="str"><v><![CDATA[<row>]]></v></c></row>'
    assert rows_of(parse(xlsx(rows, strings="<si><t><![CDATA[<size>]]></t></si>"))) == [["<size>", "<row>"]]


def test_rows_outside_the_sheets_data_are_reported(parse):
    document = parse(xlsx(numbered_rows(1), rewrite=lambda markup: markup.replace("<sheetData>", "<sheetDada>")))
    assert document.status.reason == "corrupt"


def test_strings_past_the_memory_budget_come_back_from_a_file(monkeypatch):
    monkeypatch.setattr(shared_strings, "MEMORY_BUDGET", 1)
    with closing(shared_strings.SharedStrings(Context())) as strings:
        for batch in (["held"], ["Груши", ""], ["last"]):
            strings.extend(batch)
        assert strings.held == ["held"]
        assert [strings.get(index) for index in range(4)] == ["held", "Груши", "", "last"]


def test_a_missing_shared_string_is_reported(parse):
    document = parse(xlsx('<row r="1"><c r="A1" t="s"><v>9</v></c><c r="B1"><v>2</v></c></row>'))
    assert (rows_of(document), document.status.reason) == ([["2"]], "corrupt")


def test_cells_in_opposite_corners_give_two_cells(parse):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    assert rows_of(parse(xlsx(rows))) == [["1", ""], ["", "2"]]


def test_a_sheet_too_large_to_hold_keeps_all_rows_and_its_links(parse):
    padded = numbered_rows(12_000).replace("<c ", f"{' ' * 400}<c ")
    after = '<hyperlinks><hyperlink ref="B1" r:id="rId1" location="top"/></hyperlinks>'
    document = parse(
        xlsx(padded, after, more={SHEET_RELATIONSHIPS: relationships(("hyperlink", "https://example.org/"))})
    )
    assert rows_of(document) == [[str(number), "Pears"] for number in range(1, 12_001)]
    assert "[Pears](https://example.org/#top)" in document.markdown


def test_a_cut_file_keeps_the_rows_before_the_cut(parse):
    whole = xlsx(numbered_rows(5000))
    document = parse(whole[: len(whole) // 2])
    rows = rows_of(document)[:-1]
    assert len(rows) > 2000
    assert rows == [[str(number), "Pears"] for number in range(1, len(rows) + 1)]
    assert (document.status.code, document.status.reason) == ("partial", "truncated")


def test_a_number_that_is_cut_is_left_out(parse):
    sheet = f"<worksheet {NAMESPACES}><sheetData><row><c><v>1</v></c><c><v>234"
    document = parse(xlsx("", more={SHEET: sheet}))
    assert (rows_of(document), document.status.reason) == ([["1"]], "truncated")


@pytest.mark.parametrize(("lost", "code"), [("xl/workbook.xml", "partial"), ("xl/_rels/workbook.xml.rels", "success")])
def test_sheets_are_found_by_name_where_their_list_is_lost(parse, lost, code):
    document = parse(xlsx(numbered_rows(1), more={lost: None}))
    assert (rows_of(document), document.status.code) == ([["1", "Pears"]], code)


def test_a_missing_sheet_is_reported(parse):
    document = parse(xlsx("", more={SHEET: None}))
    assert (document.text.strip(), document.status.reason) == ("Crates", "corrupt")


def test_headers_lose_their_codes_and_are_given_once(parse):
    coded = '&amp;L&amp;"Arial,Bold"&amp;12&amp;KFF0000R&amp;&amp;D&amp;C- &amp;P -&amp;R&amp;A'
    after = f"<headerFooter><oddHeader>{coded}</oddHeader><evenHeader>{coded}</evenHeader></headerFooter>"
    assert paragraphs_of(parse(xlsx("", after))) == [("header", "R&D\nCrates")]


def test_a_threaded_comment_replaces_its_copy_for_older_programs(parse):
    notes = """<comments><authors><author>tc={1}</author><author>Bo</author></authors><commentList>
        <comment ref="A1" authorId="0"><text><t>[Threaded comment]</t></text></comment>
        <comment ref="B1" authorId="1"><text><r><t>Bo:</t></r><r><t> ripe</t></r></text></comment>
        </commentList></comments>"""
    more = {
        "xl/_rels/workbook.xml.rels": relationships(("worksheet", "worksheets/sheet1.xml"), ("person", "people.xml")),
        SHEET_RELATIONSHIPS: relationships(("comments", "../notes.xml"), ("threadedComment", "../threads.xml")),
        "xl/people.xml": '<personList><person id="p" displayName="Ines"/></personList>',
        "xl/threads.xml": '<t><threadedComment ref="A1" personId="p"><text>Why?</text></threadedComment></t>',
        "xl/notes.xml": notes,
    }
    assert paragraphs_of(parse(xlsx("", more=more))) == [("comment", "Ines: Why? (A1)"), ("comment", "Bo: ripe (B1)")]


def test_an_object_in_a_sheet_is_embedded(parse):
    more = {SHEET_RELATIONSHIPS: relationships(("package", "../embeddings/a.txt")), "xl/embeddings/a.txt": "Inside"}
    assert [child.text.strip() for child in parse(xlsx("", more=more)).embedded] == ["Inside"]


def test_a_part_that_is_declared_but_never_written_is_a_loss_only_if_it_is_used(parse):
    declared = relationships(("drawing", "../drawings/drawing1.xml"), ("vmlDrawing", "../drawings/vmlDrawing1.vml"))
    more = {SHEET_RELATIONSHIPS: declared, "xl/sharedStrings.xml": None}
    number = "<row><c><v>7</v></c></row>"
    assert parse(xlsx(number, more=more)).status.code == "success"
    assert parse(xlsx(number, after='<drawing r:id="rId1"/>', more=more)).status.reason == "corrupt"
    assert parse(xlsx(numbered_rows(1), more=more)).status.reason == "corrupt"
