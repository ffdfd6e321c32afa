"""features.ppt is features.fodp as LibreOffice saves it."""

import zlib

import pytest

from pipes_core.model.blocks import Cell, Heading, Image, ListItem, Paragraph, Span, TableRows, TextBlock
from pipes_workers.containers.ole.writer import compound_file
from tests.support import FIXTURES, ending, texts
from tests.workers.parsers.binary_files import (
    packaged,
    png_blip,
    powerpoint_streams,
    record,
    shape_properties,
    slide,
    slide_list,
    store_entry,
    text_atoms,
    text_shape,
    words,
)

DOCUMENT, SHAPE = 0x3E8, 0xF004


@pytest.fixture(scope="module")
def features(supervisor):
    return supervisor.parse(FIXTURES / "ppt" / "features.ppt")


def one_slide(*shapes, document=b"", others=(), **streams):
    edit = {1: record(DOCUMENT, document, slide_list([2])), 2: slide(*shapes), **dict(others)}
    return compound_file(powerpoint_streams(edit) | streams)


def two_slides():
    document = record(DOCUMENT, slide_list([2], [3, text_atoms("Outline")]))
    return {1: document, 2: slide(text_shape("First")), 3: slide(text_shape("Second"))}


def by_slide(document):
    return [(block.slide, block.text) for block in document.blocks if isinstance(block, TextBlock)]


def test_a_title_comes_first_wherever_it_lies_among_the_shapes(features):
    assert features.blocks[0] == Heading("Apples", level=1, slide=1)
    assert (features.metadata.title, features.metadata.page_count) == ("Orchard tour", 2)


def test_spans_stay_in_place_after_a_surrogate_pair(features):
    spans = (Span(7, 10, "bold"), Span(17, 26, "link", "https://example.org/guide"))
    assert features.blocks[1] == Paragraph("A 🍎 is red, says the guide.", spans, slide=1)


def test_lists_have_their_depths_and_numbers(features):
    items = [(block.depth, block.marker, block.text) for block in features.blocks if isinstance(block, ListItem)]
    assert items == [(0, "a)", "Pick"), (1, None, "Gently"), (0, "b)", "Pack")]


def test_a_table_has_its_merged_cells(features):
    (rows,) = (block.rows for block in features.blocks if isinstance(block, TableRows))
    assert list(map(list, rows)) == [
        ["Orchard", Cell("Crates", colspan=2), ""],
        [Cell("North", rowspan=2), "12", "14"],
        ["", "16", "18"],
    ]


def test_groups_are_read_to_any_depth(features):
    assert {(2, "Outer"), (2, "Inner")} <= set(by_slide(features))
    assert [child.content_type for child in features.embedded] == ["image/png"]


def test_comments_and_footers_have_their_roles(features):
    assert [(block.slide, block.role, block.text) for block in features.blocks if block.role] == [
        (1, "comment", "Ada: Count them again."),
        (1, "footer", "Not for sale"),
        (2, "footer", "Not for sale"),
    ]


def test_a_master_gives_its_own_text_once_and_no_placeholders(features):
    assert features.text.count("Pomme estate") == 1
    assert "Type a title" not in features.text


def test_only_the_latest_edit_counts(parse):
    first = {1: record(DOCUMENT, slide_list([2], [3], [4]))} | {n: slide(text_shape(f"Old {n}")) for n in (2, 3, 4)}
    second = {1: record(DOCUMENT, slide_list([4], [2])), 2: slide(text_shape("New 2"))}
    document = parse(compound_file(powerpoint_streams(first, second)))
    assert (by_slide(document), ending(document)) == ([(1, "Old 4"), (2, "New 2")], ("success", None))


def test_outline_text_takes_its_bullets_from_the_master(parse):
    master = record(0x3F8, record(0xFA3, b"\1\0", words(1), b"\1\0", words(0), instance=1))
    lists = slide_list([3], instance=1) + slide_list([2, text_atoms("Title", 0), text_atoms("Point", 1)])
    shapes = [record(SHAPE, record(0xF00D, record(0xF9E, words(index)))) for index in (1, 0)]
    document = parse(
        compound_file(powerpoint_streams({1: record(DOCUMENT, lists), 2: slide(*shapes, master=3), 3: master}))
    )
    assert list(document.blocks) == [Heading("Title", level=1, slide=1), ListItem("Point", slide=1)]


def test_a_title_master_that_names_no_main_master_is_damage(parse):
    lists = slide_list([3], instance=1) + slide_list([2])
    records = {1: record(DOCUMENT, lists), 2: slide(text_shape("Kept"), master=3), 3: record(0x3EE)}
    document = parse(compound_file(powerpoint_streams(records)))
    assert (texts(document), ending(document)) == (["Kept"], ("partial", "corrupt"))


def test_a_slide_number_shows_only_within_other_text(parse):
    fields = [text_atoms(text) + record(0xFD8, words(text.index("*"))) for text in ("*", "Page *")]
    assert texts(parse(one_slide(*(record(SHAPE, record(0xF00D, field)) for field in fields)))) == ["Page 1"]


def test_word_art_and_alternative_text_are_read_and_a_picture_is_given_once(parse):
    store = record(0x40B, record(0xF000, record(0xF001, store_entry())))
    shapes = [shape_properties(word_art="Sale"), shape_properties(1, description="An apple"), shape_properties(1)]
    document = parse(one_slide(*(record(SHAPE, s) for s in shapes), document=store, Pictures=png_blip(b"picture")))
    assert list(document.blocks[:2]) == [Paragraph("Sale", slide=1), Image("An apple", slide=1)]
    assert [child.origin.size for child in document.embedded] == [len(b"picture")]


def test_an_object_is_inflated_and_stands_on_its_slide(parse):
    file = compound_file({"\1Ole10Native": packaged("plan.txt", b"Pick on Monday")})
    objects = record(0x409, record(0xFCC, record(0xFC3, words(1, 0, 7, 0, 3, 0))))
    storage = record(0x1011, words(len(file)), zlib.compress(file), instance=1)
    document = parse(
        one_slide(record(SHAPE, record(0xF011, record(0xBC1, words(7)))), document=objects, others={3: storage})
    )
    assert document.blocks[0].slide == 1
    assert "Pick on Monday" in document.text


def test_a_cut_stream_gives_the_slides_before_the_cut_and_the_outline_of_the_rest(parse):
    edit = two_slides()
    streams = powerpoint_streams(edit)
    streams["PowerPoint Document"] = edit[1] + edit[2]
    document = parse(compound_file(streams))
    assert (by_slide(document), ending(document)) == ([(1, "First"), (2, "Outline")], ("partial", "truncated"))


def test_a_damaged_slide_costs_only_itself(parse):
    document = parse(compound_file(powerpoint_streams(two_slides() | {2: record(0x1234)})))
    assert (by_slide(document), ending(document)) == ([(2, "Second"), (2, "Outline")], ("partial", "corrupt"))


def test_a_lost_current_user_stream_costs_nothing(parse):
    document = parse(compound_file({"PowerPoint Document": powerpoint_streams(two_slides())["PowerPoint Document"]}))
    assert (texts(document), ending(document)) == (["First", "Second", "Outline"], ("success", None))


def test_a_file_for_powerpoint_95_is_read_only_if_it_has_the_newer_streams_too(parse):
    old = {"Header": b"Microsoft (R) PowerPoint", "PowerPoint Document": bytes(64)}
    assert ending(parse(compound_file(old))) == ("failed", "unsupported")
    assert "First" in parse(compound_file(old | {"PP97_DUALSTORAGE": powerpoint_streams(two_slides())})).text


def test_a_symbol_is_read_by_its_font(parse):
    fonts = record(0x3F2, record(0x7D5, record(0xFB7, "Symbol".encode("utf-16-le"), instance=2)))
    style = record(0xFA1, words(3), b"\0\0", words(0), words(3, 0x800000), b"\2\0")
    assert texts(parse(one_slide(record(SHAPE, record(0xF00D, text_atoms("\uf06dg"), style)), document=fonts))) == [
        "μg"
    ]


def test_a_shape_that_runs_over_the_next_is_reported(parse):
    document = parse(one_slide(text_shape("Kept"), record(0x1234)[:4] + words(9999), text_shape("Lost")))
    assert (texts(document), ending(document)) == (["Kept"], ("partial", "corrupt"))
