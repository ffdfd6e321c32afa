"""Each real engine, in the sandbox, on small scans."""

import random
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image, ImageChops, ImageDraw

from pipes_core.ocr import OcrUnavailableError, OcrWord, installed_engines
from pipes_core.settings import OcrSettings
from pipes_core.supervisor.boot import ocr_engines
from pipes_workers.ocr import tesseract
from pipes_workers.ocr.paddle import Paddle
from pipes_workers.ocr.recognition import recognise
from tests.scans import PROSE, WORDS, saved, scan_of, turned, with_picture
from tests.servers import service
from tests.workers.parsers.pdf_builder import Pdf, lines, rule, text


@pytest.fixture(params=["tesseract", "paddle"])
def read(request, parse):
    if request.param == "tesseract":
        service("TESSERACT")
    elif not find_spec("rapidocr"):
        pytest.skip("the extra `ocr` is not installed")
    return lambda source, ocr="auto": parse(source, ocr=ocr, ocr_options=OcrSettings(engine=request.param))


def words(document):
    assert (document.status.code, document.status.reason) == ("success", None)
    return " ".join(block.text for block in document.blocks).split()


@pytest.mark.parametrize("degrees", [0, 90, 180, 274, -17])
def test_a_scan_is_read_whichever_way_up(read, degrees):
    document = read(with_picture(turned(scan_of(), degrees)))
    assert (words(document), document.extra["pdf:ocr_pages"]) == (WORDS, [1])
    assert 0.8 < document.blocks[0].ocr_confidence <= 1


def test_a_fax_with_fewer_dots_down_than_across_is_read_page_by_page(read):
    pages = [scan_of(text(20, 40, line, 12), (340, 90), 204) for line in PROSE[1:]]
    pages = [
        page.resize((page.width, page.height * 98 // 204)).point(lambda grey: 255 * (grey > 170)) for page in pages
    ]
    document = read(saved("TIFF", *(page.convert("1") for page in pages), compression="group3", dpi=(204, 98)))
    assert [(block.page, block.text) for block in document.blocks] == [(1, PROSE[1]), (2, PROSE[2])]


def test_the_wrong_letters_that_a_missing_font_is_drawn_with_are_not_read(read):
    pdf = Pdf()
    page = text(50, 420, "Harvest notes", 14) + pdf.unmapped_font("The pears ripen late by the river")
    document = read(pdf.page(page, "/CropBox [30 380 330 450]").build(), "force")
    assert (document.text.split(), document.status.reason) == (["Harvest", "notes"], "needs_ocr")


def test_one_word_is_enough(read):
    pages = [Image.new("L", (600, 120), "white") for _ in range(2)]
    for page, word in zip(pages, ("Apples", "Pears"), strict=True):
        ImageDraw.Draw(page).text((20, 30), word, fill="black", font_size=48)
    assert words(read(saved("TIFF", *pages))) == ["Apples", "Pears"]


def test_a_photograph_in_shadow_is_read_and_placed_as_its_exif_turns_it(read):
    page = scan_of(size=(400, 200))
    shadow = Image.linear_gradient("L").rotate(90).resize(page.size).point(lambda level: 110 + level // 2)
    (exif := Image.Exif())[274] = 6
    document = read(saved("JPEG", turned(ImageChops.multiply(page, shadow), 90), exif=exif))
    assert (words(document), document.blocks[0].page) == (WORDS, None)
    assert document.blocks[0].box == pytest.approx((42, 275, 537, 347), abs=12)


def test_a_scan_gets_its_heading_columns_and_table(read):
    page = text(20, 270, "Harvest report", 18, "B") + lines(20, 240, *PROSE, "Apples follow")
    page += lines(
        310, 240, "Plums are sold at the gate on Sundays, and the rest", "goes to the press in the village below."
    )
    rows = [["Tree", "Baskets", "Price"], ["Pear", "7", "17.90"], ["Quince", "12", "13.50"]]
    for down, row in enumerate(rows):
        page += "".join(text(26 + 100 * across, 154 - 22 * down, cell) for across, cell in enumerate(row))
    page += "".join(
        rule(20, 170 - 22 * n, 320, 170 - 22 * n) + rule(20 + 100 * n, 170, 20 + 100 * n, 104) for n in range(4)
    )
    left_words = [word.rstrip(".") for word in (*WORDS, "Apples", "follow")]
    heading, left, right, _, body = read(with_picture(scan_of(page, (600, 300), 200), dots=200)).blocks
    assert (heading.level, heading.text, left.text.replace(".", "").split(), right.text[:5]) == (
        1,
        "Harvest report",
        left_words,
        "Plums",
    )
    assert heading.box == pytest.approx((20, 16, 146, 34), abs=4)
    assert [[getattr(cell, "text", cell) for cell in row] for row in body.rows] == rows


def test_what_looks_like_text_and_is_none_is_reported_and_left_out(read):
    picture, chance = Image.new("L", (700, 200), 255), random.Random(1)
    draw = ImageDraw.Draw(picture)
    for top in range(20, 180, 32):
        for left in [left for left in range(20, 680, 13) if chance.random() < 0.85]:
            draw.line([(left + chance.randrange(10), top + chance.randrange(16)) for _ in range(5)], fill=0, width=2)
    document = read(with_picture(picture))
    assert (document.status.code != "success", document.status.reason) == (True, "needs_ocr")
    assert len(document.text) < 40


@pytest.mark.skipif(not find_spec("rapidocr"), reason="the extra `ocr` is not installed")
@pytest.mark.parametrize("engine", ["auto", "paddle"])
def test_languages_may_be_mixed_without_being_named(parse, engine):
    rows = [PROSE[0], "Die Bäume müssen später gewässert werden.", "La récolte a été très bonne cette année."]
    page = lines(20, 60, *rows, font="W")
    document = parse(saved("PNG", scan_of(page, dots=200)), ocr="auto", ocr_options=OcrSettings(engine=engine))
    assert words(document) == " ".join(rows).split()


def test_accents_are_kept_even_where_the_first_engine_is_sure_of_a_word_without_them(parse):
    service("TESSERACT")
    rows = ["Die Tätigkeit der Gärtner ist vollständig und", "später auch für Äpfel zugänglich, enthält aber"]
    rows += ["nur ähnliche Bäume aus München."]
    document = parse(saved("PNG", scan_of(lines(20, 60, *rows, font="W"), dots=200)), ocr="auto")
    assert words(document) == " ".join(rows).split()


@pytest.mark.parametrize(
    ("language", "printed"),
    [
        ("ell", "Τα μήλα και τα δαμάσκηνα μαζεύονται μετά το μεσημέρι."),
        ("heb", "התפוחים מבשילים בסתיו והאגסים נמכרים בשוק"),
        ("kor", "과수원의 사과는 가을에 익습니다. 올해 수확은 작년보다 많았습니다."),
        ("tha", "ชาวสวนทำงานทุกวัน ผลไม้สุกในเดือนกันยายน และนำไปขายที่ตลาด"),
    ],
    ids=["Greek", "Hebrew", "Korean", "Thai"],
)
def test_a_named_language_is_spelt_and_spaced_as_it_is_typed(parse, language, printed):
    service("TESSERACT")
    picture = Path(__file__).with_name(f"{language}.png")
    assert words(parse(picture, ocr="auto", ocr_options=OcrSettings(languages=(language,)))) == printed.split()


def recognised_as(picture, rows):
    """With an engine that is sure of these rows, and knows the letters that `paddle` knows."""
    found = [
        [OcrWord(word, 40 + 30 * x, 45 + 25 * y, 68 + 30 * x, 65 + 25 * y, 0.95) for x, word in enumerate(row.split())]
        for y, row in enumerate(rows)
    ]
    engine = SimpleNamespace(read=lambda _: found, read_line=lambda _: [], half_known=Paddle.half_known)
    scan = recognise(picture, [engine])
    return scan.is_illegible, len(scan.lines)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["Pears ripen late", "ν εναι σταλε αννη"], (True, 1)),
        (["Pears ripen late", "các đi tưng m rng", "sn có thưng ngun"], (True, 1)),
        (["Pears ripen late, says Trương", "where α and μν are small"], (False, 2)),
    ],
    ids=["Greek", "Vietnamese", "a name and a formula"],
)
def test_a_language_of_which_the_engine_knows_only_some_letters_is_reported_and_left_out(rows, expected):
    assert recognised_as(Image.new("L", (600, 200), 255), rows) == expected


def test_a_row_of_short_words_that_the_engine_passes_over_is_reported():
    row = "".join(text(20 + 150 * place, 40, "harvest time") for place in range(4))
    assert recognised_as(scan_of(row, (600, 90)), []) == (True, 0)


def test_a_missing_language_names_its_package(parse):
    document = parse(with_picture(scan_of()), ocr="auto", ocr_options=OcrSettings(languages=("deu_none",)))
    assert (document.status.code, document.status.reason) == ("partial", "needs_ocr")
    assert "apt install tesseract-ocr-deu-none" in document.status.message


def test_damaged_language_data_is_named(tmp_path):
    service("TESSERACT")
    (tmp_path / "eng.traineddata").write_bytes(b"")
    with pytest.raises(OcrUnavailableError, match=f"cannot load the language data in {tmp_path}"):
        tesseract.Tesseract(OcrSettings(data=str(tmp_path))).load()


def test_a_missing_library_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setattr(tesseract, "_LIBRARY_NAMES", ())
    monkeypatch.setattr(tesseract, "_SYSTEM_LIBRARIES", str(tmp_path / "*"))
    with pytest.raises(OcrUnavailableError, match="run: apt install tesseract-ocr,"):
        tesseract._library.__wrapped__()


@pytest.mark.parametrize("missing", ["PIL", "rapidocr"])
def test_without_an_engine_the_message_names_the_extra(monkeypatch, tmp_path, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    options = OcrSettings(data=str(tmp_path))
    with pytest.raises(OcrUnavailableError, match=r'^OCR is not installed; run: pip install "docpipes\[ocr\]"'):
        installed_engines(ocr_engines(options), options)
