"""Run many independent tasks here, on this machine's cores, or on a Dask cluster."""

import multiprocessing
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ContextDecorator, ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

from threadpoolctl import ThreadpoolController

from prognos_core.data.errors import PrognosError
from prognos_core.runtime.cluster import Cluster
from prognos_core.runtime.janitor import pool_options
from prognos_core.runtime.progress import checkpoint, interruptible, report
from prognos_core.runtime.turns import Resource, turn, waiting

# Work that ends within this time is not worth starting other processes for.
_HEAD_START_SECONDS = 0.4
# How long one run keeps the workers while another is waiting for them.
_TURN_SECONDS = 3.0
_POOL = Resource(places=1)


@dataclass(frozen=True)
class _Compute:
    jobs: int | None = 1  # as asked for
    cluster: Cluster | None = None
    ending: ExitStack = field(default_factory=ExitStack)


_ALONE = _Compute()
_compute: ContextVar[_Compute] = ContextVar("compute", default=_ALONE)


def usable_cores(jobs: int | None) -> int:
    """The processes that a run gets when it asks for this many (None: one per core)."""
    from joblib import effective_n_jobs  # slow to import, and light commands start no task

    cores = effective_n_jobs(-1)
    return min(jobs or cores, cores)


@contextmanager
def computing(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Let the work inside use this many processes (None: one per core), or a Dask scheduler."""
    cluster = Cluster(scheduler) if scheduler else None
    with ExitStack() as ending:
        if cluster:
            ending.callback(cluster.close)
        ending.callback(_compute.reset, _compute.set(_Compute(jobs, cluster, ending)))
        yield


class _OneThread(ContextDecorator):
    """Holds numerical libraries to one thread while any task runs, so that sums never depend on the count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._controller = self._controller or ThreadpoolController()
                self._limits = self._controller.limit(limits=1)
            self._let_go()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.restore_original_limits()
            self._let_go()

    def _let_go(self) -> None:
        """Recent threadpoolctl keeps the thread that set a limit, and so a page's data, and obeys no other thread."""
        for library in self._controller.lib_controllers if self._controller else ():
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()


one_thread = _OneThread()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    with one_thread, computing(jobs=1):
        return function(*arguments)


def _on_cores(function: Callable[..., Any], shared: tuple[Any, ...], tasks: deque[Any], jobs: int) -> Generator[Any]:
    from joblib import Parallel, delayed

    from prognos_core.runtime.pool import Pool

    def this_turn() -> Iterator[Any]:
        ends = time.monotonic() + _TURN_SECONDS
        while tasks and (time.monotonic() < ends or not waiting(_POOL)):
            yield delayed(_call)(function, *shared, tasks.popleft())

    while tasks:
        with turn(_POOL):
            parallel = Parallel(jobs, Pool(inner_max_num_threads=1), return_as="generator", **pool_options())
            try:
                # Out of time, joblib ends its workers on this thread, within the turn. Killed from the thread that
                # cancels, they could already be the next run's.
                with interruptible(partial(setattr, parallel, "timeout", 0)):
                    # joblib maps the large arrays in `shared` into the workers instead of copying them.
                    yield from parallel(this_turn())
            except multiprocessing.TimeoutError:
                checkpoint()
                raise
            except BrokenExecutor:
                checkpoint()
                raise PrognosError(
                    "A worker process was ended from outside, most often for lack of memory. Try again with `jobs=1`."
                ) from None


def _results(function: Callable[..., Any], shared: tuple[Any, ...], tasks: deque[Any], heavy: bool) -> Iterator[Any]:
    compute = _compute.get()
    if compute.cluster:
        yield from compute.cluster.run(partial(_call, function), shared, tasks)
        return
    head_start_ends = time.monotonic() + (0 if heavy else _HEAD_START_SECONDS)
    jobs = 1 if compute.jobs == 1 else usable_cores(compute.jobs)
    while tasks and (jobs == 1 or time.monotonic() < head_start_ends):
        yield _call(function, *shared, tasks.popleft())
    if tasks:
        # A kept traceback would otherwise keep the generator, and with it the turn.
        yield from compute.ending.enter_context(closing(_on_cores(function, shared, tasks, jobs)))


def run_tasks(
    function: Callable[..., Any],
    shared: tuple[Any, ...],
    tasks: Sequence[Any],
    stage: str | None,
    heavy: bool = False,
    sizes: Sequence[int] | None = None,
) -> Iterator[Any]:
    """Yield `function(*shared, task)` for each task, in order, reporting progress under `stage`.

    `heavy` says that a single task takes seconds, so that none should run in this process. `sizes` are
    the tasks' shares of the progress.
    """
    steps = [0, *accumulate(sizes or [1] * len(tasks))]
    if stage:
        report(stage, 0, steps[-1])
    for done, result in enumerate(_results(function, shared, deque(tasks), heavy), 1):
        checkpoint()
        if stage:
            report(stage, steps[done], steps[-1])
        yield result
