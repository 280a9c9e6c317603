import gc
import os

import pytest
from hypothesis import settings

from benchmarks.outside_data import EXTERNAL, NAMED, VARIABLE

# The garbage collector would spend a tenth of the run searching the imported libraries.
gc.set_threshold(50_000)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def external():
    """The folder of public data that may not be redistributed."""
    if not EXTERNAL.is_dir():
        if NAMED:
            pytest.fail(f"{VARIABLE} names {EXTERNAL}, which is no folder")
        pytest.skip(f"needs the public data sets of docs/testing.md: name their folder in {VARIABLE}")
    return EXTERNAL


@pytest.fixture(scope="session", autouse=True)
def _temporary_data_folder(tmp_path_factory):
    """No test, nor any server that it starts, touches the work that the user has saved."""
    os.environ["PROGNOS_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))
    os.environ.pop("PROGNOS_NO_SAVE", None)


@pytest.fixture
def few_bootstraps(monkeypatch):
    """For a validation whose intervals the test does not read."""
    monkeypatch.setattr("prognos_core.validation.held_out._BOOTSTRAPS", 10)
    monkeypatch.setattr("prognos_core.validation.held_out._DRAWS_AT_ONCE", 10)


def pytest_collection_modifyitems(items):
    """Whatever starts browsers or worker processes, or reads the public data sets, is slow without being marked so."""
    for item in items:
        if "external" in item.fixturenames or item.path.parent.name in ("browser", "runtime"):
            item.add_marker(pytest.mark.slow)
    # The longest go first, so that no process is left to end alone.
    items.sort(key=lambda item: item.path.parent.name != "browser")


def pytest_make_parametrize_id(val, argname):
    """A packed file holds the time it was made, and parallel runs need the same test ids in every process."""
    return argname if isinstance(val, bytes) else None
