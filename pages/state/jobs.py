"""Background runs. A job's thread makes no Streamlit call, so it outlives any page."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pages.state.faults import UNEXPECTED, log_fault
from prognos_core.data.errors import PrognosError
from prognos_core.runtime.progress import Cancelled, Watcher, report, watching
from prognos_core.runtime.turns import Resource, turn

if TYPE_CHECKING:
    from pages.state.runs import Run

RUNS = Resource(places=6, each=2)
# A run that ends this soon shows its result at once, without a flash of progress bar.
_QUICK_SECONDS = 1.0


class Job(Watcher):
    """Attributes:
    seconds: How long it took, once it has finished.
    cohort: What it works on, for as long as anything else holds that.
    made: The run that it recorded.
    place: The page that shows its result, and the sub-tabs that are open there.
    """

    def __init__(self, owner: object, work: Callable[[], None]) -> None:
        super().__init__()
        self.stage = "Waiting for a turn"
        self.owner, self.title, self.seconds = owner, "", 0.0
        self.settings: dict[str, Any] = {}
        self.place: tuple[str, dict[str, str]] | None = None
        self.cohort: Callable[[], object] = lambda: None
        self.made: Run | None = None
        self.error: str | None = None
        self.finished = threading.Event()
        self._task: Callable[[], None] | None = work
        self._began = time.monotonic()

    @property
    def active(self) -> bool:
        return not (self.finished.is_set() or self.cancelled.is_set())

    def cancel(self) -> None:
        super().cancel()
        # A job that never gets its turn would otherwise keep its cohort.
        self._task = None

    def start(self) -> None:
        threading.Thread(target=self.run, daemon=True).start()

    def ends_soon(self) -> bool:
        """Waits for it, but only during its first moments."""
        return self.finished.wait(self._began + _QUICK_SECONDS - time.monotonic())

    def run(self) -> None:
        try:
            with watching(self), turn(RUNS, self.owner):
                work, self._task = self._task, None
                report("Working")
                if work:
                    work()
        except Cancelled:
            pass
        except PrognosError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The machine ran out of memory. Clear cohorts that you no longer need, or use fewer genes."
        except Exception as error:
            log_fault(error)
            self.error = UNEXPECTED
        finally:
            self.seconds = time.monotonic() - self._began
            self.finished.set()
