"""What is given to OCR, how its words join the typed ones, and what the status says."""

import random

import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageFilter

from docpipes import ParseOptions, Supervisor
from pipes_core.settings import Limits
from tests.scans import PROSE, QUICK_ENGINE, saved, scan_of, turned, with_picture
from tests.support import zipped
from tests.workers.parsers.pdf_builder import Pdf, lines, text, truetype

TYPED = lines(50, 700, *PROSE) + lines(50, 300, "What follows the picture is typed again, as before.")


@pytest.fixture(scope="module")
def read():
    with Supervisor(workers=1, **QUICK_ENGINE) as supervisor:

        def read(source, language="eng", **changed):
            options = replace(supervisor.settings.ocr_options, languages=(language,))
            settings = replace(supervisor.settings, ocr_options=options, **changed)
            return supervisor.parse(source, options=ParseOptions(settings=settings))

        yield read


def ending(document):
    return document.status.code, document.status.reason


def recognised(document):
    return [block.text for block in document.blocks if block.ocr_confidence]


def photograph():
    grain = Image.frombytes("L", (300, 200), random.Random(0).randbytes(60_000))
    return grain.resize((900, 600), Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(1))


def logo():
    picture = Image.new("L", (600, 300), 255)
    ImageDraw.Draw(picture).ellipse((40, 40, 260, 260), fill=0)
    return picture


def outlines():
    """One path that draws the letters, dot by dot."""
    picture = scan_of()
    dots = [(x, y) for y in range(picture.height) for x in range(picture.width) if picture.getpixel((x, y)) < 128]
    return "q .5 0 0 -.5 50 600 cm " + "".join(f"{x} {y} m {x + 2} {y} {x} {y + 2} v " for x, y in dots) + "f Q"


def test_a_stamp_on_a_scan_is_kept_beside_what_is_read(read):
    document = read(with_picture(scan_of(), typed=text(150, 10, "Received for filing")))
    assert [(block.text, block.ocr_confidence) for block in document.blocks] == [
        ("Recognised eng", 0.9),
        ("Received for filing", None),
    ]


def test_a_picture_of_text_is_read_in_its_place_on_a_typed_page(read):
    document = read(with_picture(scan_of(), 50, 450, TYPED))
    texts = [block.text[:10] for block in document.blocks if block.text]
    assert (texts, document.extra["pdf:ocr_pages"]) == (["The orchar", "Recognised", "What follo"], [1])


def test_text_in_outlines_is_read(read):
    assert recognised(read(Pdf().page(text(50, 700, "Poster") + outlines()).build())) == ["Recognised eng"]


def in_a_font_without_a_table(pdf):
    return pdf.unmapped_font("Apples and pears", truetype("x" * 100, 500).replace(b"cmap", b"cmaq"))


def in_a_type_3_font(pdf):
    names = [f"/g{number}" for number in range(6)]
    glyph = pdf.stream("500 0 0 0 400 700 d1 0 0 400 700 re f")
    pdf.fonts += (
        " /D << /Subtype /Type3 /FontBBox [0 0 400 700] /FontMatrix [.001 0 0 .001 0 0] /FirstChar 1 /LastChar 6"
        f" /Widths [{'500 ' * 6}] /Encoding << /Differences [1 {' '.join(names)}] >>"
        f" /CharProcs << {' '.join(f'{name} {glyph}' for name in names)} >> >>"
    )
    return "BT /D 10 Tf 50 400 Td <010203040506> Tj ET\n"


def invisible_in_a_missing_font(pdf):
    return "q 3 Tr " + pdf.unmapped_font("Apples and pears") + "Q "


@pytest.mark.parametrize("show", [in_a_font_without_a_table, in_a_type_3_font, invisible_in_a_missing_font])
def test_text_whose_font_maps_to_nothing_is_read_beside_the_rest(read, show):
    pdf = Pdf()
    document = read(pdf.page(TYPED + show(pdf)).build())
    assert (recognised(document)[0], PROSE[1] in document.text) == ("Recognised eng", True)
    assert ending(document) == ("success", None)


def test_text_whose_font_is_missing_and_maps_to_nothing_is_a_loss_and_reaches_no_engine(read):
    pdf = Pdf()
    document = read(pdf.page(TYPED + pdf.unmapped_font("Apples and pears")).build())
    assert (ending(document), recognised(document), PROSE[1] in document.text) == (("partial", "needs_ocr"), [], True)
    assert "its font is not in the file" in document.status.message


def test_a_word_that_is_typed_where_it_is_seen_comes_once(read):
    document = read(with_picture(scan_of(), typed=text(5, 77, "Recognised", 9)))
    assert document.text.split() == ["Recognised", "eng"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_picture(scan_of(), typed="3 Tr " + text(20, 60, "An OCR layer")),
        lambda: with_picture(photograph(), 50, 350, TYPED),
        lambda: with_picture(logo(), 50, 450, TYPED),
        lambda: with_picture(Image.new("L", (600, 800), 250)),
        lambda: saved("JPEG", photograph()),
        lambda: saved("PNG", logo()),
    ],
    ids=["layer", "photograph on a page", "logo on a page", "blank scan", "photograph", "logo"],
)
def test_what_shows_no_unread_text_never_reaches_an_engine(read, make):
    assert read(make(), "broken").status.reason in (None, "empty")


def test_force_reads_a_typed_page_in_place_of_its_text(read):
    assert read(Pdf().page(TYPED).build(), ocr="force").text.split() == ["Recognised", "eng"]


@pytest.mark.parametrize(("language", "advice"), [("absent", "pip install quick-ocr"), ("broken", "does not load")])
def test_without_an_engine_unread_pages_are_a_loss_and_a_picture_file_is_not(read, language, advice):
    sources = with_picture(scan_of()), with_picture(scan_of(), 50, 450, TYPED), saved("PNG", scan_of())
    documents = [read(source, language) for source in sources]
    assert list(map(ending, documents)) == [
        ("partial", "needs_ocr"),
        ("partial", "needs_ocr"),
        ("success", "needs_ocr"),
    ]
    assert all(advice in document.status.message for document in documents)


def test_with_ocr_off_what_is_unread_is_a_success_with_that_reason(read):
    for source in with_picture(scan_of()), with_picture(scan_of(), 50, 450, TYPED), saved("PNG", scan_of()):
        assert ending(read(source, ocr="off")) == ("success", "needs_ocr")
    for source in saved("PNG", logo().resize((32, 16))), with_picture(logo().resize((120, 60)), 50, 450, TYPED):
        assert ending(read(source, ocr="off")) == ("success", None)


@pytest.mark.parametrize(
    "make",
    [
        lambda: saved("PNG", Image.merge("LA", (Image.new("L", scan_of().size), scan_of().point(lambda v: 255 - v)))),
        lambda: saved("TIFF", scan_of().convert("I").point(lambda level: 4000 + level * 240).convert("I;16")),
        lambda: saved("JPEG", scan_of().point(lambda level: 255 - level).convert("CMYK")),
        lambda: saved("PNG", turned(scan_of(size=(500, 300)), 30)),
        lambda: zipped({"scan.webp": saved("WEBP", scan_of())}),
    ],
    ids=["transparent", "sixteen bits", "light on dark", "far askew", "in an archive"],
)
def test_text_is_noticed_however_the_picture_is_stored(read, make):
    assert "Recognised" in read(make()).text


def test_a_long_scan_outlasts_the_default_timeout_but_not_one_that_was_set(read):
    assert Limits().time_allowed(500) > 500 * 30
    limits = Limits(timeout=1, progress_timeout=0.3)
    document = read(with_picture(scan_of(), pages=50), "slow", limits=limits)
    assert (document.status.reason, document.status.message) == ("timeout", "the parse took more than 1 s")
