"""What a document's body text looks like, going by the pages so far."""

from pipes_workers.parsers.pdf.layout.page import BOLD, MONOSPACED, Line

_USUAL_SIZE = 12.0
_TELLING_LENGTH = 200  # characters; a page with fewer may hold nothing but a title
_SAMPLED_LINES = 16


class Typeface:
    def __init__(self) -> None:
        self.size = _USUAL_SIZE
        self.length = 0
        """The characters so far."""
        self._sizes: dict[float, int] = {}
        self._bold = self._monospaced = 0

    def has_code(self) -> bool:
        """In a document that is typewritten throughout, a fixed width means nothing."""
        return 3 * self._monospaced < 2 * self.length

    def is_bold(self) -> bool:
        return 2 * self._bold > self.length

    def learn(self, lines: list[Line]) -> None:
        sizes = self._sizes
        stride = 1 + len(lines) // _SAMPLED_LINES
        for line in lines[::stride]:
            count = stride * len(line.text)
            size = (2 * line.size + 0.5) // 1 / 2
            sizes[size] = sizes.get(size, 0) + count
            self.length += count
            self._bold += count if line.style & BOLD else 0
            self._monospaced += count if line.style & MONOSPACED else 0
        most = 0
        for size, count in sizes.items():
            if count > most:
                self.size, most = size, count
        if sizes and self.length < _TELLING_LENGTH:
            self.size = min(self.size, max(_USUAL_SIZE, min(sizes)))
