import base64
import hashlib
import quopri
import random

import pytest

from tests.support import FIXTURES, Pipe, ending, texts

LETTER = (FIXTURES / "eml/letter.eml").read_bytes()


@pytest.fixture
def read(parse):
    return lambda message: parse(message if isinstance(message, bytes) else message.encode(), parse_as="message/rfc822")


def multipart(kind, *parts):
    boundary = f"{kind}{len(''.join(parts))}"
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={boundary}\n\n{body}--{boundary}--"


def part(media_type, text):
    return f"Content-Type: {media_type}\n\n{text}"


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n"])
def test_a_letter_has_its_header_one_body_and_its_attachments(parse, line_break):
    document = parse(LETTER.replace(b"\n", line_break))
    assert ending(document) == ("success", None)
    assert texts(document) == [
        "Café and cider",
        "From: Ana Rouß <ana@example.org>\nTo: Berg, Bo <bo@example.org>, cy@example.org\nDate: 2025-09-12T08:30:00Z",
        "The rich form, déjà.",
    ]
    assert [(child.origin.name, texts(child)[-1]) for child in document.embedded] == [
        ("list.txt", "apples"),
        ("list (2).txt", "pears"),
        (None, "Forty crates"),
    ]
    assert document.embedded[1].origin.size == len("pears")


def test_headers_become_metadata(parse):
    document = parse(LETTER)
    metadata = document.metadata
    assert (metadata.title, metadata.authors) == ("Café and cider", ("Ana Rouß <ana@example.org>",))
    assert metadata.created == "2025-09-12T08:30:00Z"
    assert document.extra["mail:to"] == ["Berg, Bo <bo@example.org>", "cy@example.org"]
    assert document.extra["mail:message-id"] == ["<1@example.org>"]


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        (b"=?utf-8?b?0A==?=\n =?UTF-8?B?tNCw?= net", "да net"),
        (b"=?koi8-r?q?=C4?= =?latin1*fr?q?=E9_a?=", "дé a"),
        (b"=?no-such?q?plain?= =?broken", "plain =?broken"),
        ("Grüße".encode(), "Grüße"),
        (b"lost its\nindent", "lost its indent"),
    ],
)
def test_a_subject_is_decoded_however_it_was_written(read, subject, title):
    assert read(b"Subject: " + subject + b"\nTo: a@example.org\n\nbody").metadata.title == title


@pytest.mark.parametrize(
    ("date", "created"),
    [
        ("1 Feb 99 23:05 EST", "1999-02-02T04:05:00Z"),
        ("Mon, 16 May 2016 at 9:30:32 PM GMT+1", "2016-05-16T20:30:32Z"),
        ("16 May 2016 09:30:32 -0330 (NST)", "2016-05-16T13:00:32Z"),
        ("Mon May 16 09:30:32 2016", "2016-05-16T09:30:32"),
        ("31 Feb 2016 09:30:32 +0000", None),
        ("yesterday", None),
    ],
)
def test_a_date_is_read_if_it_can_be_and_never_costs_the_message(read, date, created):
    document = read(f"Date: {date}\n\nbody")
    assert (document.metadata.created, texts(document)[-1], ending(document)) == (created, "body", ("success", None))


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ("filename*=utf-8''%D0%B4%D0%B0.txt; filename=da.txt", "да.txt"),
        ("filename*1=\"b.txt\"; filename*0*=latin1'fr'%E9", "éb.txt"),
        ('filename="=?utf-8?q?=C3=A9.txt?="', "é.txt"),
        ('filename="C:\\in\\a;b.txt"', "a;b.txt"),
        ("filename=two words.txt", "two words.txt"),
    ],
)
def test_an_attachments_name_is_decoded(read, parameters, name):
    assert read(f"Content-Disposition: attachment; {parameters}\n\ntext").embedded[0].origin.name == name


PLAIN, HTML = part("text/plain", "plain"), part("text/html", "<p>html</p>")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (multipart("alternative", HTML, PLAIN), ["html"]),
        (multipart("alternative", PLAIN, part("text/html", "<p> </p>")), ["plain"]),
        (multipart("alternative", PLAIN, part("text/watch-html", "small"), multipart("related", HTML)), ["html"]),
        (multipart("alternative", PLAIN, multipart("mixed", HTML, part("text/plain", "footer"))), ["html", "footer"]),
        (multipart("mixed", PLAIN, multipart("alternative", PLAIN, HTML), PLAIN), ["plain", "html", "plain"]),
        ("Content-Type: multipart/mixed; boundary=absent\n\nall there is", ["all there is"]),
        (part("text/plain; format=flowed", "one \ntwo\n> a \n> b\n-- \nAna"), ["one two\n> a b\n-- \nAna"]),
        ("X-Mailer: Quill\nno blank line", ["no blank line"]),
    ],
)
def test_the_body_is_given_once(read, message, shown):
    document = read(message)
    assert (texts(document), document.embedded, ending(document)) == (shown, [], ("success", None))


def test_a_file_inside_an_alternative_is_kept(read):
    document = read(multipart("alternative", PLAIN, multipart("mixed", part("text/plain; name=a.txt", "file"), HTML)))
    assert [texts(child) for child in document.embedded] == [["file"]]


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("BASE64", "YXBw\nbGVzIQ"),
        ("base64", "YQ==\ncHBsZXMh"),
        ("base64", "YXBwbGVzIQ==\n-- \nSent through the list"),
        ("quoted-printable", "app=  \nles=21"),
        ("x-uuencode", "begin 644 a\n'87!P;&5S(0``\n`\nend"),
    ],
)
def test_transfer_encodings_are_undone_even_when_sloppy(read, encoding, body):
    assert texts(read(f"Content-Transfer-Encoding: {encoding}\n\n{body}\n")) == ["apples!"]


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("base64", lambda data: base64.encodebytes(data).replace(b"\n", b"\r\n")),
        ("base64", base64.b64encode),
        ("quoted-printable", lambda data: quopri.encodestring(data).replace(b"\n", b"\r\n")),
        ("binary", bytes),
    ],
)
def test_a_large_attachment_streams_byte_for_byte(parse, encoding, encode):
    data = b"\0" + random.Random(1).randbytes(1_500_000).translate(None, b"\r\n")
    message = multipart("mixed", f"Content-Disposition: attachment\nContent-Transfer-Encoding: {encoding}\n\n@", PLAIN)
    document = parse(Pipe(message.encode().replace(b"@", encode(data))), parse_as="message/rfc822")
    assert document.embedded[0].origin.sha256 == hashlib.sha256(data).hexdigest()
    assert (texts(document), document.status.spool, document.embedded[0].status.spool) == (["plain"], None, None)


def test_a_cut_message_keeps_what_it_has(parse):
    document = parse(LETTER[: LETTER.index(b"Content-Type: text/html")])
    assert (texts(document)[-1], ending(document)) == ("The plain form.", ("partial", "truncated"))


def test_endless_nesting_costs_only_its_own_part(read):
    deep = PLAIN
    for _ in range(100):
        deep = multipart("mixed", deep)
    document = read(multipart("mixed", deep, HTML))
    assert (texts(document), ending(document)) == (["html"], ("partial", "limit"))


def test_an_encrypted_message_says_so(read):
    document = read("Subject: Secret\n" + multipart("encrypted", part("application/octet-stream", "\1\2")))
    assert (document.metadata.title, ending(document)) == ("Secret", ("partial", "encrypted"))


def test_a_saved_page_is_its_text_with_its_pictures_inline(parse):
    picture = "Content-Location: https://example.org/a.gif\n" + part("image/gif", "GIF89a")
    page = multipart("related", HTML, part("text/css", "p {}"), picture)
    document = parse(f"From: <Saved by a browser>\nSubject: Page\nMIME-Version: 1.0\n{page}".encode())
    assert (document.text, document.metadata.title, document.metadata.authors) == ("html\n", "Page", ())
    assert [child.origin.name for child in document.embedded] == ["a.gif"]


def test_apple_mails_own_notes_stay_out(parse):
    message = b"From: ana@example.org\nSubject: Hi\n\nbody\n"
    assert texts(parse(b"%d   \n%b<?xml version='1.0'?><plist/>" % (len(message), message)))[-1] == "body"


def test_the_first_boundary_may_follow_the_header_with_no_blank_line(read):
    message = "Subject: Pears\n" + multipart("mixed", part("text/plain", "Ripe.")).replace("\n\n", "\n", 1)
    assert texts(read(message)) == ["Pears", "Ripe."]
