"""A result replaces only what Prognos wrote, whole or not at all."""

import errno
import json
import os
import time
import zipfile
from pathlib import Path

import pytest

from prognos_core.analyses.cohort.inspect_telling import inspect
from prognos_core.analyses.cox.models_telling import cox
from prognos_core.cli import main
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import load_model
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports import folder as folder_module
from prognos_core.reports.folder import result_files, write_result
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import FIXTURES
from tests.project.test_saved_projects import saved

COHORT = make_cohort(40, 12)
GOLUB = ["--example", "leukemia_golub_train", "--jobs", "1"]
FIT = ["fit", *GOLUB, "--model", "ridge", "--folds", "2", "--repeats", "1"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder_module, "result_html", lambda result: result.summary)  # spares 5 MB a folder


@pytest.fixture(scope="module")
def first():
    result = inspect(COHORT)
    result.uploads = [Upload("list.txt", b"TP53")]
    return result


@pytest.fixture(scope="module")
def second():
    return cox(COHORT, by="age", adjust=())


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr("prognos_core.cli.run.one_cohort", lambda *_: pytest.fail("the work was started"))


def tree(folder="."):
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


def refused(result, folder, words):
    before = tree()
    with pytest.raises(PrognosError, match=words):
        write_result(result, folder)
    assert tree() == before


def as_first_release(result, folder):
    """The files in the order of 0.1.0, whose record listed none."""
    files = dict(result_files(result))
    record = json.loads(files.pop("provenance.json"))
    del record["files"]
    report = files.pop("report.html")
    for name, content in (files | {"provenance.json": json.dumps(record).encode(), "report.html": report}).items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_bytes(content)


@pytest.mark.parametrize("folder", ["out", ".", "link"])
def test_a_result_replaces_the_earlier_one_and_nothing_else(folder, first, second):
    Path("out").mkdir()
    Path("link").symlink_to("out")
    Path(folder, "before.tsv").write_text("mine")
    others = tree(folder)
    write_result(first, folder)
    Path(folder, "added.tsv").write_text("mine too")
    Path(folder, "flow.tsv").unlink()
    write_result(second, folder)
    assert tree(folder) == others | {"added.tsv": b"mine too"} | dict(result_files(second))
    assert Path("link").is_symlink()


@pytest.mark.parametrize("name", ["clinical.tsv", "report.html", "provenance.json", "inputs"])
def test_a_users_file_is_not_overwritten(name, first):
    Path(name).write_text('{"mine": 1}')
    refused(first, ".", name)


@pytest.mark.parametrize("name", ["baseline.tsv", "report.html", "provenance.json", "inputs/list.txt"])
def test_an_edited_file_is_not_lost(name, first, second):
    write_result(first, "out")
    with Path("out", name).open("a") as file:
        file.write("\n")
    refused(second, "out", f"changed after Prognos wrote it: {name}")


def test_links_are_not_followed_or_replaced(first, second):
    write_result(first, "out")
    for name in ("clinical.tsv", "inputs"):
        Path("out", name).rename(name)
        Path("out", name).symlink_to(Path(name).resolve())
    refused(first, "out", "clinical.tsv")
    write_result(second, "out")
    assert Path("out/clinical.tsv").read_bytes().startswith(b"sample")
    assert Path("out/inputs/list.txt").read_bytes() == b"TP53"


def test_an_earlier_table_that_is_now_an_input_stays(first):
    write_result(first, "out")
    Path("alias.tsv").symlink_to("out/clinical.tsv")
    refused(inspect(load_cohort(clinical="alias.tsv")), "out", "the input clinical.tsv")


@pytest.mark.parametrize("folder", ["out", "new/deeper"])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_at_any_step_leaves_all_as_it_was(folder, step, first, second, monkeypatch):
    write_result(first, "out")
    before, real, steps = tree(), getattr(os, step), len(dict(result_files(second)))
    for failing in range(steps + (len(first.tables) + 3 if (folder, step) == ("out", "replace") else 0)):
        for error, raised in (
            (OSError(errno.ENOSPC, "No space left"), PrognosError),
            (KeyboardInterrupt, KeyboardInterrupt),
        ):
            calls = iter(range(1000))

            def fail(*arguments, calls=calls, failing=failing, error=error):
                if next(calls) == failing:
                    raise error
                return real(*arguments)

            monkeypatch.setattr(os, step, fail)
            with pytest.raises(raised):
                write_result(second, folder)
            assert tree() == before


@pytest.mark.parametrize("out", ["file", "file/below", "edited", "file.prognos", "folder.prognos", "file/m.prognos"])
def test_the_place_is_checked_before_the_work(out, first, no_work):
    write_result(first, "edited")
    Path("folder.prognos").mkdir()
    for name in ("file", "file.prognos", "edited/flow.tsv"):
        Path(name).write_text("mine")
    before = tree()
    assert main([*FIT, "--out", out]) == 2
    assert tree() == before


@pytest.mark.parametrize("out", ["new/out", "m.prognos"])
def test_a_place_without_the_right_to_write_is_refused_before_the_work(out, no_work, monkeypatch, capsys):
    def deny(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", deny)  # the tests may run as root, who may write anywhere
    assert main([*FIT, "--out", out]) == 2
    assert "Permission denied" in capsys.readouterr().err


def test_a_model_replaces_a_model_also_through_a_link():
    Path("old.prognos").write_bytes((FIXTURES / "ridge.prognos").read_bytes())
    Path("latest.prognos").symlink_to("old.prognos")
    assert main([*FIT, "--out", "latest.prognos"]) == 0
    assert load_model("old.prognos").card.patients == 38
    assert sorted(tree()) == ["latest.prognos", "old.prognos"]


def test_folders_of_the_first_release_are_replaced_with_a_copy_kept(second):
    for number, run in enumerate(saved("uploaded").runs.values()):
        folder = Path(str(number))
        as_first_release(run.result, folder)
        earlier = {name: content for name, content in tree(folder).items() if content}
        (folder / "mine.tsv").write_text("mine")
        write_result(second, folder)
        with zipfile.ZipFile(folder / "replaced-result.zip") as copy:
            assert {name: copy.read(name) for name in copy.namelist()} == earlier
        assert set(tree(folder)) == {"mine.tsv", "replaced-result.zip", *dict(result_files(second))}


def test_a_table_that_was_edited_in_a_folder_of_the_first_release_stays(first, second):
    as_first_release(first, "out")
    os.utime("out/baseline.tsv", (time.time() + 5,) * 2)
    refused(second, "out", "changed after Prognos wrote it: baseline.tsv")
