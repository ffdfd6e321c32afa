import os
import signal
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from docpipes import ConfigError, ServiceError
from docpipes.job.backlog import Backlog
from docpipes.job.lanes.cluster import ClusterLane
from docpipes.job.loading import load_plan
from docpipes.job.plan import Work
from docpipes.job.runner import Observer, Runner
from docpipes.job.triage import RunOptions
from tests.servers import free_port
from tests.support import eventually, read_tree, zipped


def loopback_cluster(folder, workers):
    from benchmarks import cluster  # Dask is slow to import, so only the process that runs these tests does

    return cluster.loopback_cluster(folder, workers)


class Killer(Observer):
    """Kills a Dask worker as soon as some documents are done and many are not."""

    def __init__(self, victim):
        self.victim = victim

    def finished(self, outcomes):
        if self.victim:
            os.kill(self.victim, signal.SIGKILL)
        self.victim = None


def test_a_cluster_writes_what_one_machine_does_even_if_a_worker_is_killed(folder):
    folder.put({f"{n}.script": f"sleep 0.02\nsay {n}" for n in range(100)})
    folder.put({"a.zip": zipped({"b.txt": "b"}), "cut.zip": zipped({"c.txt": "c" * 99})[:40]})
    with loopback_cluster(folder.root, 2) as (address, (_, victim, survivor)):
        plan = load_plan(None, folder.settings(cluster=address))
        with Runner(plan, RunOptions(), Killer(victim)) as runner:
            runner.run()
        assert folder.totals()["total"] == 102
        assert "pending" not in folder.totals()
        eventually(lambda: not psutil.Process(survivor).children())

        folder.remove("a.zip")
        assert folder.run(cluster=address).deleted == 1

        folder.put({"new.txt": "new"})
        with pytest.raises(ServiceError, match="No space left"):
            folder.run(cluster=address, output={"type": "full_disk:FullDisk", "location": str(folder.root / "full")})
        assert folder.ending("new.txt") == ("pending", None)

    folder.remove("new.txt")
    folder.state = folder.root / "local-state"
    folder.run(output=str(folder.root / "local"), workers=8, lanes=1)
    assert folder.outputs() == read_tree(folder.root / "local")


def test_a_stopped_job_finishes_only_what_the_cluster_has_begun(folder):
    """The quick files come first, so that slow ones are taken in a batch."""
    folder.put({f"{n:03}.script": "say quick" if n < 200 else "sleep 0.3\nsay slow" for n in range(500)})
    backlog, done = Backlog(), []

    def stop_after_the_quick(outcomes):
        done.extend(outcome.key for outcome in outcomes)
        if len(done) > 100:
            backlog.stop()

    with loopback_cluster(folder.root, 1) as (address, _):
        plan = load_plan(None, folder.settings(cluster=address))
        backlog.add(Work(task, 0) for page in plan.sources[0].iterator.pages([]) for task in page)
        backlog.close()
        for emitter in plan.emitters.values():
            emitter.prepare()
        with closing(ClusterLane(plan)) as lane:
            lane.run(
                SimpleNamespace(
                    take=backlog.take,
                    report=stop_after_the_quick,
                    halt=backlog.stop,
                    is_stopped=lambda: backlog.is_stopped,
                )
            )
    assert 100 < len(done) < 500
    assert sorted(folder.outputs()) == sorted(f"{key}.txt" for key in done)


def test_a_scheduler_that_cannot_be_reached_is_named(folder):
    with pytest.raises(ConfigError, match="such as tcp://scheduler:8786"):
        folder.run(cluster="http://127.0.0.1:1/status")
    import dask

    with dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
        with pytest.raises(ServiceError, match=r"cannot use the Dask cluster at tcp://127.0.0.1"):
            folder.run(cluster=f"tcp://127.0.0.1:{free_port()}")
