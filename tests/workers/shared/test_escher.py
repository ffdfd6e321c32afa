import struct
import zlib

import pytest

from pipes_core.parsing import Context
from pipes_core.parsing.context import Budget
from pipes_workers.containers.ole import escher, integers, pictures
from tests.workers.parsers.binary_files import png_blip, record, store_entry


def picture(data, context):
    return pictures.picture(escher.record_at(data, 0), context).content()


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_integers_are_unsigned_and_end_with_their_data(size):
    data = b"\x01\x80\xff\xfe\xff\x80"
    for start in [*range(len(data) + 2), 2**40]:
        assert integers.number(data, start, size) == int.from_bytes(data[start : start + size], "little")


@pytest.mark.parametrize("size", [3, 2**31, 2**32 - 1])
def test_a_record_that_claims_too_much_ends_with_its_parent(size):
    data = record(0xF004, struct.pack("<HHI", 0xFFF0, 0xF00A, size), b"\xff\xff") + record(0xF004)
    (inner,) = escher.record_at(data, 0).children()
    assert (inner.kind, inner.instance, inner.is_cut, inner.number()) == (0xF00A, 0xFFF, True, 0xFFFF)


@pytest.mark.parametrize(("size_before", "description"), [(2, "A"), (2**32 - 2, "")])
def test_a_property_is_found_behind_the_values_before_it(size_before, description):
    table = struct.pack("<HIHIHI", 0x4104, 2**32 - 1, 0x8380, size_before, 0x8381, 2)
    properties = escher.Properties(escher.record_at(record(0xF00B, table, b"x\0A\0", instance=3), 0))
    assert (properties.number(escher.PICTURE), properties.text(escher.DESCRIPTION)) == (2**32 - 1, description)


def test_a_metafile_is_inflated():
    header = struct.pack("<I28x2B", 5000, 0, 0xFE)
    blip = record(0xF01A, bytes(32), header, zlib.compress(b"x" * 5000), instance=0x3D5)
    assert picture(blip, Context()) == b"x" * 5000


def test_inflating_stops_just_past_the_budget():
    assert len(pictures.inflate(zlib.compress(bytes(10**6)), 10**6, Context(budget=Budget(lambda: 100)))) == 101


def test_a_bitmap_gets_the_header_of_a_file():
    dib = struct.pack("<IiiHH24x", 40, 1, 1, 1, 1) + bytes(8 + 4)
    assert picture(record(0xF01F, bytes(17), dib), Context()) == struct.pack("<2sI4xI", b"BM", 66, 62) + dib


def test_a_cut_picture_is_reported():
    context = Context()
    assert (picture(png_blip(b"picture")[:-3], context), context.reason) == (b"pict", "truncated")


def test_a_picture_that_is_lost_leaves_the_numbers_of_the_others():
    entries = store_entry(offset=999), store_entry(size=0), store_entry(), store_entry(png_blip(b"own"))
    context = Context()
    group = escher.record_at(record(0xF000, record(0xF001, *entries)), 0)
    found = pictures.stored_pictures(group, context, png_blip(b"delayed"))
    assert {number: child.content() for number, child in found.items()} == {3: b"delayed", 4: b"own"}
    assert context.reason == "truncated"
