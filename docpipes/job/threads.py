"""The threads of a job, none of which may fail unnoticed."""

import threading
from collections.abc import Callable


class Threads:
    """When one of them raises, the error joins `errors`, and then `halt` is called."""

    def __init__(self, name: str, halt: Callable[[], None]) -> None:
        self._name = name
        self._halt = halt
        self.errors: list[BaseException] = []

    def spawn(self, job: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self._guarded, args=(job,), name=self._name, daemon=True)
        thread.start()
        return thread

    def raise_first_error(self) -> None:
        if self.errors:
            raise self.errors[0]

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except BaseException as error:
            self.errors.append(error)
            self._halt()
