"""Run one analysis from the command line."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from prognos_core.analyses.catalogue import load_analysis
from prognos_core.cli.flags import add_flags, read_flags
from prognos_core.data.errors import PrognosError
from prognos_core.data.progress import Watcher, watching
from prognos_core.export.folder import write_result
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.settings import DataSettings


class _ProgressBar(Watcher):
    """Appears on a terminal once a stage has run for a second."""

    _bar: tqdm | None = None

    def update(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or (stage, total) != (self.stage, self.total):
            self.close()
            self._bar = tqdm(desc=stage, total=total, disable=None, delay=1, leave=False, unit="")
        self._bar.update(done - self._bar.n)
        super().update(stage, done, total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def add_analysis_flags(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--out", type=Path, required=True, help="where the result goes")
    add_flags(parser, "settings", load_analysis(name).settings)
    add_flags(parser, "data", DataSettings)


def run_analysis(arguments: argparse.Namespace) -> None:
    analysis = load_analysis(arguments.command)
    settings = read_flags(arguments, analysis.settings)
    data = read_flags(arguments, DataSettings)
    if arguments.out.is_file():
        raise PrognosError(f"--out {arguments.out} is a file. Name a folder.")
    bar = _ProgressBar()
    try:
        with watching(bar):
            cohort = load_cohort(data)
            result = analysis(cohort, settings, jobs=arguments.jobs, scheduler=arguments.scheduler)
    finally:
        bar.close()
    write_result(result, arguments.out, keep=[Path(str(source)) for source in (*data.sources(), *settings.sources())])
    # Notes on reading name patients, so they go to the result folder and not to what may be a log.
    excluded = sum(step.excluded for step in cohort.flow)
    print(f"Read {cohort.describe()}; {excluded} excluded. report.html lists every repair.", file=sys.stderr)
    for note in result.notes:
        print(f"Note: {note}", file=sys.stderr)
    print(result.summary)
