"""Which worker parses which children or pages of a shared document. `sharing.py` has the rules."""

import sys
from bisect import insort
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from pipes_core.model.events import EmbeddedPath
from pipes_core.settings import MIB
from pipes_core.supervisor.messages import RUN_SECONDS, Question, Report, Turn

_LONGEST_RUN = 512
_LARGEST_IN_MEMORY = MIB
_LEAST_WEIGHT = 1 / 8
# The work that is left for the main worker before a new run, so that it seldom has to wait for that run's end.
_HEAD_START_SECONDS = 0.25
# Slow children differ by more than that. Their head start grows in steps, or a short scan would be left to one worker.
_SLOW_CHILDREN_AHEAD, _CHILDREN_PER_STEP = 3, 8
_WEIGHT_OF_THE_PAST = 0.8


class Run:
    """The children from `first` up to `end`, which a side worker was given, and the frames that it has sent."""

    def __init__(self, first: int, end: int, started: float) -> None:
        self.first, self.end = first, end
        self.started, self.seconds = started, 0.0
        self.is_running = True
        self.report: Report | None = None
        self.size = 0
        self.weight = 1.0
        """Less once it has proved small, so that side workers can go far ahead of a main one in a slow child."""
        self._frames: IO[bytes] = SpooledTemporaryFile(_LARGEST_IN_MEMORY, buffering=0)  # noqa: SIM115

    def add(self, data: bytes) -> bool:
        """False if there is no room on the disk."""
        self.size += len(data)
        with suppress(OSError):
            self._frames.write(data)
            return self._frames.tell() == self.size
        return False

    def take_frames(self) -> IO[bytes]:
        if self.report:
            self._frames.truncate(min(self.report.size, self.size))
        frames, self._frames = self._frames, SpooledTemporaryFile()  # noqa: SIM115
        frames.seek(0)
        return frames

    def give_up(self) -> None:
        self.is_running, self.report, self.size = False, None, 0
        self._frames.close()


class Schedule:
    """A child that is in no run is the main worker's."""

    def __init__(self, path: EmbeddedPath) -> None:
        self.path = path
        self.runs: list[Run] = []
        self.granted = 1
        """The main worker may parse up to this child before it asks again."""
        self._taken_until = 0  # a run that has failed is not tried by another side worker
        self._end = sys.maxsize
        self._children = self._seconds = 0.0

    @property
    def is_open(self) -> bool:
        """Whether one more side worker may be of use. Near the end, a new one can go back to what others passed."""
        return self._free_children() > self._run_length()

    @property
    def held_bytes(self) -> int:
        return sum(run.size for run in self.runs)

    def note_speed(self, children: int, microseconds: int) -> None:
        if children:
            self._children = self._children * _WEIGHT_OF_THE_PAST + children
            self._seconds = self._seconds * _WEIGHT_OF_THE_PAST + max(microseconds, 1) / 1e6

    def awaited(self, position: int) -> Run | None:
        """The unfinished run that holds this child."""
        return next((run for run in self.runs if run.first <= position < run.end and run.is_running), None)

    def main_turn(self, question: Question) -> tuple[Turn, list[Run]]:
        """What the main worker does next, and the runs that it skips first."""
        first, used, embedded, inflated, walked = question.position, [], 0, 0, 0
        while self.runs and self.runs[0].first == first and not self.runs[0].is_running:
            run = self.runs.pop(0)
            report, self._taken_until = run.report, run.end
            if report and (
                first - question.position + embedded + report.children + report.embedded > question.children_left
                or inflated + walked + report.inflated + report.walked > question.bytes_left
            ):
                report, self._end = None, 0  # a limit is near, and the main worker must meet it by itself
            if not (report and report.children):
                run.give_up()
                break
            used.append(run)
            first, embedded = first + report.children, embedded + report.embedded
            inflated, walked = inflated + report.inflated, walked + report.walked
        self.granted = min(first + self._run_length(), self.runs[0].first if self.runs else sys.maxsize)
        return Turn(first, self.granted, embedded, inflated), used

    def side_run(self, position: int, now: float) -> Run | None:
        """The first free run for a side worker, which cannot go back from `position`. None if there is none left."""
        first = max(self.granted, self._taken_until)
        least = min(1 + position // _CHILDREN_PER_STEP, _SLOW_CHILDREN_AHEAD) if position > self.granted else 0
        head_start = min(max(self._children_in(_HEAD_START_SECONDS), least), self._free_children() // 2)
        ahead = [(run.first, run.end) for run in self.runs if run.end > first]
        for taken, after in [*ahead, (sys.maxsize, sys.maxsize)]:
            if (start := max(first + head_start, position)) < min(taken, self._end):
                run = Run(start, min(start + self._run_length(), taken), now)
                insort(self.runs, run, key=lambda run: run.first)
                return run
            head_start, first = max(0, head_start - (taken - first)), after
        return None

    def finish(self, run: Run | None, report: Report) -> None:
        if report.is_last:
            self._end = min(self._end, report.position)
        if run:
            run.end = max(run.first + 1, min(run.end, report.position))
            run.is_running = False
            run.weight = min(max(run.size / _LARGEST_IN_MEMORY, _LEAST_WEIGHT), 1.0)
            run.report = report if report.children <= run.end - run.first else None
            self.note_speed(report.children, report.microseconds)

    def close(self) -> None:
        for run in self.runs:
            run.give_up()

    def _free_children(self) -> int:
        """How many no worker has been given. It is unknown until a side worker has met the container's end."""
        if self._end == sys.maxsize:
            return self._end
        first = max(self.granted, self._taken_until)
        taken = sum(max(0, min(run.end, self._end) - max(run.first, first)) for run in self.runs)
        return max(0, self._end - first - taken)

    def _run_length(self) -> int:
        return max(1, min(self._children_in(RUN_SECONDS), _LONGEST_RUN))

    def _children_in(self, seconds: float) -> int:
        """At the recent speed. A few quick children say little of the next ones, so their number bounds it."""
        return int(self._children * min(seconds / self._seconds, 2)) if self._children else 0


class PageSchedule(Schedule):
    """The main worker skips no page, and asks only at those where it lacks a result."""

    def main_turn(self, question: Question) -> tuple[Turn, list[Run]]:
        """The runs have results for its page and the next ones. The page after those is kept for it."""
        first, used = question.position, []
        for run in [run for run in self.runs if not run.is_running]:
            if run.first <= first:
                self.runs.remove(run)
                if run.report and run.end > question.position and run.size <= _LARGEST_IN_MEMORY:
                    used.append(run)
                    first = run.end
                else:
                    run.give_up()
        self.granted = min([first + 1, *(run.first for run in self.runs if run.first >= first)])
        return Turn(question.position, self.granted), used
