"""When a daemon lists a source, follows its changes between listings, and retries after a failure."""

import threading
import time
from collections.abc import Callable
from functools import partial

from docpipes.job.listing import Listing
from docpipes.job.runner import Runner
from docpipes.monitoring.log import log
from pipes_core.clients.backoff import doubling
from pipes_core.errors import describe

_LONGEST_PAUSE = 60.0
retry_pauses = partial(doubling, 1.0, _LONGEST_PAUSE)

# Events may ask for a listing at any rate. This rest keeps listings to a tenth of the time.
_REST_PER_SECOND_LISTED = 9
_TICK = 0.1


class Schedule:
    """Lists and follows one source."""

    def __init__(self, runner: Runner, listing: Listing, listed: Callable[[Runner, Listing, float], None]) -> None:
        self._runner = runner
        self._listing = listing
        self._listed = listed
        self._needs_listing = False
        self._stop_following = threading.Event()
        self._follower: threading.Thread | None = None

    def run(self) -> None:
        pauses = retry_pauses()
        while not self._runner.backlog.is_stopped:
            started = time.monotonic()
            self._follow_and_list()
            if self._runner.backlog.is_stopped:
                return
            self.stop()
            pauses = retry_pauses() if time.monotonic() - started > 2 * _LONGEST_PAUSE else pauses
            wait(next(pauses), lambda: self._runner.backlog.is_stopped)
            self._listing.reconnect()

    def stop(self) -> None:
        self._stop_following.set()
        if self._follower:
            self._follower.join(5)

    def _follow_and_list(self) -> None:
        """Run until the source fails or the job stops."""
        listing, interval = self._listing, self._runner.plan.job.watch.interval
        self._stop_following, is_following = threading.Event(), threading.Event()
        follower = threading.Thread(target=self._follow, args=(self._stop_following, is_following), daemon=True)
        follower.start()
        self._follower = follower
        is_following.wait()
        while listing.goes_on:
            self._needs_listing, started = False, time.monotonic()
            listing.run()
            seconds = time.monotonic() - started
            if listing.goes_on:
                self._listed(self._runner, listing, seconds)
            rest = min(interval, seconds * _REST_PER_SECOND_LISTED)
            wait(rest, lambda: not listing.goes_on)
            wait(interval - rest, lambda: not listing.goes_on or self._needs_listing)

    def _follow(self, stop: threading.Event, is_following: threading.Event) -> None:
        listing = self._listing
        try:
            for page in listing.source.iterator.changes(stop, self._runner.plan.own_folders):
                is_following.set()
                if page is None:
                    self._needs_listing = True
                elif page and listing.goes_on:
                    # Where deletes are held back, the files that vanished may be coming back.
                    is_held = self._runner.summary.held_deletes.get(listing.source.name)
                    if listing.submit(page).needs_listing or is_held:
                        self._needs_listing = True
        except OSError as error:  # such as the system's limit on watches; listings still find every change
            log("warning", "events_lost", source=listing.source.name, message=describe(error))
        except Exception as error:
            listing.fail(describe(error))
        finally:
            is_following.set()


def wait(seconds: float, is_over: Callable[[], bool]) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0 and not is_over():
        time.sleep(min(left, _TICK))
