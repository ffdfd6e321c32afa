import io

import pytest

from pipes_workers.readers.text.charset import decode, decoded_pieces, marked_charset

FRENCH = "Le café près de l’hôtel coûte 5 €."
RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "これは日本語の文章です。文字コードを調べます。"


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        *[(FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")],
        *[(RUSSIAN, name) for name in ("cp1251", "cp866", "utf-16-le")],
        *[(JAPANESE, name) for name in ("cp932", "euc-jp", "iso2022-jp")],
        ("café", "cp1252"),
    ],
)
def test_text_reads_the_same_in_every_charset(text, charset):
    assert decode(text.encode(charset)) == text


@pytest.mark.parametrize("charset", ["utf-8", "cp1251"])
def test_the_charset_is_decided_at_the_first_bytes_that_are_not_ascii(charset):
    text = "plain words\n" * 100_000 + RUSSIAN
    assert "".join(decoded_pieces(io.BytesIO(text.encode(charset)))) == text


@pytest.mark.parametrize("charset", ["utf-8", "cp932"])
def test_a_character_may_straddle_two_pieces(charset):
    text = "a" + JAPANESE * 5000
    assert decode(text.encode(charset)) == text


@pytest.mark.parametrize(
    ("text", "charset", "label"),
    [
        ("Größe", "cp1252", "iso-8859-1"),
        ("“quoted”", "cp1252", "us-ascii"),
        ("Größe", "cp437", "IBM437"),
        ("Hello", "cp500", "cp500"),
        ("Größe", "utf-7", "utf-7"),
        ("日本語", "utf-16-le", "utf_16"),
    ],
)
def test_a_declared_charset_is_believed(text, charset, label):
    assert decode(text.encode(charset), label) == text


@pytest.mark.parametrize(
    ("charset", "label"),
    [("utf-8", "latin1"), ("cp1252", "utf-8"), ("utf-16", "latin1"), *[("cp1252", x) for x in ("?", "zlib", "idna")]],
)
def test_a_label_that_cannot_be_true_is_ignored(charset, label):
    assert decode(FRENCH.encode(charset), label) == FRENCH


def test_a_bad_byte_in_utf_8_costs_only_itself():
    assert decode(RUSSIAN.encode() + b"\xff!") == RUSSIAN + "\ufffd!"


def test_strings_that_end_in_zero_are_not_taken_for_utf_16():
    assert marked_charset(b"hello\0world\0") is None


def test_text_that_is_labelled_ascii_and_is_not_is_detected():
    assert decode(JAPANESE.encode("cp932"), "US-ASCII") == JAPANESE
