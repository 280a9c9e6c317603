"""A connection to a Dask cluster, which lasts for one analysis."""

import asyncio
import operator
import pickle
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import Any

from prognos_core.data.errors import PrognosError
from prognos_core.runtime.progress import checkpoint
from prognos_core.version import __version__

# How long the cluster may stay silent or without workers. A nanny replaces a dead one well within this.
_PATIENCE_SECONDS = 30.0
_LOOK_SECONDS = 0.3


def _attempt(function: Callable[..., Any], task: bytes, *shared: Any) -> tuple[Any, Exception | None]:
    """A fault comes back as a value, because Dask would log its message and the task's arguments."""
    try:
        return function(*shared, pickle.loads(task)), None
    except Exception as error:
        error.add_note("On the Dask worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return None, error


class Cluster:
    """Connects when first needed. The workers drop what they were sent when it closes."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._sent: dict[str, Any] = {}
        self._checked: set[str] = set()
        self._staffed_at = 0.0

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise PrognosError("`scheduler` needs Dask. Install Prognos with its 'cluster' extra.") from None
        try:
            return Client(self._address, timeout=10, set_as_default=False)
        except OSError, ValueError:
            raise PrognosError(
                f"No Dask scheduler answers at {self._address}. Start one, or omit `scheduler`."
            ) from None

    def _on_workers(self, value: object) -> Any:
        """Sent once for all stages, and as a task: the scheduler can restore that, but not scattered data."""
        import cloudpickle
        from dask.base import tokenize

        if (content := tokenize(value)) not in self._sent:
            self._sent[content] = self._client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)
        return self._sent[content]

    def _lacks_prognos(self, found: object) -> PrognosError:
        return PrognosError(
            f"A worker of the Dask cluster at {self._address} cannot run Prognos {__version__} ({found}). "
            "Install that version on every worker, or omit `scheduler`."
        )

    def _check_workers(self) -> bool:
        """Whether there are any. Each new one must have this version of Prognos."""
        workers = set(self._client.nthreads(callback_timeout=_PATIENCE_SECONDS))
        if new := workers - self._checked:
            # A lambda travels whole, so that a worker without Prognos can run it.
            versions = self._client.run(
                lambda: __import__("prognos_core").__version__,
                workers=list(new),
                on_error="return",
                callback_timeout=_PATIENCE_SECONDS,
            )
            for version in versions.values():
                # An OSError is a worker that has just died, whose tasks Dask moves.
                if version != __version__ and not isinstance(version, OSError):
                    raise self._lacks_prognos(f"it has {version}" if isinstance(version, str) else version)
            self._checked |= new
        if workers:
            self._staffed_at = time.monotonic()
        return bool(workers)

    def _wait_for(self, request: Coroutine[Any, Any, Any]) -> Any:
        """Dask itself would wait for ever for workers that can do the work."""
        answer = asyncio.run_coroutine_threadsafe(request, self._client.loop.asyncio_loop)
        self._staffed_at = time.monotonic()
        try:
            while not wait([answer], _LOOK_SECONDS).done:
                checkpoint()
                if not self._check_workers() and time.monotonic() - self._staffed_at > _PATIENCE_SECONDS:
                    raise TimeoutError
            return answer.result()
        finally:
            answer.cancel()

    def _submit(self, function: Callable[..., Any], shared: tuple[Any, ...], tasks: Iterable[Any]) -> deque[Any]:
        """The scheduler sees only bytes and the standard library, so it needs no Prognos."""
        import cloudpickle

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            attempt, *sent = map(self._on_workers, (partial(_attempt, function), *shared))
            # Workers copy from each other. Left alone, Dask would queue the tasks where the cohort is.
            # If a worker dies meanwhile, the tasks fetch what they lack.
            with suppress(AssertionError):
                self._wait_for(self._client.replicate([attempt, *sent], asynchronous=True))
            calls = [(attempt, cloudpickle.dumps(task), *sent) for task in tasks]
            return deque(self._client.map(operator.call, *zip(*calls, strict=True), pure=False) if calls else ())

    def run(self, function: Callable[..., Any], shared: tuple[Any, ...], tasks: Iterable[Any]) -> Iterator[Any]:
        client = self._client = self._client or self._connect()
        from distributed import KilledWorker

        try:
            if not self._check_workers():
                raise PrognosError(f"The Dask scheduler at {self._address} has no workers. Start some.")
            pending = self._submit(function, shared, tasks)
            while pending:
                count = 1 + len(list(takewhile(lambda future: future.done(), islice(pending, 1, None))))
                batch = [pending.popleft() for _ in range(count)]
                for result, error in self._wait_for(client.gather(batch, asynchronous=True)):
                    if error:
                        raise error
                    yield result
        except ImportError as error:
            raise self._lacks_prognos(error) from None
        except CancelledError, KilledWorker, OSError:
            checkpoint()
            raise PrognosError(
                f"The Dask cluster at {self._address} was lost, or its workers kept dying, most often for lack of "
                "memory. Look at its logs, or omit `scheduler`."
            ) from None

    def close(self) -> None:
        if self._client:
            self._client.close()
