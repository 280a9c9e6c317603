"""A connection to a Dask cluster, which lasts for one analysis."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from joblib import Parallel, delayed, parallel_config

from prognos_core.data.errors import PrognosError
from prognos_core.data.progress import checkpoint, interruptible


class _Call:
    """Takes the shared values from the cluster when on a worker, and otherwise from this process.

    joblib runs the tasks here whenever the cluster is down to a single thread.
    """

    def __init__(self, function: Callable[..., Any], local: tuple[Any, ...] | None = None) -> None:
        self._function, self._local = function, local

    def __reduce__(self) -> tuple[Any, ...]:
        return _Call, (self._function,)

    def __call__(self, task: Any, *sent: Any) -> Any:
        return self._function(*(sent if self._local is None else self._local), task)


class Cluster:
    """Connects when first needed. The workers drop what they were sent when it closes."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._sent: dict[str, Any] = {}

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise PrognosError("--scheduler needs Dask. Install Prognos with its 'cluster' extra.") from None
        try:
            return Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise PrognosError(
                f"No Dask scheduler answers at {self._address}. Start one, or omit --scheduler."
            ) from None

    def _on_workers(self, value: object) -> Any:
        """Sent once for all stages, and as a task: the scheduler can restore that, but not scattered data."""
        import cloudpickle
        from dask.base import tokenize

        if (content := tokenize(value)) not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[content] = self._client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)
        return self._sent[content]

    def run(self, function: Callable[..., Any], shared: tuple[Any, ...], tasks: Iterable[Any]) -> Iterator[Any]:
        client = self._client = self._client or self._connect()
        from distributed import KilledWorker

        try:
            if not client.nthreads():
                raise PrognosError(f"The Dask scheduler at {self._address} has no workers. Start some.")
            sent = [self._on_workers(value) for value in shared]
            # Every task depends on what was sent, so cancelling that ends them all.
            with interruptible(lambda: client.cancel(sent)), parallel_config(backend="dask", client=client):
                self._spread(sent)
                call = delayed(_Call(function, shared))
                yield from Parallel(n_jobs=-1, return_as="generator")(call(task, *sent) for task in tasks)
        except (CancelledError, KilledWorker, OSError):
            checkpoint()
            raise PrognosError(
                f"The Dask cluster at {self._address} was lost, or its workers kept dying, most often for lack of "
                "memory. Look at its logs, or omit --scheduler."
            ) from None

    def _spread(self, futures: list[Any]) -> None:
        """Workers copy from each other. Left alone, Dask would queue the tasks where the cohort is."""
        from distributed import wait

        with self._client.as_current():
            wait(futures)
        # If a worker dies meanwhile, the tasks fetch what they lack.
        with suppress(AssertionError):
            self._client.replicate(futures)

    def close(self) -> None:
        if self._client:
            self._client.close()
