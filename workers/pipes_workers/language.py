"""The transform `language`."""

from collections.abc import Iterator

from pipes_core.parsing import Context, Item
from pipes_core.parsing.language import LanguageSample


def detect(items: Iterator[Item], context: Context) -> Iterator[Item]:
    """It holds no block back, so a worker that dies loses no more text than it would without this."""
    sample = LanguageSample()
    for item in items:
        if isinstance(item, list) and sample.add(item):
            yield from sample.verdict()
            yield item
            yield from items
            return
        yield item
    yield from sample.verdict()
