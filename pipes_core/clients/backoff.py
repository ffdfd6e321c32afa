"""The pace of retries, for services whose libraries retry at once or not at all."""

import random
from collections.abc import Callable, Iterator
from time import sleep

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0


def doubling(wait: float, longest: float) -> Iterator[float]:
    while True:
        yield wait
        wait = min(2 * wait, longest)


def tries(attempts: int, asked_wait: Callable[[], float | None] = lambda: None) -> Iterator[bool]:
    """Yield whether this try is the last. The wait between tries doubles, unless `asked_wait` gives the service's."""
    for left, wait in zip(reversed(range(attempts)), doubling(_FIRST_WAIT, _LONGEST_WAIT), strict=False):
        yield not left
        if left:
            # Random, so that lanes which failed together do not all return together.
            sleep(wait * random.uniform(2 / 3, 4 / 3) if (asked := asked_wait()) is None else asked)
