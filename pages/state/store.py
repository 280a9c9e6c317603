"""The server's workspaces: opened by a key, and freed when idle."""

import ctypes
import gc
import sys
import threading
import time

from pages.state.saving import Saving
from pages.state.workspace import Workspace
from prognos_core.cli.dashboard import data_folder
from prognos_core.data.errors import PrognosError

IDLE_SECONDS = 4 * 3600
MOST_WORKSPACES = 200
# Starts the key of a browser that refuses cookies. Nobody could find or delete its work again, so none is saved.
PASSING = "session "


def release_memory() -> None:
    gc.collect()
    # glibc would keep what was freed, in a heap for each thread.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Store:
    """All workspaces, by a key that only their own browser has."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workspaces: dict[str, Workspace] = {}

    def open(self, key: str) -> Workspace:
        with self._lock:
            if key not in self._workspaces:
                self._make_room()
                workspace = self._workspaces[key] = Workspace(neighbours=self._workspaces)
                if (root := data_folder()) and not key.startswith(PASSING):
                    workspace.saving = Saving(root, key, workspace.snapshot)
            workspace = self._workspaces[key]
        if saving := workspace.saving:
            saving.resume(workspace.take_up)
        workspace.touch()
        return workspace

    def _make_room(self) -> None:
        if len(self._workspaces) >= MOST_WORKSPACES:
            for key, workspace in list(self._workspaces.items()):
                if not (workspace.cohorts or workspace.removed or any(tab.state for tab in workspace.tabs.values())):
                    if workspace.saving:
                        workspace.saving.close()
                    del self._workspaces[key]
        if len(self._workspaces) >= MOST_WORKSPACES:
            raise PrognosError("This server has as many users as it can hold. Try again later.")

    def _free(self, key: str) -> None:
        with self._lock:
            workspace = self._workspaces.pop(key, None)
        if workspace:
            if workspace.saving:
                workspace.saving.close()
            workspace.clear()
            # Sessions are full of cycles, and take a moment to end.
            sweep = threading.Timer(2, release_memory)
            sweep.daemon = True
            sweep.start()

    def clear(self, key: str) -> None:
        """Delete all of this user's work, from the disk too."""
        saving = self.open(key).saving
        problem = saving and saving.delete_all()
        self._free(key)
        if problem and (saving := self.open(key).saving):
            saving.notice = problem

    def expire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        """Free the memory of idle workspaces, unless their work could not be saved. Failed saves are tried again."""
        for key, workspace in list(self._workspaces.items()):
            saving, idle = workspace.saving, time.monotonic() - workspace.last_seen > idle_seconds
            if saving and (idle or saving.error) and not saving.save():
                continue
            if idle and not workspace.running():
                self._free(key)

    def close(self) -> None:
        for key, workspace in list(self._workspaces.items()):
            if workspace.saving:
                workspace.saving.save()
            self._free(key)


STORE = Store()
