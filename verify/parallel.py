"""Independent pieces of work: in this process, on local cores, or on a Dask cluster."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import redirect_stdout
from typing import Generic, Self, TypeVar

from tdcore import InputError
from verify.support.extras import require

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5


def _check_jobs(jobs: int) -> None:
    if not isinstance(jobs, int) or (jobs < 1 and jobs != -1):
        raise InputError(f"jobs must be a positive whole number, or -1 for every core, not {jobs!r}")


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int = 1, scheduler: str | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, each as soon as it is ready.

    `jobs` counts local processes, and -1 means one a core. With the address of a Dask `scheduler`, its
    workers do the work instead. An item should carry its own seed, so that where it runs does not matter.
    """
    _check_jobs(jobs)
    if scheduler is not None:
        return _on_cluster(function, list(items), scheduler)
    if jobs == 1:
        return map(function, items)
    from joblib import Parallel, delayed

    # joblib replaces a worker that has grown by 300 MB, between two items, so nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    return Parallel(n_jobs=jobs, return_as="generator")(delayed(_aside)(function, item) for item in items)


def _aside(function: Callable[[Item], Result], item: Item) -> Result:
    """A worker shares the command's standard output, where a stray print would spoil the report."""
    gc.set_threshold(
        200_000, 50, 50
    )  # proofs keep many small terms, which need not be scanned again and again
    with redirect_stdout(sys.stderr):
        return function(item)


def _on_cluster(function: Callable[[Item], Result], items: list[Item], scheduler: str) -> Iterator[Result]:
    require("dask", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler!r}: {error}") from None
    with client:
        # Items travel inside their tasks, so the scheduler can redo whatever a lost worker held.
        for future in client.map(function, items, pure=False):
            yield future.result()


def _forks() -> bool:
    """Whether a worker can start as a copy of this process, which takes no time and repeats no import."""
    return sys.platform == "linux" and threading.active_count() == 1


def _serve_parent() -> None:
    """Ctrl-C is for the parent to report. If the parent is killed, its workers end too."""
    from multiprocessing import parent_process

    def watch() -> None:
        if (parent := parent_process()) and parent.sentinel is not None:
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _pool(workers: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if _forks():
        return ProcessPoolExecutor(workers, get_context("fork"), _serve_parent)
    from joblib.externals import loky  # unlike Python's own, its new processes do not run the user's script

    return loky.ProcessPoolExecutor(workers, initializer=_serve_parent)  # type: ignore[no-any-return]


class Background(Generic[Item, Result]):
    """Work that other processes get on with while this one does something else. It is one of the `jobs`."""

    def __init__(self, function: Callable[[Item], Result], jobs: int, many: bool) -> None:
        """Unless there will be `many` items, workers that are slow to start are not worth having."""
        _check_jobs(jobs)
        others = ((os.cpu_count() or 1) if jobs == -1 else jobs) - 1
        self._function, self._many = function, many
        self._workers = others if many else min(others, 1) if _forks() else 0
        self._pool: Executor | None = None
        self._items: dict[Item, Future[Result] | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for future in filter(None, self._items.values()):
            future.cancel()
        if self._pool:
            self._pool.shutdown()

    def add(self, item: Item) -> None:
        if self._workers and not self._pool:
            self._pool = _pool(self._workers)
        self._items[item] = self._pool.submit(_aside, self._function, item) if self._pool else None

    def results(self) -> Iterator[tuple[Item, Result]]:
        """The last item first. Of many, this process takes on those that no worker has begun."""
        for item, future in reversed(self._items.items()):
            if future is None or (self._many and future.cancel()):
                yield item, self._function(item)
            else:
                yield item, future.result()
