"""A connection to a Dask cluster, which lasts for one analysis."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from joblib import Parallel, delayed, parallel_config

from prognos_core.data.errors import PrognosError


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
        self._client = self._client or self._connect()
        threads = sum(self._client.nthreads().values())
        if not threads:
            raise PrognosError(
                f"The Dask scheduler at {self._address} has no workers. Start some, or omit --scheduler."
            )
        # With a single thread to use, joblib runs the tasks in this process.
        if threads > 1:
            shared = tuple(map(self._on_workers, shared))
            self._spread(shared)
        with parallel_config(backend="dask", client=self._client):
            yield from Parallel(n_jobs=-1, return_as="generator")(delayed(function)(*shared, task) for task in tasks)

    def _spread(self, futures: tuple[Any, ...]) -> None:
        """Workers copy from each other. Left alone, Dask would queue the tasks where the cohort is."""
        from distributed import wait

        with self._client.as_current():
            wait(futures)
        self._client.replicate(futures)

    def close(self) -> None:
        if self._client:
            self._client.close()
