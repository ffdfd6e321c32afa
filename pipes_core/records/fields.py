"""The fields of records. Each output maps these few types to its own."""

import re
from typing import Any, Literal, NamedTuple

# A dot would nest in OpenSearch, a leading underscore is its own, and PostgreSQL cuts a name at 63 bytes.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")


class Vector(NamedTuple):
    """The type of a field that holds this many numbers, such as an embedding."""

    dimensions: int


Record = dict[str, Any]
RecordKind = Literal["documents", "chunks"]
FieldType = Literal["token", "word", "words", "text", "date", "integer", "integers", "number", "flag", "json"] | Vector
"""A `token` is matched whole, a `text` is searched, and a `word` both. A `date` is ISO 8601, and may lack a zone."""

FILE_FIELDS: dict[str, FieldType] = {"file_modified": "date", "owner": "token", "group": "token", "readers": "words"}
"""What the source tells of a file. They can change while its content stays the same."""
_MAIL_HEADER: dict[str, FieldType] = {"sender": "word", "recipients": "words", "sent": "date"}
MAIL_FIELDS: dict[str, FieldType] = {**_MAIL_HEADER, "has_attachments": "flag"}
MAIL_TYPES = ("message/rfc822", "message/x-emlx", "application/vnd.ms-outlook", "application/vnd.ms-tnef")
REPLACEABLE = frozenset({*FILE_FIELDS, *MAIL_FIELDS, "inline"})
"""Fields that are left out if a job uses their name for one of its own, as by renaming `extra.owner`."""

FIELDS: dict[RecordKind, dict[str, FieldType]] = {
    "documents": {
        "id": "token",
        "parent_id": "token",
        "root_id": "token",
        "key": "token",
        "uri": "word",
        "embedded_path": "integers",
        "name": "word",
        "content_type": "token",
        "size": "integer",
        "sha256": "token",
        "status": "token",
        "reason": "token",
        "message": "word",
        "title": "text",
        "authors": "words",
        "description": "text",
        "keywords": "words",
        "languages": "words",
        "language": "token",
        "created": "date",
        "modified": "date",
        "page_count": "integer",
        "width": "integer",
        "height": "integer",
        "duration": "number",
        "inline": "flag",
        **FILE_FIELDS,
        **MAIL_FIELDS,
        "extra": "json",
        "extensions": "json",
        "text": "text",
    },
    "chunks": {
        "id": "token",
        "document_id": "token",
        "root_id": "token",
        "key": "token",
        "uri": "word",
        "name": "word",
        "content_type": "token",
        "title": "word",
        "authors": "words",
        "created": "date",
        "modified": "date",
        "position": "integer",
        "role": "token",
        "headings": "words",
        "pages": "integers",
        "boxes": "json",
        "sheet": "word",
        "language": "token",
        "inline": "flag",
        **FILE_FIELDS,
        **_MAIL_HEADER,
        "context": "word",
        "extra": "json",
        "text": "text",
    },
}

ALWAYS_KEPT = ("id", "root_id", "key")
"""What an output needs to find a file's records again."""
CHUNK_COUNT = "chunk_count"
"""On a root's record when chunks are written: how many the whole file has. It tells whether any should be there."""
PATH_FIELDS = ("name", "key")
"""A search for documents also looks in these. One for chunks does not, or a path would match all of a file's."""
PATH_WORDS = "path_words"
"""Holds those words where the output cannot split them itself."""
RESERVED = (CHUNK_COUNT, PATH_WORDS, "kind", "revision", "deleted", "search", "rowid")
"""Names that outputs use for fields of their own."""
IN_EXTRA = "extra."


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name.lower() in RESERVED:
        raise ValueError(
            f"{name!r} cannot name a field: start with a letter, use at most 63 letters, digits and _, "
            f"and avoid {', '.join(RESERVED)}"
        )
