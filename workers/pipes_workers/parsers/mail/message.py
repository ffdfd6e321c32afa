"""Shared by all mail formats: the metadata, the header lines and the names of attachments."""

import os.path
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from pipes_core.model.blocks import Block, Heading, Image, Paragraph, Rule
from pipes_core.parsing import Facts, Item, TextBuilder
from pipes_core.parsing.dates import iso_date

_SHOWN = ("from", "to", "cc", "bcc")


class MessageInfo(Struct):
    """Keys are header names in lower case. Each address is a value of its own."""

    subject: str = ""
    date: datetime | str | None = None
    addresses: dict[str, list[str]] = field(default_factory=dict)
    others: list[tuple[str, str]] = field(default_factory=list)
    details: list[tuple[str, str]] = field(default_factory=list)
    """Like `others`, but shown too."""
    modified: datetime | None = None

    def facts(self) -> Facts:
        facts = Facts()
        facts.set("title", self.subject)
        facts.set("created", self.date)
        facts.set("modified", self.modified)
        for author in self.addresses.get("from") or self.addresses.get("sender", []):
            facts.set("authors", author)
        for name, addresses in self.addresses.items():
            for address in addresses:
                facts.add(f"mail:{name}", address)
        for name, value in (*self.others, *self.details):
            facts.add(f"mail:{name}", value)
        return facts

    def items(self, with_facts: bool = True) -> Iterator[Item]:
        """The metadata, then the lines that a mail program shows above the body."""
        if with_facts:
            yield from self.facts()
        lines = [(name, ", ".join(self.addresses.get(name, ()))) for name in _SHOWN]
        date = iso_date(self.date) if isinstance(self.date, datetime) else self.date
        builder = TextBuilder()
        for label, value in (*lines, ("date", date), *self.details):
            if value:
                builder.add(f"{label.replace('-', ' ').capitalize()}:", ("bold",))
                builder.add(f" {value}\n")
        blocks: list[Block] = [Heading(self.subject, level=1)] if self.subject else []
        yield [*blocks, Paragraph(*builder.take(), role="header")] if builder else blocks


def mailbox(name: str, address: str) -> str:
    """`Name <address>`, or whichever of the two is there."""
    name, address = name.strip(" '\""), address.strip()
    return f"{name} <{address}>" if name and address and address.lower() not in name.lower() else name or address


def has_text(item: Item) -> bool:
    return isinstance(item, list) and any(not isinstance(block, Image | Rule) for block in item)


class AttachmentNames:
    """Keeps two attachments with one name apart: `a.txt`, then `a (2).txt`."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def unique(self, name: str | None) -> str | None:
        name = name and name.replace("\\", "/").rpartition("/")[2].strip()
        if not name:
            return None
        (stem, extension), key = os.path.splitext(name), name.casefold()
        while name.casefold() in self._uses:
            self._uses[key] += 1
            name = f"{stem} ({self._uses[key]}){extension}"
        self._uses[name.casefold()] = 1
        return name
