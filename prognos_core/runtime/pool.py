"""joblib's pool of worker processes, made to end cleanly when a run is cut short.

joblib 1.6 has no public way to either step. `tests/runtime/test_workers.py` shows whether a later one needs them.
"""

from contextlib import closing, nullcontext, suppress
from queue import Empty

from joblib.parallel import LokyBackend


class Pool(LokyBackend):
    def abort_everything(self, ensure_ready: bool = True) -> None:
        # loky forgets the waiting tasks but not their ids, and its manager thread then dies of a KeyError.
        with self.parallel._lock, suppress(Empty):
            while True:
                self._workers._work_ids.get_nowait()
        # It also leaves this end of the pipe open. A thread that is halfway through sending a task would wait on it for
        # ever, and keep the cohort in memory.
        queue = self._workers._call_queue  # None if other code has replaced the pool
        with closing(queue._reader) if queue else nullcontext():
            super().abort_everything(ensure_ready)
