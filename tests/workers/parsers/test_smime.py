"""Signed and encrypted mail reads the same from the Internet and from Outlook."""

import base64
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from tests.support import ending, texts
from tests.workers.parsers.outlook_files import Message, msg_file

SUBJECT, DATA, FILENAME, MIME = 0x0037, 0x3701, 0x3707, 0x370E
ENTITY = b"Content-Type: text/plain\r\n\r\nForty crates"
BINARY = [pkcs7.PKCS7Options.Binary]


@pytest.fixture(scope="module")
def holder():
    key, name, day = (
        rsa.generate_private_key(65537, 2048),
        x509.Name.from_rfc4514_string("CN=Ana"),
        datetime(2025, 1, 1),
    )
    return x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(key, hashes.SHA256()), key


@pytest.fixture(params=["eml", "msg"])
def read(request, parse):
    def read(data, name="smime.p7m", media_type="application/pkcs7-mime"):
        if request.param == "msg":
            return parse(
                msg_file(Message({SUBJECT: "Hi"}, attachments=[{FILENAME: name, MIME: media_type, DATA: data}]))
            )
        header = f"Subject: Hi\nContent-Type: {media_type}; name={name}\nContent-Transfer-Encoding: base64\n\n"
        return parse(header.encode() + base64.encodebytes(data), parse_as="message/rfc822")

    return read


def signed(holder, content, *options):
    builder = pkcs7.PKCS7SignatureBuilder().set_data(content).add_signer(*holder, hashes.SHA256())
    return builder.sign(Encoding.DER, [*BINARY, *options])


def test_a_message_inside_its_signature_is_read(read, holder):
    document = read(signed(holder, ENTITY))
    assert ([texts(child) for child in document.embedded], ending(document)) == ([["Forty crates"]], ("success", None))


def test_a_signed_file_keeps_its_name(read, holder):
    (child,) = read(signed(holder, b"apples"), "list.txt.p7m").embedded
    assert (child.origin.name, texts(child)) == ("list.txt", ["apples"])


def test_content_that_was_streamed_in_pieces_is_joined(read):
    opening = bytes.fromhex("3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480")
    pieces = b"".join(bytes((4, len(piece))) + piece for piece in (ENTITY[:32], ENTITY[32:]))
    assert texts(read(opening + pieces + bytes(6) + b"\4\1!").embedded[0]) == ["Forty crates"]


def test_a_cut_message_keeps_its_start(read, holder):
    data = signed(holder, ENTITY)
    document = read(data[: data.index(b" crates")])
    assert (texts(document.embedded[0]), ending(document)) == (["Forty"], ("partial", "truncated"))


def test_a_signature_without_content_stays_a_file(read, holder):
    data = signed(holder, ENTITY, pkcs7.PKCS7Options.DetachedSignature)
    assert [(child.origin.name, child.origin.size) for child in read(data).embedded] == [("smime.p7m", len(data))]


def test_an_encrypted_message_says_so(read, holder):
    data = pkcs7.PKCS7EnvelopeBuilder().set_data(ENTITY).add_recipient(holder[0]).encrypt(Encoding.DER, BINARY)
    assert ending(read(data)) == ("partial", "encrypted")
    assert ending(read(b"Version: 1", "version", "application/pgp-encrypted")) == ("partial", "encrypted")
