"""MSG, TNEF and PST hold the same Outlook items, and give the same documents."""

import hashlib
import random
from datetime import UTC, datetime

import pytest

from pipes_core.model.blocks import Heading
from pipes_core.parsing import Context
from pipes_workers.parsers.mail.compressed_rtf import decompressed
from tests.support import FIXTURES, Pipe, ending, texts
from tests.workers.parsers.outlook_files import (
    Ansi,
    Message,
    compressed_rtf,
    msg_file,
    pst_file,
    tnef_attribute,
    tnef_file,
)

CLASS, SUBJECT, SENT, TRANSPORT, SENDER, SENDER_ADDRESS = 0x001A, 0x0037, 0x0039, 0x007D, 0x0C1A, 0x0C1F
KIND, BODY, RTF, HTML, NAME, ADDRESS = 0x0C15, 0x1000, 0x1009, 0x1013, 0x3001, 0x3003
DATA, METHOD, FILENAME, MIME, CONTENT_ID = 0x3701, 0x3705, 0x3707, 0x370E, 0x3712
INTERNET_CODEPAGE, LOCALE, CODEPAGE = 0x3FDE, 0x3FF1, 0x3FFD

WRAPPED_HTML = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}{\*\htmltag0 <h2>}"
    rb"\htmlrtf {\b only RTF\htmlrtf0 Caf\'e9 {\f1\'e4\'e0}\htmlrtf }\htmlrtf0{\*\htmltag0 </h2>}}"
)
LETTER = Message(
    {
        SUBJECT: "Cider press",
        SENT: datetime(2025, 9, 12, 8, 30, tzinfo=UTC),
        SENDER: "Ana Roux",
        SENDER_ADDRESS: "ana@example.org",
        RTF: compressed_rtf(WRAPPED_HTML),
    },
    [{KIND: 1, NAME: "Bo", ADDRESS: "bo@example.org"}, {KIND: 2, NAME: "Cy", ADDRESS: "/O=ORCHARD/CN=CY"}],
    [
        {FILENAME: "list.txt", DATA: b"apples"},
        {FILENAME: "list.txt", DATA: b"pears"},
        {NAME: "Quote", METHOD: 5, DATA: Message({SUBJECT: "Quote", BODY: "Forty crates"})},
    ],
)


def only_message(parse, message):
    pytest.importorskip("pypff")
    return parse(pst_file({"Inbox": [message]})).embedded[0]


@pytest.fixture(params=["msg", "tnef", "pst"])
def read(request, parse):
    if request.param == "pst":
        return lambda message: only_message(parse, message)
    return lambda message: parse({"msg": msg_file, "tnef": tnef_file}[request.param](message))


def test_a_reader_sees_who_wrote_to_whom_about_what(read):
    document = read(LETTER)
    assert ending(document) == ("success", None)
    assert texts(document) == [
        "Cider press",
        "From: Ana Roux <ana@example.org>\nTo: Bo <bo@example.org>\nCc: Cy\nDate: 2025-09-12T08:30:00Z",
        "Café да",
    ]
    metadata = document.metadata
    assert (metadata.title, metadata.authors) == ("Cider press", ("Ana Roux <ana@example.org>",))
    assert (metadata.created, document.extra["mail:cc"]) == ("2025-09-12T08:30:00Z", ["Cy"])


def test_attachments_and_attached_messages_are_children_with_names_of_their_own(read):
    assert [(child.origin.name, texts(child)) for child in read(LETTER).embedded] == [
        ("list.txt", ["apples"]),
        ("list (2).txt", ["pears"]),
        ("Quote.msg", ["Quote", "Forty crates"]),
    ]


@pytest.mark.parametrize(
    ("bodies", "shown"),
    [
        ({HTML: b"<p>html</p>", RTF: compressed_rtf(rb"{\rtf1 rtf}"), BODY: "plain"}, "html"),
        ({HTML: b"<p> </p>", RTF: compressed_rtf(rb"{\rtf1 rtf}"), BODY: "plain"}, "rtf"),
        ({RTF: compressed_rtf(rb"{\rtf1\fromtext one\par two}")}, "one\ntwo"),
        ({HTML: "<p>привет</p>".encode("koi8-r"), INTERNET_CODEPAGE: 20866}, "привет"),
        ({BODY: Ansi("да".encode("cp1251")), CODEPAGE: 1251}, "да"),
        ({BODY: Ansi("可".encode("cp950")), LOCALE: 0x0404}, "可"),
    ],
)
def test_there_is_one_body_the_richest_that_has_text(parse, bodies, shown):
    assert texts(parse(msg_file(Message(bodies)))) == [shown]


def test_html_that_was_wrapped_in_rtf_keeps_its_structure(parse):
    assert parse(msg_file(Message({RTF: compressed_rtf(WRAPPED_HTML)}))).blocks == [Heading("Café да", level=2)]


def test_a_damaged_body_is_reported_and_gives_way_to_the_next(parse):
    document = parse(msg_file(Message({RTF: bytes(40), BODY: "plain"})))
    assert (texts(document), ending(document)) == (["plain"], ("partial", "corrupt"))


def test_a_stream_shorter_than_its_size_is_reported(parse):
    data = bytearray(msg_file(Message({BODY: "pears " * 1000})))
    size = data.index("__substg1.0_1000001F".encode("utf-16-le")) + 120
    data[size : size + 4] = (99_000).to_bytes(4, "little")
    document = parse(bytes(data))
    assert (document.text.count("pears"), ending(document)) == (1000, ("partial", "truncated"))


def test_a_large_attachment_streams_byte_for_byte(parse):
    data = random.Random(1).randbytes(1_500_001)
    document = parse(msg_file(Message({}, [], [{DATA: data}])))
    assert (document.embedded[0].origin.sha256, document.status.code) == (hashlib.sha256(data).hexdigest(), "success")


def test_compressed_rtf_may_refer_to_the_dictionary_and_to_what_it_is_writing():
    # "{\rtf1" from the dictionary, " ab", seven bytes from two back, "}", and the end.
    body = bytes([0b01010001]) + b"\x00\x04 ab" + (214 << 4 | 5).to_bytes(2) + b"}" + (224 << 4).to_bytes(2)
    assert decompressed(bytes(8) + b"LZFu" + bytes(4) + body, Context()) == rb"{\rtf1 ababababa}"


def test_the_header_that_a_message_arrived_with_fills_the_gaps(parse):
    header = "From: Ana <ana@example.org>\r\nX-Mailer: Quill\r\n\r\n"
    document = parse(msg_file(Message({SENDER: "Ana", SENDER_ADDRESS: "/O=ORCHARD", TRANSPORT: header})))
    assert (document.metadata.authors, document.extra["mail:x-mailer"]) == (("Ana <ana@example.org>",), ["Quill"])


def test_a_picture_that_the_body_shows_is_inline(parse):
    logo = {FILENAME: "logo.gif", MIME: "image/gif", CONTENT_ID: "logo", DATA: b"GIF89a"}
    assert [block.inline for block in parse(msg_file(Message({}, [], [logo]))).blocks] == [True]


def test_an_appointment_shows_its_place(parse):
    in_msg = msg_file(Message({CLASS: "IPM.Appointment", 0x8001: "The barn"}), long_ids=[0x8501, 0x8208])
    in_tnef = tnef_file(Message({CLASS: "IPM.Appointment", 0x8208: "The barn"}))
    assert texts(parse(in_msg)) == texts(parse(in_tnef)) == ["Location: The barn"]


def test_an_attached_appointment_shows_its_place_too(parse):
    attached = {METHOD: 5, DATA: Message({CLASS: "IPM.Appointment", 0x8000: "The barn"})}
    document = parse(msg_file(Message({SUBJECT: "Fwd"}, attachments=[attached]), long_ids=[0x8208]))
    assert texts(document.embedded[0]) == ["Location: The barn"]


def test_a_contact_shows_its_fields(parse):
    document = parse(msg_file(Message({CLASS: "IPM.Contact", NAME: "Bo", 0x3A1C: "555 0100"})))
    assert texts(document) == ["Name: Bo\nMobile phone: 555 0100"]


def test_old_tnef_has_attributes_in_place_of_properties(parse):
    attributes = [(1, 0x18004, b"Hello\0"), (2, 0x69002, bytes(14)), (2, 0x18010, b"A.TXT\0"), (2, 0x6800F, b"one")]
    document = parse(tnef_file(Message({})) + b"".join(tnef_attribute(*each) for each in attributes) + b"\r\n")
    assert (document.metadata.title, ending(document)) == ("Hello", ("success", None))
    assert [(child.origin.name, texts(child)) for child in document.embedded] == [("A.TXT", ["one"])]


def test_cut_tnef_keeps_what_precedes_the_cut(parse):
    document = parse(tnef_file(LETTER)[:-30])
    assert ending(document) == ("partial", "truncated")
    assert [texts(child) for child in document.embedded] == [["apples"], ["pears"]]


def test_a_pst_gives_each_folder_with_its_messages(parse):
    pytest.importorskip("pypff")
    first, second = Message({SUBJECT: "\x01\x05Re: one"}), Message({SUBJECT: "two"})
    document = parse(pst_file({"Inbox": [first, second], "Empty": [], "Sent": [second]}))
    assert texts(document) == ["Inbox", "Sent"]
    assert [(child.extra["mail:folder"], child.metadata.title) for child in document.embedded] == [
        (["Inbox"], "Re: one"),
        (["Inbox"], "two"),
        (["Sent"], "two"),
    ]


def test_an_item_of_a_custom_class_in_a_pst_keeps_its_attachments(parse):
    document = only_message(parse, Message({CLASS: "IPM.Orchard"}, [], [{DATA: b"apples"}]))
    assert [texts(child) for child in document.embedded] == [["apples"]]


def test_a_damaged_message_in_a_pst_costs_only_itself(parse):
    pytest.importorskip("pypff")
    data = bytearray(pst_file({"Inbox": [Message({SUBJECT: name}) for name in ("one", "two", "three")]}))
    heap = data.rindex(b"\xec\xbc", 0, data.index("two".encode("utf-16-le")))
    data[heap] = 0
    document = parse(bytes(data))
    assert [child.metadata.title for child in document.embedded] == ["one", None, "three"]
    assert ending(document) == ("partial", "embedded")


@pytest.mark.parametrize("name", ["msg/letter.msg", "tnef/letter.tnef", "pst/letter.pst"])
def test_a_saved_file_reads_the_same_as_a_path_and_as_a_stream(parse, name):
    if name.endswith(".pst"):
        pytest.importorskip("pypff")
    assert "Forty crates" in parse(FIXTURES / name).text
    assert parse(Pipe((FIXTURES / name).read_bytes())).markdown == parse(FIXTURES / name).markdown
