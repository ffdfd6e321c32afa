"""Finds a source's rows in the ledger when it has moved, or the ledger has."""

import os
from collections.abc import Sequence
from functools import cache, partial

from docpipes.job.fingerprints import local_path, source_id
from docpipes.job.ledger import version2
from docpipes.job.ledger.ledger import Ledger
from docpipes.job.ledger.rows import Rows
from docpipes.job.plan import JobSource, Plan
from pipes_core.connectors import Task
from pipes_core.supervisor.input import file_path, file_uri
from pipes_iterators.directory import file_version

_SAMPLE = 64


def former_sources(ledger: Ledger, plan: Plan) -> list[str]:
    """The sources that have rows, and that the job no longer has."""
    present = {source_id(plan, source) for source in plan.sources}
    return [source for source in ledger.sources() if source not in present]


class FormerSources:
    """Rows of a ledger of version 2 are translated only when a source of the job takes them over."""

    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self._ledger, self._plan = ledger, plan
        self._formers = [Rows(ledger, source) for source in former_sources(ledger, plan)]
        self._translate = cache(partial(version2.translate, ledger, plan))

    def rows_of(self, source: JobSource) -> Rows:
        own = source_id(self._plan, source)
        for former in self._formers[:]:
            if former.source == version2.source_id(self._plan, source) or _has_moved(former, source, own):
                self._translate(former.source)
                self._ledger.rename_source(former.source, own)
                self._formers.remove(former)
        return Rows(self._ledger, own)

    def hand_over(self, tasks: Sequence[Task], heir: Rows) -> None:
        """Give it the rows that these very documents have under former sources."""
        for former in self._formers:
            rows = former.find_all([task.key for task in tasks])
            if keys := [task.key for task in tasks if task.key in rows and rows[task.key].uri == task.uri]:
                self._translate(former.source)
                heir.adopt(keys, former.source)


def _has_moved(former: Rows, source: JobSource, own: str) -> bool:
    folder = local_path(source.iterator)
    if not (folder and os.path.isdir(folder)):
        return False
    if former.source.partition("/")[0] == own.partition("/")[0]:  # only the name that its keys start with is new
        return True
    sample = [row for row in former.sample(_SAMPLE) if row.uri.startswith("file:///")]
    alike = 0
    for row in sample:
        depth = row.key.count("/") - source.prefix.count("/") + 1
        names = row.uri.split("/")[-depth:]  # a key does not spell a name that is not UTF-8
        old, new = file_path(row.uri), file_path("/".join([file_uri(folder).rstrip("/"), *names]))
        if old == new:
            return True
        if not os.path.isfile(new):
            continue
        facts = os.stat(new)
        if os.path.isfile(old):  # two folders, unless these are two paths to one
            return os.path.samefile(old.rsplit("/", depth)[0] or "/", folder)
        if file_version(facts) == row.version:
            if (row.stamp or "").startswith(f"{facts.st_ino}:"):
                return True
            alike += 1
    return 2 * alike >= len(sample) > 0
