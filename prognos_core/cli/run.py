"""Run one analysis from the command line."""

import argparse
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.cli.cohorts import names_several, one_cohort, several_cohorts
from prognos_core.cli.figures import add_figure_flags, read_figure_flags
from prognos_core.cli.flags import add_flags, read_flags
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts, members_of
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE, check_model_file, write_model_file
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.several.settings import CohortSettings, SeveralSettings
from prognos_core.reports.folder import NOT_SAVED, check_folder, write_result
from prognos_core.reports.privacy import Withholder
from prognos_core.reports.wording import reworded
from prognos_core.runtime.progress import Watcher, watching
from prognos_core.store.archive import SUFFIX
from prognos_core.store.cohort_file import COHORT_FILE
from prognos_core.store.disk import RECORD


class _ProgressBar(Watcher):
    """Appears on a terminal once a stage has run for a second."""

    _bar: tqdm | None = None

    def __init__(self) -> None:
        super().__init__()
        tqdm.set_lock(threading.RLock())  # its own lock would start a second Python

    def update(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or (stage, total) != (self.stage, self.total):
            self.close()
            self._bar = tqdm(desc=stage, total=total, disable=None, delay=1, leave=False, unit="")
        self._bar.update(done - self._bar.n)
        super().update(stage, done, total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def for_several(words: Sequence[str]) -> list[str]:
    """A command that is given several cohorts becomes its counterpart for those, if it has one."""
    words = list(words)
    at = next((at for at, word in enumerate(words) if word in COMMANDS), None)
    if at is not None and names_several(words) and (several := load_analysis(words[at]).several):
        words[at] = several.name
    return words


def _naming(command: str) -> type[CohortSettings]:
    return SeveralSettings if load_analysis(command).takes_several else CohortSettings


def add_analysis_flags(parser: argparse.ArgumentParser, name: str) -> None:
    settings = load_analysis(name).settings
    if (model := settings.options().get("model")) and model.kind is Upload:
        parser.add_argument("model_file", nargs="?", metavar=f"FILE{SUFFIX}", help="the model, unless --model names it")
    where = f"FILE{SUFFIX} for the model alone, or a folder for it and its report" if name == "fit" else "a folder"
    parser.add_argument("--out", type=Path, required=True, help=f"where the result goes: {where}")
    parser.add_argument("--word", action="store_true", help="also write the report as report.docx")
    add_figure_flags(parser)
    add_flags(parser, "settings", settings, name)
    if name != "predict":
        add_flags(parser, "cohorts", _naming(name), name)
    add_flags(parser, "data", DataSettings, name)


def _read(command: str, named: CohortSettings, data: DataSettings, settings: Any) -> tuple[Cohort | Cohorts, Any]:
    if isinstance(named, SeveralSettings):
        return several_cohorts(named, data), settings
    if command != "predict":
        return one_cohort(named, data), settings
    from prognos_core.frozen.applying import read_samples

    # New samples have no outcome that could carry the horizon.
    if data.horizon is not None and not data.time and settings.at is None:
        data, settings = data.replace(horizon=None), settings.replace(at=data.horizon)
    return read_samples(settings.frozen(), data), settings


def run_analysis(arguments: argparse.Namespace) -> None:
    analysis, out = load_analysis(arguments.command), arguments.out
    if getattr(arguments, "model_file", None):
        if "model" in arguments:
            raise PrognosError("Name the model file once: either before the flags or with --model.")
        arguments.model = arguments.model_file
    settings = read_flags(arguments, analysis.settings)
    named, data = read_flags(arguments, _naming(arguments.command)), read_flags(arguments, DataSettings)
    model_only = arguments.command == "fit" and out.suffix == SUFFIX
    formats, style = read_figure_flags(arguments, model_only)
    if model_only and arguments.word:
        raise PrognosError("--word needs a folder as --out, not a model file.")
    inputs = [Path(str(source)) for source in (*data.sources(), *settings.sources())]
    inputs += [Path(str(source), COHORT_FILE) for source in named.sources()]
    if model_only:
        check_model_file(out)
    else:
        check_folder(out, inputs, arguments.word)
    bar = _ProgressBar()
    try:
        with watching(bar):
            cohort, settings = _read(arguments.command, named, data, settings)
            result = analysis(cohort, settings, jobs=arguments.jobs, scheduler=arguments.scheduler)
    finally:
        bar.close()
    if model_only:
        write_model_file(out, result.files[MODEL_FILE])
    else:
        write_result(result, out, keep=inputs, figures=formats, style=style, word=arguments.word)
        if formats and (out / NOT_SAVED).is_file():
            print(f"Note: some figures were not saved. {out / NOT_SAVED} says why.", file=sys.stderr)
    result = reworded(result)
    # Patients are named in the result folder, and not in what may be a log.
    excluded = sum(step.excluded for each in members_of(cohort) for step in each.flow)
    written = (f"{name}.tsv" for name in ("data_notes", "notes") if name in result.tables and not model_only)
    listing = next(written, "'prognos inspect'")
    print(f"Read {cohort.describe()}; {excluded} excluded. {listing} lists every repair.", file=sys.stderr)
    for note, whole in zip(Withholder([result]).notes(result), result.notes, strict=True):
        where = "" if note == whole or model_only else f" {RECORD} has this note in full."
        print(f"Note: {note}{where}", file=sys.stderr)
    try:
        print(result.verdict.lines, flush=True)
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
