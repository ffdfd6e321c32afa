"""Goes through a presentation's slides, each with what it shows of its master, and its notes."""

from collections.abc import Iterator
from typing import NamedTuple

from pipes_core.parsing import Context, Item, ParseError, batched
from pipes_workers.containers.ole.escher import Record, by_kind
from pipes_workers.parsers.ppt import records as kinds
from pipes_workers.parsers.ppt.deck import Deck, DeckPage
from pipes_workers.parsers.ppt.pages import Bullets, PageReader, PageSetting
from pipes_workers.parsers.ppt.styles import DEEPEST, master_bullets
from pipes_workers.parsers.ppt.text import BODY, CENTER_BODY, HALF_BODY, QUARTER_BODY

_MASTER_ID, _NOTES_ID, _FLAGS = 12, 16, 20  # [MS-PPT] 2.5.10: offsets in a SlideAtom
_SHOWS_MASTER = 0x1
_KINDS_OF_BODY = (CENTER_BODY, HALF_BODY, QUARTER_BODY)


class _Master(NamedTuple):
    parts: dict[int, Record]
    bullets: Bullets


_NO_MASTER = _Master({}, {})


class Slides:
    def __init__(self, deck: Deck, context: Context) -> None:
        self._deck = deck
        self._context = context
        self._masters: dict[int, _Master] = {}
        self._masters_shown: set[int] = set()

    def __iter__(self) -> Iterator[Item]:
        for number, page in enumerate(self._deck.slides, 1):
            readers = list(self._slide(page, number))
            yield from batched(block for reader in readers for block in reader.blocks())
            for reader in readers:
                yield from reader.embedded
            self._context.progress()
        # What is left belongs only to unused masters, bullets or backgrounds.
        yield from self._deck.objects.values()
        yield from self._deck.pictures.values()

    def _slide(self, page: DeckPage, number: int) -> Iterator[PageReader]:
        deck, parts = self._deck, self._parts(page, number)
        atom = parts.get(kinds.SLIDE_ATOM)
        master_id, notes_id, flags = (atom.number(at) if atom else 0 for at in (_MASTER_ID, _NOTES_ID, _FLAGS))
        master = self._master(master_id)
        yield self._read(page, parts, PageSetting(number, master.bullets, deck.slide_footers))
        if flags & _SHOWS_MASTER and master.parts and master_id not in self._masters_shown:
            self._masters_shown.add(master_id)
            yield self._read(deck.masters[master_id], master.parts, PageSetting(number, {}, is_master=True))
        if notes := deck.notes.pop(notes_id, None):
            yield self._read(notes, self._parts(notes, number), PageSetting(number, {}, deck.notes_footers, "note"))

    def _parts(self, page: DeckPage, number: int) -> dict[int, Record]:
        with self._context.tolerating(f"slide {number}"):
            return by_kind(self._deck.container(page))
        return {}

    def _read(self, page: DeckPage, parts: dict[int, Record], setting: PageSetting) -> PageReader:
        reader = PageReader(self._deck, page, setting)
        with self._context.tolerating(f"slide {setting.slide}"):
            reader.read(parts)
        return reader

    def _master(self, identifier: int) -> _Master:
        if identifier not in self._masters:
            self._masters[identifier] = _NO_MASTER  # stops the recursion if a master names itself
            if page := self._deck.masters.get(identifier):
                with self._context.tolerating("a master"):
                    self._masters[identifier] = self._read_master(self._deck.container(page))
        return self._masters[identifier]

    def _read_master(self, container: Record) -> _Master:
        parts = by_kind(container)
        if container.kind != kinds.MAIN_MASTER:  # a title master has the text styles of its own master
            if kinds.SLIDE_ATOM not in parts:
                raise ParseError("it does not name its main master")
            return _Master(parts, self._master(parts[kinds.SLIDE_ATOM].number(_MASTER_ID)).bullets)
        styles = [record for record in container.children() if record.kind == kinds.MASTER_STYLE]
        bullets = {style.instance: master_bullets(style) for style in styles}
        for kind, own in bullets.items():
            for depth in range(1, DEEPEST + 1):  # a depth holds only how it differs from the one above
                if depth - 1 in own and kind not in _KINDS_OF_BODY:
                    own.setdefault(depth, own[depth - 1])
        for kind in _KINDS_OF_BODY:
            bullets[kind] = bullets.get(BODY, {}) | bullets.get(kind, {})
        return _Master(parts, bullets)
