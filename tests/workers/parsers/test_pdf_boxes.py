"""Where a PDF's blocks and figures stand."""

import io
import subprocess
import sys
from functools import partial

import pytest
from PIL import Image as Picture

from pipes_core.model.blocks import Image, PageBox, Paragraph
from pipes_core.records.chunks import chunk
from pipes_core.rpc.convert import document_fields, document_from_proto
from pipes_core.rpc.generated import document_pb2
from tests.workers.parsers.pdf_builder import Pdf, lines, text
from tests.workers.parsers.pdf_samples import CELLS, MORE_PROSE, PROSE, cells, grid, read


@pytest.fixture
def blocks(parse):
    return partial(read, parse)


RED_SQUARE = "q 144 0 0 72 100 500 cm BI /W 1 /H 1 /BPC 8 /CS /RGB /F /AHx ID ff0000> EI Q "


@pytest.mark.parametrize(
    ("entries", "box", "size"),
    [
        ("", (100, 92, 130, 102), (600, 800)),
        ("/CropBox [50 100 550 750]", (50, 42, 80, 52), (500, 650)),
        ("/Rotate 90", (698, 100, 708, 130), (800, 600)),
        ("/Rotate 180", (470, 698, 500, 708), (600, 800)),
        ("/Rotate 270 /CropBox [50 100 550 750]", (42, 420, 52, 450), (650, 500)),
    ],
)
def test_a_box_counts_from_the_top_left_of_the_page_as_it_is_shown(parse, entries, box, size):
    note = "/Annots [<< /Subtype /Text /Contents (Ripe?) /Rect [100 698 130 708] >>]"
    document = parse(Pdf().page(text(100, 700, "pears", font="M"), f"{entries} {note}").build())
    assert [block.box for block in document.blocks] == [pytest.approx(box, abs=0.5)] * 2
    assert (*document.extra["pdf:page_widths"], *document.extra["pdf:page_heights"]) == size


def test_the_box_of_right_to_left_text_is_not_mirrored(blocks):
    pdf = Pdf()
    (block,) = blocks(pdf.glyph_font(list("םולש"))(100, 700, "םולש"), pdf=pdf)
    assert block.box == pytest.approx((100, 92, 140, 102), abs=0.5)


def test_a_paragraph_is_located_in_each_column_and_on_each_page(blocks):
    (block,) = blocks(lines(50, 300, *PROSE[:2]) + lines(320, 700, *MORE_PROSE[1:2] * 2), lines(50, 700, PROSE[2]))
    places = [PageBox(block.page, block.box), *block.more_boxes]
    assert [(place.page, round(place.box[0]), round(place.box[1])) for place in places] == [
        (1, 50, 492),
        (1, 320, 92),
        (2, 50, 92),
    ]


def test_a_table_has_the_box_of_its_rules(blocks):
    assert [block.box for block in blocks(cells(CELLS) + grid(3, 3))] == [
        pytest.approx((50, 100, 350, 160), abs=1.5)
    ] * 2


@pytest.mark.parametrize(
    "figure",
    [RED_SQUARE, "".join(f"{100 + 31 * n} 500 20 {72 - 9 * n} re f " for n in range(5))],
    ids=["picture", "bars"],
)
def test_a_figure_is_an_image_block_beside_its_caption(blocks, figure):
    found = blocks(lines(50, 700, *PROSE) + text(100, 485, "Figure 1: The crop") + lines(50, 400, *MORE_PROSE) + figure)
    assert [(type(block), block.role) for block in found[1:3]] == [(Image, None), (Paragraph, "caption")]
    assert found[1].box == pytest.approx((100, 228, 244, 300), abs=0.5)


def test_a_picture_behind_the_text_is_no_figure(blocks):
    assert Image not in map(type, blocks(f"q 3 0 0 3 -260 -900 cm {RED_SQUARE} Q " + lines(50, 700, *PROSE)))


def test_unpacking_writes_each_figure_and_only_then_is_it_a_child(parse, tmp_path):
    data = Pdf().page(lines(50, 700, *PROSE) + RED_SQUARE, "/Rotate 90").build()
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "crop.pdf").write_bytes(data)
    subprocess.run([sys.executable, "-m", "docpipes", "run", "in", "out", "--unpack"], cwd=tmp_path, check=True)
    (file,) = (tmp_path / "out" / "crop.pdf.embedded").iterdir()
    picture = Picture.open(io.BytesIO(file.read_bytes()))
    assert (picture.size, picture.getpixel((9, 9)), picture.getpixel((190, 390))) == ((200, 400), *[(255, 0, 0)] * 2)
    assert not parse(data).embedded


def test_boxes_reach_protobuf_and_chunks_know_every_page_of_a_paragraph(parse):
    document = parse(Pdf().page(lines(50, 130, *PROSE[:2])).page(lines(50, 700, PROSE[2])).build())
    message = document_pb2.Document(**document_fields(document))
    assert (tuple(message.blocks[0].box), message.blocks[0].more_boxes[0].page) == (document.blocks[0].box, 2)
    assert document_from_proto(message) == document
    assert [found.pages for found in chunk(document.events())] == [(1, 2)]
