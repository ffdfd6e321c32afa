import hashlib
import struct

import pytest
from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4
from cryptography.hazmat.primitives.ciphers import Cipher

from pipes_core.parsing import Context
from pipes_core.source import Source
from pipes_workers.containers.ole.crypto import decrypt_ole
from pipes_workers.containers.ole.escher import record_at
from pipes_workers.containers.ole.writer import compound_file
from pipes_workers.parsers.ppt.persist import last_edit, read_directory
from tests.support import FIXTURES, Pipe, ending
from tests.workers.parsers.binary_files import record, streams_of, wide, words

FOLDER = FIXTURES / "office_crypto"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PROTECTED = ["rc4.doc", "xor.doc", "rc4.xls", "xor.xls", "standard.docx", "agile.docx"]


@pytest.mark.parametrize("name", PROTECTED)
def test_the_right_password_among_others_opens_the_document(parse, name):
    document = parse(FOLDER / name, passwords=("wrong", "sesame"))
    assert ending(document) == ("success", None)
    assert "dawn" in document.text


@pytest.mark.parametrize("name", PROTECTED)
def test_without_it_the_reason_is_encrypted(parse, name):
    assert ending(parse(FOLDER / name, passwords=("wrong",))) == ("failed", "encrypted")


def test_a_default_password_is_tried_unasked(parse):
    assert "dawn" in parse(FOLDER / "default-password.xlsx").text


def test_a_package_has_its_own_type_once_it_is_decrypted(parse):
    data = (FOLDER / "standard.docx").read_bytes()
    assert parse(Pipe(data), passwords=("sesame",)).content_type == DOCX
    assert parse(data, name="secret.docx").content_type == "application/x-tika-ooxml-protected"


def test_a_package_may_not_ask_for_endless_hashing(parse):
    streams = streams_of((FOLDER / "agile.docx").read_bytes())
    info = streams["EncryptionInfo"].replace(b'spinCount="', b'spinCount="9999')
    document = parse(compound_file({"EncryptionInfo": info, "EncryptedPackage": streams["EncryptedPackage"]}))
    assert ending(document) == ("failed", "corrupt")


def crypto_api(password, bits):
    """A function that encrypts a block, and the header that describes its key."""
    salt, verifier = bytes(range(16)), bytes(range(16, 32))
    base = hashlib.sha1(salt + wide(password)).digest()

    def encrypted(data, block=0):
        key = hashlib.sha1(base + words(block)).digest()[: bits // 8].ljust(16, b"\0")
        return Cipher(ARC4(key), None).encryptor().update(data)

    proof = encrypted(verifier + hashlib.sha1(verifier).digest())
    header = words(0x20002, 4, 32, 4, 0, 0x6801, 0x8004, bits, 1, 0, 0, 16) + salt + proof[:16] + words(20) + proof[16:]
    return encrypted, header


@pytest.mark.parametrize("bits", [40, 128])
def test_a_presentation_is_decrypted_by_object_by_picture_field_and_with_its_properties(bits):
    encrypted, header = crypto_api("/01Hannes Ruescher/01", bits)
    document, session = record(0x3E8, b"the document"), record(0x2F14, header)
    stream = encrypted(document, 1) + session
    directory = record(0x1772, words(2 << 20 | 1, 0, len(document)))
    edit = record(0xFF5, words(0, 0, 0, len(stream), 1, 3, 0, 2))
    fields = [struct.pack("<HHI", 0x6E00, 0xF01E, 24), bytes(16), b"\xff", b"picture"]
    descriptors = words(1) + struct.pack("<IIHB5x", 8, 5, 7, 2) + wide("\5S\0")
    streams = {
        "PowerPoint Document": stream + directory + edit,
        "Current User": record(0xFF6, words(20, 0xF3D1C4DF, len(stream + directory))),
        "Pictures": b"".join(map(encrypted, fields * 2)),
        "EncryptedSummary": encrypted(words(13, len(descriptors))) + encrypted(b"facts", 7) + encrypted(descriptors),
    }
    ole = decrypt_ole(Source(compound_file(streams)), Context())
    assert ole.read("PowerPoint Document") == document + session + directory + edit
    assert (ole.read("Pictures"), ole.read("\5S")) == (b"".join(fields * 2), b"facts")


def test_a_saved_presentation_reads_the_same_once_it_is_encrypted(parse):
    original = (FIXTURES / "structure" / "talk.ppt").read_bytes()
    streams = streams_of(original)
    encrypted, header = crypto_api("sesame", 128)
    stream = bytearray(streams["PowerPoint Document"])
    edit = last_edit(bytes(stream), streams["Current User"])
    offsets = read_directory(edit).offsets
    for number, start in offsets.items():
        end = record_at(bytes(stream), start).end
        stream[start:end] = encrypted(stream[start:end], number)
    session = max(offsets) + 1
    offsets[session] = len(stream)
    stream += record(0x2F14, header)
    directory = record(0x1772, b"".join(words(1 << 20 | number, start) for number, start in offsets.items()))
    current_user = record(0xFF6, words(20, 0xF3D1C4DF, len(stream + directory)))
    stream += directory + record(0xFF5, words(0, 0, 0, len(stream), edit.number(16), session + 1, 0, session))
    protected = compound_file({"PowerPoint Document": bytes(stream), "Current User": current_user})

    assert ending(parse(protected)) == ("failed", "encrypted")
    opened = parse(protected, passwords=("sesame",))
    assert (ending(opened), opened.text) == (("success", None), parse(original).text)
