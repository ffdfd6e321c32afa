import base64
import hashlib
import io
import zipfile
import zlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from lxml import etree

from docpipes import Supervisor
from pipes_core.model.blocks import Cell, Code, Heading, Image, ListItem, Table, TableRows, TextBlock

FIXTURES = Path(__file__).parents[2] / "fixtures" / "odf"
ODF = "application/vnd.oasis.opendocument"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name or prefix}:1.0"'
    for prefix, name in {
        **dict.fromkeys(["office", "text", "table", "style", "meta", "presentation", "chart", "manifest", "form"]),
        "draw": "drawing",
        "fo": "xsl-fo-compatible",
        "svg": "svg-compatible",
    }.items()
)
NAMESPACES += ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"'
GIF = b"GIF89a\x03\x00\x02\x00\x00\x00\x00;"
NUMBERS = """<text:list-style style:name="N">
<text:list-level-style-number text:level="1" style:num-format="I" style:num-suffix="."/>
<text:list-level-style-number text:level="2" style:num-format="a" style:num-suffix=")" text:display-levels="2"/>
</text:list-style>"""


def xml(root, inner):
    return f'<?xml version="1.0"?><office:{root} {NAMESPACES}>{inner}</office:{root}>'


def content(kind, body, automatic=""):
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return xml("document-content", f"<office:automatic-styles>{automatic}</office:automatic-styles>{body}")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return data.getvalue()


def odf(body, kind="text", automatic="", styles="", masters="", files=()):
    sheet = f"<office:styles>{styles}</office:styles><office:master-styles>{masters}</office:master-styles>"
    mimetype = f"{ODF}.{kind.replace('drawing', 'graphics')}"
    parts = {"content.xml": content(kind, body, automatic), "styles.xml": xml("document-styles", sheet)}
    return zipped({"mimetype": mimetype, **parts, **dict(files)})


def p(text, style=""):
    return f'<text:p text:style-name="{style}">{text}</text:p>'


def items(*entries, attributes=""):
    inner = "".join(f"<text:list-item>{entry}</text:list-item>" for entry in entries)
    return f"<text:list {attributes}>{inner}</text:list>"


def cell(inner="", attributes=""):
    return f"<table:table-cell {attributes}>{inner}</table:table-cell>"


def row(*cells, repeated=1):
    return f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(cells)}</table:table-row>'


def table(*rows, name="Sheet"):
    return f'<table:table table:name="{name}" table:style-name="ta">{"".join(rows)}</table:table>'


def box(inner, attributes=""):
    return f"<draw:frame {attributes}><draw:text-box>{inner}</draw:text-box></draw:frame>"


def texts(document):
    return [(block.role, block.text) for block in document.blocks if isinstance(block, TextBlock)]


def rows(document):
    return [list(cells) for block in document.blocks if isinstance(block, TableRows) for cells in block.rows]


def test_lists_show_their_numbers_and_can_be_taken_up_again(parse):
    first = items(p("one") + items(p("inner")), p("two"), attributes='text:style-name="N" xml:id="first"')
    fresh = items(p("anew"), attributes='text:style-name="N"')
    resumed = items(p("three"), attributes='text:style-name="N" text:continue-list="first"')
    restarted = resumed.replace("<text:list-item>", '<text:list-item text:start-value="9">')
    blocks = parse(odf(first + fresh + resumed + restarted + items(p("dot")), automatic=NUMBERS)).blocks
    assert all(isinstance(block, ListItem) for block in blocks)
    assert [(block.depth, block.marker) for block in blocks] == [
        (0, "I."), (1, "I.a)"), (0, "II."), (0, "I."), (0, "III."), (0, "IX."), (0, None),
    ]  # fmt: skip


def test_headings_come_from_outline_levels_and_styles_and_carry_their_numbers(parse):
    styles = """<style:style style:family="paragraph" style:name="Mine" style:parent-style-name="Heading_20_3"/>
    <text:outline-style><text:outline-level-style text:level="1" style:num-format="1" style:num-suffix="."/>
    <text:outline-level-style text:level="9" style:num-format=""/></text:outline-style>"""
    body = '<text:h text:outline-level="1">A</text:h>' * 2 + '<text:h text:outline-level="9">B</text:h>'
    blocks = parse(odf(body + p("C", "Mine"), styles=styles)).blocks
    assert [(block.level, block.text) for block in blocks] == [(1, "1. A"), (1, "2. A"), (6, "B"), (3, "C")]


def test_emphasis_links_fields_and_white_space(parse):
    automatic = "".join(
        f'<style:style style:family="text" style:name="{name}"><style:text-properties {look}/></style:style>'
        for name, look in {"B": 'fo:font-weight="700"', "N": 'fo:font-weight="normal"'}.items()
    )
    line = """<text:span text:style-name="B">bold<text:span text:style-name="N"> plain</text:span></text:span>
       <text:a xlink:href="https://example.org/">link</text:a><text:s text:c="2"/><text:date>May</text:date>"""
    (block,) = parse(odf(p(line), automatic=automatic)).blocks
    assert block.text == "bold plain link  May"
    assert [(block.text[span.start : span.end], span.kind, span.target) for span in block.spans] == [
        ("bold", "bold", None),
        ("link", "link", "https://example.org/"),
    ]


def test_preformatted_lines_are_one_listing(parse):
    body = p("if ripe:", "Preformatted_20_Text") + p('<text:s text:c="4"/>pick()', "Preformatted_20_Text")
    assert list(parse(odf(body)).blocks) == [Code("if ripe:\n    pick()")]


def test_notes_comments_and_text_boxes_follow_their_paragraph_and_deletions_stay_out(parse):
    deleted = f"<text:tracked-changes><text:deletion>{p('gone')}</text:deletion></text:tracked-changes>"
    note = (
        f"<text:note><text:note-citation>1</text:note-citation><text:note-body>{p('Low')}</text:note-body></text:note>"
    )
    comment = f"<office:annotation><dc:creator>Ada</dc:creator><dc:date>2020</dc:date>{p('Why?')}</office:annotation>"
    document = parse(odf(deleted + p(f"Yield{note} fell{comment}{box(p('Aside'))}.")))
    assert texts(document) == [
        (None, "Yield[1] fell."), ("footnote", "[1] Low"), ("comment", "Ada: Why?"), (None, "Aside"),
    ]  # fmt: skip


def test_each_header_and_footer_is_given_once(parse):
    masters = f"""<style:master-page style:name="Standard"><style:header>{p("Top")}</style:header>
    <style:header-left>{p("Top")}</style:header-left><style:footer-left style:display="false">{p("Off")}
    </style:footer-left><style:footer>{p("End <text:page-number>7</text:page-number>")}</style:footer>
    </style:master-page>"""
    assert texts(parse(odf(p("Body"), masters=masters))) == [("header", "Top"), (None, "Body"), ("footer", "End")]


def test_a_table_keeps_merged_cells_in_place_and_nested_content_as_lines(parse):
    covered = "<table:covered-table-cell/>"
    header = row(cell(p("Both"), 'table:number-columns-spanned="2"'), covered)
    nested = items(p("x")) + table(row(cell(p("a")), cell(p("b"))))
    tall = row(cell(p("Tall"), 'table:number-rows-spanned="2"'), cell(nested)) + row(covered, cell())
    body = table(f"<table:table-header-rows>{header}</table:table-header-rows>", tall, row(cell(), cell(p("End"))))
    document = parse(odf(body))
    assert document.blocks[0] == Table(header_rows=1)
    assert rows(document) == [[Cell("Both", colspan=2)], [Cell("Tall", rowspan=2), "- x\na\tb"], [], ["", "End"]]


def test_a_picture_is_embedded_once_with_its_alternative_text(parse):
    frame = '<draw:frame><draw:image xlink:href="Pictures/a.gif"/><svg:desc>A pear</svg:desc></draw:frame>'
    linked = '<draw:frame><draw:image xlink:href="https://example.org/b.png"/></draw:frame>'
    names = ["Pictures/a.gif", "Pictures/bullet.gif", "Thumbnails/thumbnail.png"]
    document = parse(odf(p(frame + frame + linked), files=dict.fromkeys(names, GIF)))
    assert [child.origin.name for child in document.embedded] == ["a.gif", "bullet.gif"]
    assert [(block.text, block.target) for block in document.blocks if isinstance(block, Image)] == [
        ("A pear", None), ("A pear", None), ("", "https://example.org/b.png"),
    ]  # fmt: skip
    assert parse(odf(p(frame))).status.reason == "corrupt"


@pytest.fixture(scope="module")
def parse_flat():
    parsers = {f"{ODF}.flat.{kind}": "pipes_workers.parsers.odf:parse" for kind in ("text", "spreadsheet")}
    with Supervisor(workers=1, parsers=parsers) as supervisor:
        yield supervisor.parse


def with_objects_in_folders(flat):
    root, files = etree.fromstring(flat), {}
    for number, holder in enumerate(root.findall(".//{*}object")):
        files[f"Object {number}/content.xml"] = etree.tostring(holder[0])
        holder.clear(keep_tail=True)
        holder.set("{http://www.w3.org/1999/xlink}href", f"./Object%20{number}")
    return zipped({"mimetype": f"{ODF}.text", "content.xml": etree.tostring(root), **files})


@pytest.mark.parametrize("save", [bytes, with_objects_in_folders])
def test_formulas_and_charts_are_text_and_other_objects_are_children(parse_flat, save):
    document = parse_flat(save((FIXTURES / "objects.fodt").read_bytes()))
    assert document.status.code == "success"
    assert [text for _, text in texts(document)] == ["The area is A=(a+b)/2h^2 in all.", "Crates picked"]
    assert rows(document) == [["", "Crates"], ["North", "120"], ["River", "85"]]
    (child,) = document.embedded
    assert "spreadsheet" in child.content_type
    assert "Inner cell" in child.text


def test_metadata_is_typed_and_a_bad_date_costs_only_itself(parse):
    meta = """<office:meta><dc:title>Plan</dc:title><meta:initial-creator>Ada</meta:initial-creator>
    <dc:creator>Bo</dc:creator><meta:creation-date>2024-05-01T10:00:00.123456789</meta:creation-date>
    <dc:date>soon</dc:date><meta:user-defined meta:name="Paid" meta:value-type="boolean">true</meta:user-defined>
    <meta:document-statistic meta:page-count="3"/></office:meta>"""
    document = parse(odf(p("x"), files={"meta.xml": xml("document-meta", meta)}))
    found = document.metadata
    assert (found.title, found.authors, found.created, found.page_count) == ("Plan", ("Ada",), "2024-05-01T10:00:00", 3)
    assert (document.extra["custom:Paid"], document.extra["raw:modified"]) == ([True], ["soon"])
    assert document.status.code == "success"


def test_a_sheet_expands_what_repeats_and_skips_what_is_empty(parse):
    far = row(cell("", 'table:number-columns-repeated="16000"'), repeated=10**9)
    twice = row(cell(p("0"), 'table:number-columns-repeated="2"'), repeated=2)
    bare = cell("", 'office:value-type="float" office:value="1.5"')
    noted = cell(f"<office:annotation>{p('Check')}</office:annotation>{p('a')}{p('b')}")
    document = parse(odf(table(twice, far, row(bare, noted), far), "spreadsheet"))
    assert rows(document) == [["0", "0"], ["0", "0"], ["1.5", "a\nb"]]
    assert texts(document) == [(None, "Sheet"), ("comment", "Check")]
    assert document.status.code == "success"


def test_billions_of_repeated_values_are_given_once_and_reported(parse):
    flood = row(cell(p("x"), 'table:number-columns-repeated="1000"'), repeated=10**9)
    document = parse(odf(table(flood, row(cell(p("end")))), "spreadsheet"))
    assert (rows(document), document.status.reason) == ([["x"] * 1000, ["end"]], "limit")


def test_a_sheet_keeps_the_footer_of_its_author_but_not_the_preset_header(parse):
    style = '<style:style style:family="table" style:name="ta" style:master-page-name="M"/>'
    masters = f"""<style:master-page style:name="M"><style:header>{p("Page <text:page-number>1</text:page-number>")}
    </style:header><style:footer>{p("Draft")}</style:footer></style:master-page>"""
    assert texts(parse(odf(table(), "spreadsheet", style, masters=masters))) == [(None, "Sheet"), ("footer", "Draft")]


def test_large_documents_are_streamed_whole_and_in_order(parse):
    numbers = [f"{number:060}" for number in range(9000)]
    lines = [row(cell(p(number))) for number in numbers]
    sheets = parse(odf(table(*lines) + table(*lines[:2]), "spreadsheet"))
    assert rows(sheets) == [[number] for number in numbers + numbers[:2]]
    body = f"<text:section>{items(*map(p, numbers))}</text:section>{table(*lines)}{p('End')}"
    assert parse(odf(body)).text.replace("- ", "").split() == [*numbers, *numbers, "End"]


@pytest.mark.parametrize("count", [100, 20_000])
def test_a_cut_package_keeps_what_precedes_the_cut(parse, count):
    lines = [f"Line {number} of a report that goes on for a long time" for number in range(count)]
    data = odf("".join(map(p, lines)))
    document = parse(data[: data.index(lines[-10].encode())])
    assert (document.status.code, document.status.reason) == ("partial", "truncated")
    assert [text for _, text in texts(document)] == lines[:-10]


def test_nesting_too_deep_to_read_costs_only_its_paragraph(parse):
    document = parse(odf(p("Before") + p("<text:span>" * 1500 + "x" + "</text:span>" * 1500) + p("After")))
    assert (document.text.split(), document.status.reason) == (["Before", "After"], "limit")


@pytest.mark.parametrize("kind", ["presentation", "drawing"])
def test_a_page_has_its_title_first_and_no_placeholder_of_its_master(parse, kind):
    title, prompt = 'presentation:class="title"', 'presentation:class="outline" presentation:placeholder="true"'
    masters = f'<style:master-page style:name="M">{box(p("Click"), title)}{box(p("Acme"))}</style:master-page>'
    page = f"""<draw:page draw:master-page-name="M" presentation:use-footer-name="f">
    <draw:g><draw:custom-shape>{p("Grouped")}</draw:custom-shape></draw:g>{box(p("Add text"), prompt)}
    {box(p("Title"), title)}<presentation:notes>{box(p("Smile"))}</presentation:notes></draw:page>"""
    footer = '<presentation:footer-decl presentation:name="f">Draft</presentation:footer-decl>'
    document = parse(odf(footer + page * 2, kind, masters=masters))
    assert [(block.slide, block.role, block.text) for block in document.blocks] == [
        (1, None, "Title"), (1, None, "Grouped"), (1, "footer", "Draft"), (1, None, "Acme"), (1, "note", "Smile"),
        (2, None, "Title"), (2, None, "Grouped"), (2, "note", "Smile"),
    ]  # fmt: skip
    assert (type(document.blocks[0]), document.metadata.page_count) == (Heading, 2)


def test_the_preview_of_a_slide_table_is_left_out(parse):
    frame = f'<draw:frame>{table(row(cell(p("a"))))}<draw:image xlink:href="Pictures/preview.gif"/></draw:frame>'
    document = parse(odf(f"<draw:page>{frame}</draw:page>", "presentation", files={"Pictures/preview.gif": GIF}))
    assert (rows(document), len(document.embedded)) == ([["a"]], 0)


def encrypted_as_a_whole(package, password):
    salt, vector = b"s" * 16, b"v" * 12
    start = hashlib.sha256(password.encode()).digest()
    key = Argon2id(salt=salt, length=32, iterations=1, lanes=4, memory_cost=64).derive(start)
    manifest = f"""<manifest:manifest {NAMESPACES} xmlns:loext="urn:loext">
    <manifest:file-entry manifest:full-path="encrypted-package"><manifest:encryption-data>
    <manifest:algorithm manifest:algorithm-name="http://www.w3.org/2009/xmlenc11#aes256-gcm"
      manifest:initialisation-vector="{base64.b64encode(vector).decode()}"/>
    <manifest:start-key-generation manifest:start-key-generation-name="http://www.w3.org/2001/04/xmlenc#sha256"/>
    <manifest:key-derivation loext:argon2-iterations="1" loext:argon2-memory="64" loext:argon2-lanes="4"
      manifest:salt="{base64.b64encode(salt).decode()}" manifest:key-size="32"/>
    </manifest:encryption-data></manifest:file-entry></manifest:manifest>"""
    sealed = vector + AESGCM(key).encrypt(vector, zlib.compress(package, wbits=-15), None)
    return zipped({"mimetype": f"{ODF}.text", "encrypted-package": sealed, "META-INF/manifest.xml": manifest})


@pytest.mark.parametrize("name", ["aes.odt", "blowfish.odt", None])
def test_an_encrypted_document_opens_only_with_its_password(parse, name):
    secret = "The key is under the third flowerpot."
    source = FIXTURES / name if name else encrypted_as_a_whole(odf(p(secret)), "sésame")
    document = parse(source, passwords=("wrong", "sésame"))
    assert (document.text.strip(), document.status.code) == (secret, "success")
    assert parse(source, passwords=("wrong",)).status.reason == "encrypted"


def manifest_of(name, inner=""):
    entry = f'<manifest:file-entry manifest:full-path="{name}">{inner}</manifest:file-entry>'
    return {"META-INF/manifest.xml": f"<manifest:manifest {NAMESPACES}>{entry}</manifest:manifest>"}


def test_the_password_of_a_macro_library_does_not_lock_the_document(parse):
    name = "Basic/Tools/Module1.bin"
    sealed = '<manifest:encryption-data><manifest:key-derivation manifest:salt="c2FsdA=="/></manifest:encryption-data>'
    document = parse(odf(p("Open to all"), files={name: b"sealed", **manifest_of(name, sealed)}))
    assert (document.text.strip(), document.status.code) == ("Open to all", "success")


@pytest.mark.parametrize(("listed", "reason"), [("styles.xml", "empty"), ("content.xml", "corrupt")])
def test_a_template_may_hold_styles_alone(parse, listed, reason):
    files = {"mimetype": f"{ODF}.text-template", "styles.xml": xml("document-styles", ""), **manifest_of(listed)}
    assert parse(zipped(files)).status.reason == reason


def test_a_picture_in_the_xml_needs_no_padding(parse):
    data = base64.b64encode(GIF).decode().rstrip("=")
    picture = f"<draw:frame><draw:image><office:binary-data>{data}</office:binary-data></draw:image></draw:frame>"
    (child,) = parse(odf(p(picture))).embedded
    assert (child.content_type, child.origin.size) == ("image/gif", len(GIF))


def test_the_private_characters_of_a_symbol_font_become_unicode(parse):
    style = '<style:style style:family="text" style:name="T"><style:text-properties style:font-name="Symbol1"/>'
    body = p('5 <text:span text:style-name="T">\uf06d</text:span>g')
    assert parse(odf(body, automatic=style + "</style:style>")).text.strip() == "5 μg"
