"""Saving one user's work as it changes, and finding it again.

Each user has a folder, and in it one for each piece of work. Only work that was read whole, or begun here, is written
to, and only under a lock, since a second Prognos on this machine gets the same cookie.
"""

import hashlib
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from pages.state.faults import log_fault
from prognos_core.data.errors import PrognosError, counted, some

if TYPE_CHECKING:
    from pages.state.work_folder import WorkFolder
    from prognos_core.project import Project

_INDEX = "index"  # of a `WorkFolder`, whose module takes too long to import for a first page
_TITLE = "title.txt"
# One click is several script runs, which share a save.
_PAUSE_SECONDS = 0.4


@dataclass(frozen=True)
class SavedWork:
    path: Path
    title: str
    time: float


def _reason(error: Exception) -> str:
    if isinstance(error, Timeout):
        return "Another Prognos on this machine has it open."
    if isinstance(error, OSError):
        return f"{error.strerror or 'The disk refused'}."
    if isinstance(error, PrognosError):
        return str(error)
    log_fault(error)
    return "The machine ran out of memory." if isinstance(error, MemoryError) else "Part of it is damaged."


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise PrognosError(f"{what} {_reason(error)}") from None


def _locked(path: Path) -> FileLock:
    return FileLock(path / "lock", timeout=0, mode=0o600, thread_local=False)


def _title(project: Project) -> str:
    runs = sum(analysis != "inspect" for _, analysis in project.runs) + sum(map(len, project.earlier.values()))
    return f"{some(project.cohorts, 3) or 'No cohort'}: {counted(runs, 'result')}"


class Saving:
    """Attributes:
    snapshot: Gives the work, then each removed cohort. Empty work gives nothing, unless it has been saved before.
    error: Why the last save failed, if it did.
    notice: What the user must be told once, such as that saved work could not be opened.
    saved: What the last save wrote.
    """

    def __init__(self, root: Path, key: str, snapshot: Callable[[bool], list[Project]]) -> None:
        # The hash keeps the cookie off the disk, and any text out of the path.
        self.home = root / "workspaces" / hashlib.sha256(key.encode()).hexdigest()[:32]
        self.snapshot = snapshot
        self.error = self.notice = ""
        self.saved: Project | None = None
        self._folder: WorkFolder | None = None
        self._held = ExitStack()
        self._turn = threading.RLock()
        self._due = threading.Lock()
        self._resumed = self._closed = False

    def others(self) -> list[SavedWork]:
        """This user's work besides the open one, latest first."""
        found = []
        for path in self.home.glob("*/"):
            with suppress(OSError):
                title = next((file.read_text("utf-8", "replace") for file in path.glob(_TITLE)), "Unnamed work")
                found.append(SavedWork(path, title, next(path.glob(_INDEX), path).stat().st_mtime))
        own = self._folder and self._folder.path
        return sorted((work for work in found if work.path != own), key=lambda work: -work.time)

    def resume(self, fill: Callable[[list[Project]], None]) -> None:
        """Open the latest work, once. If that fails, it stays as it is and new work is saved beside it."""
        if self._resumed:
            return
        with self._turn:
            try:
                if not self._resumed:
                    with _explained(f"Your saved work could not be looked for in {self.home}."):
                        latest = next((work for work in self.others() if (work.path / _INDEX).exists()), None)
                    if latest:
                        self.open(latest.path, fill)
            except PrognosError as error:
                self.notice = f"{error} It is untouched, and listed on Start. New work is saved beside it."
            self._resumed = True

    def open(self, path: Path, fill: Callable[[list[Project]], None]) -> None:
        from pages.state.work_folder import WorkFolder

        with self._turn, ExitStack() as held:
            with _explained("Your saved work could not be opened."):
                held.enter_context(_locked(path))
                projects = (folder := WorkFolder(path)).read()
            self.begin(lambda: fill(projects))
            self._folder, self._held, self.saved = folder, held.pop_all(), projects[0]

    def begin(self, fill: Callable[[], None]) -> None:
        """Put the open work away, and go on with what `fill` puts in its place."""
        with self._turn:
            if not self.save():
                raise PrognosError(f"The work that is open now would be lost. {self.error}")
            fill()
            self._release()

    def soon(self) -> None:
        if self._due.acquire(blocking=False):
            timer = threading.Timer(_PAUSE_SECONDS, self._save_when_due)
            timer.daemon = True
            timer.start()

    def _save_when_due(self) -> None:
        with self._turn:
            self._due.release()
            self.save()

    def save(self) -> bool:
        """Whether all is on the disk now."""
        with self._turn:
            try:
                with _explained(f"Your latest work is not saved in {self.home.parents[1]}."):
                    if not self._closed and (projects := self.snapshot(self._folder is not None)):
                        self._write(projects)
                self.error = ""
            except PrognosError as error:
                self.error = str(error)
            return not self.error

    def _write(self, projects: list[Project]) -> None:
        from pages.state.work_folder import WorkFolder, write_whole

        folder = self._folder or WorkFolder(self.home / secrets.token_hex(8))
        self.home.parents[1].mkdir(0o700, parents=True, exist_ok=True)
        for private in (self.home.parent, self.home, folder.path):
            private.mkdir(0o700, exist_ok=True)
        if self._folder is None:
            self._held.enter_context(_locked(folder.path))
            self._folder = folder
        folder.write(projects)
        if self.saved is None or _title(self.saved) != _title(projects[0]):
            write_whole(folder.path / _TITLE, _title(projects[0]).encode())
        self.saved = projects[0]

    def _release(self) -> None:
        self._held.close()
        self._folder = self.saved = None

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._release()

    def delete(self, path: Path) -> None:
        with _explained(f"The work in {path} could not be deleted."):
            with _locked(path):
                (path / _INDEX).unlink(missing_ok=True)
            shutil.rmtree(path)

    def delete_all(self) -> str:
        """Gives what went wrong, if anything did."""
        self.close()
        problems = []
        for work in self.others():
            try:
                self.delete(work.path)
            except PrognosError as error:
                problems.append(str(error))
        with suppress(OSError):
            self.home.rmdir()
        return " ".join(problems)
