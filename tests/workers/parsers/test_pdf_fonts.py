"""What a PDF's embedded fonts say about its text and its health."""

import struct
import zlib

import pytest

from tests.workers.parsers.pdf_builder import Pdf, text, truetype
from tests.workers.parsers.pdf_samples import read, texts

PROGRAM = truetype("Pears", 500)
DEFLATED = zlib.compress(PROGRAM, 0)
DAMAGED = DEFLATED[:-8] + b"oops" + DEFLATED[-4:]
PLAIN, FLATE = "/Length1 500", "/Length1 500 /Filter /FlateDecode"


def with_font(pdf, file, flags=32, entries=""):
    descriptor = f"<< /FontName /Plum /Flags {flags} /Ascent 800 /Descent -200 /FontFile2 {file} >>"
    pdf.fonts += f" /E << /Subtype /TrueType /BaseFont /Plum /FontDescriptor {descriptor} {entries} >>"
    return pdf


@pytest.mark.parametrize(
    ("files", "used", "reason"),
    [
        ([(DEFLATED, FLATE)], 0, None),
        ([(DEFLATED, FLATE), (DEFLATED, FLATE)], 0, None),
        ([(DAMAGED, FLATE)], 0, "corrupt"),
        ([(DEFLATED, FLATE), (DAMAGED, FLATE)], 0, "corrupt"),
        ([(DAMAGED, FLATE), (DEFLATED, FLATE)], 1, "corrupt"),
        ([(DAMAGED, FLATE), (PROGRAM, PLAIN)], 1, "corrupt"),
    ],
    ids=["sound", "sound twice", "damaged", "damaged copy after", "damaged copy before", "sound copy is plain"],
)
def test_a_font_that_was_read_vouches_only_for_itself(parse, files, used, reason):
    pdf = Pdf()
    streams = [pdf.stream(*file) for file in files]
    document = parse(with_font(pdf, streams[used]).page(text(50, 400, "Pears", font="E")).build())
    assert (document.text.strip(), document.status.reason) == ("Pears", reason)


def named_font(names):
    """It has a Macintosh table with these codes. A name is a string, or the number of a standard one."""
    codes = bytes(list(names).index(code) + 1 if code in names else 0 for code in range(256))
    own = [name for name in names.values() if isinstance(name, bytes)]
    numbers = [258 + own.index(name) if name in own else name for name in names.values()]
    post = struct.pack(f">I28x{len(names) + 2}H", 2 << 16, len(names) + 1, 0, *numbers)
    tables = {
        b"cmap": struct.pack(">4HI3H", 0, 1, 1, 0, 12, 0, 262, 0) + codes,
        b"post": post + b"".join(bytes([len(name)]) + name for name in own),
    }
    return truetype("x" * len(names), 500, tables)


ASCII = {code: code - 29 for code in range(32, 127)}
FI, QUOTE, I_ACUTE = 192, 183, 116
TEX = {0x85: FI, 0x92: QUOTE, 0xA4: b"ff", 0xED: I_ACUTE}


@pytest.mark.parametrize(
    ("names", "drawn", "expected"),
    [
        (ASCII | TEX, "Mar\xeda\x92s \x85les di\xa4er", "María’s files differ"),
        (ASCII | {0x85: b"uni0151"}, "Erd\x85s", "Erdős"),
        (ASCII | {0x92: I_ACUTE}, "Mar\x92a", "María"),
        (ASCII | {0x85: FI, 0x86: b"swash"}, "\x85l", "Öl"),
        (ASCII | {0x85: FI, 0x41: 40}, "\x85l", "Öl"),
    ],
    ids=["other codes", "a Unicode name", "Macintosh codes", "an unknown name", "wrong names"],
)
def test_a_font_with_no_encoding_is_read_by_its_glyph_names(parse, names, drawn, expected):
    pdf = Pdf()
    with_font(pdf, pdf.stream(named_font(names)), flags=4)
    assert parse(pdf.page(text(50, 400, drawn, font="E")).build()).text.strip() == expected


def test_a_unicode_map_wins_over_glyph_names(parse):
    pdf = Pdf()
    mapping = pdf.stream("begincmap 1 beginbfchar <ed> <00ed> endbfchar endcmap")
    with_font(pdf, pdf.stream(named_font(ASCII | TEX)), flags=4, entries=f"/ToUnicode {mapping}")
    assert parse(pdf.page(text(50, 400, "Mar\xeda", font="E")).build()).text.strip() == "María"


def font_with_a_blank(name, width):
    widths = " ".join(str(width) if code == 2 else "500" for code in range(127))
    return f" /E << /Subtype /Type1 /BaseFont /{name} /FirstChar 0 /LastChar 126 /Widths [{widths}] >>"


def test_a_space_that_maps_to_nothing_parts_words_after_an_f(parse):
    pdf = Pdf()
    pdf.fonts += font_with_a_blank("Courier-Plum", 120)
    assert parse(pdf.page(text(50, 400, "ease of\x02use", font="E")).build()).text.strip() == "ease of use"


@pytest.mark.parametrize("font", ["Courier-Plum", "Times-Italic"])
@pytest.mark.parametrize("words", ["ease of use", "her job", "be free", "of joy"])
def test_a_space_that_maps_to_nothing_parts_words_whose_letters_reach_into_it(parse, font, words):
    pdf = Pdf()
    pdf.fonts += font_with_a_blank(font, 170)
    assert parse(pdf.page(text(50, 400, words.replace(" ", "\x02"), font="E")).build()).text.strip() == words


def test_a_gap_parts_words_though_the_tail_of_a_letter_reaches_back_into_it(parse):
    pdf = Pdf()
    program = truetype("TheJournal", 500, {b"hmtx": struct.pack(">H11h", 500, *[-150] * 11)})
    with_font(pdf, pdf.stream(program), entries="/Encoding /WinAnsiEncoding")
    assert parse(pdf.page("BT /E 10 Tf 50 400 Td [(The) -260 (Journal)] TJ ET").build()).text.strip() == "The Journal"


def test_a_sign_that_maps_to_nothing_leaves_no_gap_in_its_line(parse):
    pdf = Pdf()
    pdf.fonts += font_with_a_blank("Courier-Plum", 650)
    (block,) = parse(pdf.page(text(50, 400, "\x02, we say", font="E")).build()).blocks
    assert block.box[0] == pytest.approx(50, abs=1)


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("[(Fr) -111 (\\302) 444 (ed) -111 (\\302) 444 (eric)] TJ", "Frédéric"),
        ("[(na) 27 (\\310) 306 (\\365ve)] TJ", "naïve"),
        ("[(gar) (c) 416 (\\313) -83 (on)] TJ", "garçon"),
        ("[(the ) -167] TJ 2.5 Ts [(\\302) 500] TJ 0 Ts (Ecole des Mines) Tj", "the École des Mines"),
        (
            "[(FR) -167] TJ 2.5 Ts [(\\302) 500] TJ 0 Ts [(ED) -167] TJ 2.5 Ts [(\\302) 500] TJ 0 Ts (ERIC) Tj",
            "FRÉDÉRIC",
        ),
        ("(it\\302s a \\301cat\\301) Tj", "it´s a `cat`"),
    ],
    ids=[
        "before its letter",
        "on a dotless i",
        "after its letter",
        "raised for a capital",
        "raised within a word",
        "beside a letter",
    ],
)
def test_an_accent_that_is_drawn_on_a_letter_joins_it(parse, drawn, expected):
    assert texts(read(parse, f"BT /R 10 Tf 50 400 Td {drawn} ET")) == [expected]
