"""Where users wait: mostly the command line, from the start of a process to its end."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.speed import XLA_TUNING, beside_tuned_jax, figure
from tdcore import KernelOGD, Stream, best_fixed
from verify.data import US_MACRO

TDVERIFY = [sys.executable, "-m", "verify.cli"]
SCRIPT = [sys.executable, "-m", "benchmarks.speed_script"]
TLS_SIZES = (3, 12, 40, 90, 200)


class Timing(NamedTuple):
    seconds: float
    processor: float  # over all threads and processes
    result: Any

    def cells(self) -> list[str]:
        return [figure(self.seconds), figure(self.processor)]


def write_log(path: Path, T: int, n: int, seed: int) -> Path:
    """Gaussian features to six decimals, and rewards small enough for |y| ≤ 14."""
    rng = np.random.default_rng(seed)
    columns = {f"x{i}": rng.normal(size=T).round(6) for i in range(n)}
    csv.write_csv(pa.table(columns | {"reward": rng.uniform(-1, 1, T).round(6)}), path)
    return path


def _timing(job: Any) -> Timing:
    clock, processor = time.perf_counter(), sum(os.times()[:4])
    result = job()
    return Timing(time.perf_counter() - clock, sum(os.times()[:4]) - processor, result)


def _quickest(jobs: Sequence[Any], rounds: int) -> list[Timing]:
    """The jobs take turns, and of each the quickest run by the clock counts."""
    timings = [[_timing(job) for job in jobs] for _ in range(rounds)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*timings, strict=True)]


def _process(*arguments: Any, **environment: str) -> Any:
    environment = os.environ | {"XLA_FLAGS": XLA_TUNING} | environment
    return partial(subprocess.check_output, arguments, env=environment, text=True)


def _run(learner: str, log: Path, *settings: str, **environment: str) -> Any:
    options = [f"--set={each}" for each in ("gamma=0.9", *settings)]
    return _process(*TDVERIFY, "run", learner, log, *options, **environment)


def commands(rounds: int, seed: int) -> Iterator[list[Any]]:
    """A command's first run may fill caches, so it runs at least twice. `check` is warmed on one claim."""
    yield ["path", "seconds", "processor seconds", "beside it"]
    rounds = min(max(rounds, 2), 3)
    with TemporaryDirectory() as folder:
        log = write_log(Path(folder, "log.csv"), 600_000, 40, seed)
        # Both keep their bytecode. Where it is not written, importing JAX takes a second longer.
        cached = {"PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")), "PYTHONDONTWRITEBYTECODE": ""}
        jobs = [_run("tls", log, "Y=14", **cached), _process(*SCRIPT, log, **cached)]
        ours, theirs = _quickest(jobs, rounds + 1)
        assert f" {float(theirs.result.split()[0]):.6g} " in ours.result, "the relative losses differ"
        script = "The script takes {} and {}".format(*theirs.cells())
        yield ["`run tls`, 600,000 rows by 40", *ours.cells(), script]

        rng = np.random.default_rng(seed)
        stream = Stream(rng.normal(size=(4000, 4)), rng.uniform(-1, 1, 4000), 0.9)
        fits = _quickest([partial(best_fixed, KernelOGD(W=W), stream) for W in (1, 100, 10_000)], 1)
        slowest = max(fits, key=lambda fit: fit.seconds)
        yield [
            "A kernel learner's comparator, 4,000 states",
            *slowest.cells(),
            "The slowest of W = 1, 100, 10⁴",
        ]

        (ons,) = _quickest([_run("ons", write_log(log, 20_000, 200, seed), "W=0.01")], 2)
        yield ["`run ons --set W=0.01`, 20,000 rows by 200", *ons.cells(), ""]

    short, show = _quickest(
        [_run("tls", US_MACRO, "Y=14"), _process(*TDVERIFY, "show", "fw.thm-6.1")], rounds
    )
    yield ["`run tls` on the shipped CSV", *short.cells(), ""]
    yield ["`show fw.thm-6.1`", *show.cells(), ""]

    _process(*TDVERIFY, "check", "fw.thm-6.1")()
    check = _timing(_process(*TDVERIFY, "check", "--json"))
    count = len(json.loads(check.result)["claims"])
    yield [
        "`check`",
        *check.cells(),
        f"{count} claims, at {check.seconds / count:.3f} seconds each",
    ]

    ratios = ", ".join(f"{beside_tuned_jax('tls', n, 5, seed):.1f}" for n in TLS_SIZES)
    yield [f"TLS, n = {', '.join(map(str, TLS_SIZES))}", "", "", f"{ratios} times the speed of tuned JAX"]
