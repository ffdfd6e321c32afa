"""A chunk while it is being filled, and how much it may hold."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from pipes_core.errors import ConfigError
from pipes_core.model.blocks import Block
from pipes_core.records.models import load_tokenizer
from pipes_core.records.settings import ChunkSettings

CONTEXT_GAP = "\n\n"


class ChunkBudget:
    """Without a tokenizer there are no tokens to spend, and every text costs none."""

    def __init__(self, settings: ChunkSettings) -> None:
        self.characters, self.tokens = settings.characters, 0
        self._tokenizer = None
        if settings.tokenizer and not settings.tokens:
            raise ConfigError("`tokenizer` needs `tokens`, the most that a chunk may have")
        if settings.tokens:
            if not settings.tokenizer:
                raise ConfigError("`tokens` needs a `tokenizer`, or `embeddings` with a model that has one")
            self._tokenizer = load_tokenizer(settings.tokenizer)
            self.tokens = settings.tokens - self._tokenizer.special_count

    def count(self, text: str) -> int:
        return self._tokenizer.count(text) if self._tokenizer else 0

    def holds(self, text: str, parts: int = 1) -> bool:
        """Whether the text fits in one of so many equal parts of a chunk."""
        return len(text) <= self.characters // parts and self.count(text) <= self.tokens // parts

    def longest(self, text: str, tokens: int, before: str = "", after: str = "") -> int:
        """The length of the text's longest start that takes at most so many tokens between the two others."""
        if self.count(before + text + after) <= tokens:
            return len(text)
        return bisect_right(range(1, len(text)), tokens, key=lambda end: self.count(before + text[:end] + after))

    def context(self, names: Iterable[str]) -> dict[str, str]:
        """Each name with its line, in a quarter of a chunk. The first and the last say most, so they are kept."""
        lines = list(dict.fromkeys(filter(None, names)))
        while len(lines) > 2 and not self.holds("\n".join(lines), 4):
            del lines[1]
        if self.holds("\n".join(lines), 4):
            return dict(zip(lines, lines, strict=True))
        parts = 4 * len(lines)
        starts = {name: name[: self.characters // parts] for name in lines}
        return {name: start[: self.longest(start, self.tokens // parts)].rstrip() for name, start in starts.items()}


class Draft:
    """Each piece's tokens are counted once, and added up."""

    def __init__(self, budget: ChunkBudget, context: dict[str, str]) -> None:
        self._budget, self.context = budget, context
        self._characters = budget.characters
        self._tokens = budget.tokens - (budget.count("\n".join(context.values()) + CONTEXT_GAP) if context else 0)
        self.parts: list[str] = []
        self.blocks: list[Block] = []
        self.is_fresh = False
        """Whether it holds more than the overlap or header repeated from the last chunk."""
        self.has_body = False
        """It holds more than headings or a table's header."""

    @property
    def is_small(self) -> bool:
        return self._characters * 2 > self._budget.characters and self._tokens * 2 >= self._budget.tokens

    def fits(self, gap: str, text: str) -> bool:
        text = gap + text if self.parts else text
        return len(text) <= self._characters and self._budget.count(text) <= self._tokens

    def reach(self, gap: str, text: str, start: int, closing: str) -> int:
        """How far the text fits from `start`, with `closing` after it."""
        gap = gap if self.parts else ""
        room = max(0, self._characters - len(gap) - len(closing))
        return start + self._budget.longest(text[start : start + room], self._tokens, gap, closing)

    def add_if_fits(self, gap: str, text: str, block: Block | None, start: int = 0) -> bool:
        gap = gap if self.parts else ""
        if len(gap) + len(text) - start > self._characters:
            return False
        text = gap + text[start:]
        if (tokens := self._budget.tokens and self._budget.count(text)) > self._tokens:
            return False
        self._characters -= len(text)
        self._tokens -= tokens
        self._append(text, block)
        return True

    def finish_with(self, gap: str, text: str, block: Block) -> None:
        self._append(gap + text if self.parts else text, block)

    def texts(self, context: str) -> Iterator[str]:
        """Nearly always one text. It is split if the tokenizer counts more for the whole than for its pieces."""
        text, before = "".join(self.parts), context and context + CONTEXT_GAP
        while (end := max(1, self._budget.longest(text, self._budget.tokens, before))) < len(text):
            word_end = max(text.rfind(" ", 0, end), text.rfind("\n", 0, end))
            if word_end > 0 and self._budget.count(before + text[:word_end]) <= self._budget.tokens:
                end = word_end
            yield text[:end]
            text = text[end:].lstrip()
        if text:
            yield text

    def _append(self, text: str, block: Block | None) -> None:
        self.parts.append(text)
        self.is_fresh = True
        if block is not None and not (self.blocks and self.blocks[-1] is block):
            self.blocks.append(block)
