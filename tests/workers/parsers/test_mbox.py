from tests.support import FIXTURES, Pipe, ending, texts

SEPARATOR = b"From ana@example.org Fri Sep 12 08:30:00 2025\r\n"


def mailbox(*messages):
    return b"".join(SEPARATOR + message + b"\r\n\r\n" for message in messages)


def test_only_a_separator_starts_a_message(parse):
    document = parse(FIXTURES / "mbox/two.mbox")
    assert [texts(child) for child in document.embedded] == [
        ["One", "From: ana@example.org", "From the north slope.", "From Monday at 10:30 we pick pears."],
        ["Two", "From: bo@example.org", "Agreed."],
    ]


def test_one_bad_message_never_costs_the_others(parse):
    cut = b"Content-Type: multipart/mixed; boundary=x\r\n\r\n--x\r\n\r\nhalf"
    document = parse(mailbox(b"Subject: One", cut, bytes(range(256)), b"Subject: Four"), parse_as="application/mbox")
    assert [child.metadata.title for child in document.embedded] == ["One", None, None, "Four"]
    assert (texts(document.embedded[1]), ending(document)) == (["half"], ("partial", "embedded"))


def test_small_and_large_messages_stream_whole_with_no_spool(parse):
    sizes = [3000 if number % 200 else 700_000 for number in range(500)]
    messages = [b"Subject: %d\r\n\r\n%b" % (size, b"12345678\r\n" * (size // 10)) for size in sizes]
    document = parse(Pipe(mailbox(*messages)))
    assert [child.origin.size for child in document.embedded] == [len(message) + 2 for message in messages[:-1]] + [
        len(messages[-1]) + 4
    ]
    assert {each.status.spool for each in (document, *document.embedded)} == {None}


def test_a_message_with_a_raw_binary_attachment_is_read(parse):
    attachment = bytes(range(256)) * 4
    message = parse(
        b"From ada@example.org Mon Jan  1 10:00:00 2024\nFrom: ada@example.org\n"
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nThe data.\n--b\n"
        b"Content-Type: application/octet-stream\nContent-Transfer-Encoding: binary\n\n" + attachment + b"\n--b--\n"
    ).embedded[0]
    assert "The data." in message.text
    assert message.embedded[0].origin.size == len(attachment)


def test_the_first_line_of_a_patch_separates_only_in_a_mailbox_of_patches(parse):
    patch = b"From %b Mon Sep 17 00:00:00 2001\r\nFrom: bo@example.org\r\nSubject: Prune\r\n\r\n" % (b"5e" * 20)
    letters = parse(mailbox(b"Subject: One\r\n\r\nHere it is.\r\n\r\n" + patch, b"Subject: Two"))
    assert [child.metadata.title for child in letters.embedded] == ["One", "Two"]
    assert [child.metadata.title for child in parse(patch * 2).embedded] == ["Prune", "Prune"]
