import os
import socket
import subprocess
import sys
import time
from concurrent.futures import wait
from functools import partial

import pytest

from tdcore import InputError
from verify import parallel
from verify.parallel import parallel_map


def test_results_come_in_order_from_other_processes():
    def slow_first(i):
        time.sleep(0.2 * (i == 0))
        return i, os.getpid()

    results = list(parallel_map(slow_first, range(6), jobs=2))
    assert [i for i, _ in results] == list(range(6))
    assert os.getpid() not in {pid for _, pid in results}


def test_one_job_runs_here_and_only_on_demand():
    seen = []
    results = parallel_map(seen.append, range(5))
    next(results)
    assert seen == [0]


@pytest.mark.parametrize("jobs", [0, -2, 1.5])
def test_bad_job_counts_are_refused(jobs):
    with pytest.raises(InputError, match="jobs must be"):
        parallel_map(abs, [1], jobs)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr("verify.support.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[dask\]"):
        list(parallel_map(abs, [1], scheduler="inproc://never-opened"))


def test_a_silent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("verify.parallel.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held by this test, and not listening
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(parallel_map(abs, [1], scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"))


def test_a_cluster_finishes_when_a_worker_dies_midway(tmp_path):
    from distributed import LocalCluster

    def square(marker, i):
        if i == 10 and not marker.exists():
            marker.touch()
            os._exit(1)  # the worker that runs this item dies, with the results that it holds
        time.sleep(0.02)
        return i * i

    marker = tmp_path / "died"
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path,
    ) as cluster:
        results = list(parallel_map(partial(square, marker), range(20), scheduler=cluster.scheduler_address))
    assert marker.exists()
    assert results == [i * i for i in range(20)]


def where(item):
    return item * item, os.getpid()


@pytest.mark.parametrize("forks", [True, False] if sys.platform == "linux" else [False])
def test_work_in_the_background_is_all_done_and_some_of_it_elsewhere(monkeypatch, forks):
    monkeypatch.setattr(parallel, "_forks", lambda: forks)
    with parallel.Background(where, jobs=2, many=True) as work:
        for item in range(20):
            work.add(item)
        wait([work._items[0]])
        results = dict(work.results())
    assert {item: square for item, (square, _) in results.items()} == {k: k * k for k in range(20)}
    assert results[0][1] != os.getpid()


def test_one_job_starts_no_process():
    with parallel.Background(where, jobs=1, many=True) as work:
        work.add(3)
        assert list(work.results()) == [(3, (9, os.getpid()))]


@pytest.mark.skipif(sys.platform != "linux", reason="only there does one item get a worker")
def test_a_worker_ends_when_its_parent_is_killed():
    program = """
import os
from verify.parallel import Background
work = Background(abs, jobs=2, many=False)
work.add(-1)
print(*work.results(), flush=True)
os.kill(os.getpid(), 9)
"""
    # The worker holds the pipe too, so this returns only when both have ended.
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (-9, "(-1, 1)\n")
