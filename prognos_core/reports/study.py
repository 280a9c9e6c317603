"""A study: the results that its report holds, every run that was tried, and the commands that repeat them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.analyses.identifiers import Identifiers, identifiers
from prognos_core.analyses.result import Provenance, Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import SEVERAL, Cohorts, members_of, with_files_moved
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.reports.paper.analysed import as_analysed
from prognos_core.reports.paper.outline import Outline
from prognos_core.reports.privacy import WITHHELD, Withholder
from prognos_core.reports.styles import Restyle, restyled
from prognos_core.reports.tables import safe_name
from prognos_core.reports.wording import report_words
from prognos_core.runtime.settings import Settings


def _recorded_settings(result: Result) -> Settings:
    """A result of 0.1.0 has them only in its provenance, where a file is just a name."""
    settings, files = load_analysis(result.provenance.analysis).settings, {file.name: file for file in result.uploads}
    options = settings.options()
    values = {
        name: files.get(value, value) if options[name].kind is Upload and isinstance(value, str) else value
        for name, value in result.provenance.settings.items()
    }
    return settings(**values)


@dataclass(frozen=True, eq=False)
class Entry:
    """A chosen result, with the cohort and the settings that gave it."""

    cohort: Cohort | Cohorts
    settings: Settings
    result: Result

    @classmethod
    def of(cls, result: Result) -> Entry:
        if not isinstance(result, Result):
            raise PrognosError(f"A report is made of results, and was given a {type(result).__name__}.")
        if result.cohort is None:
            raise PrognosError("This result of Prognos 0.1.0 is of a cohort that has changed since. Run it again.")
        return cls(result.cohort, result.settings or _recorded_settings(result), result)


@dataclass(frozen=True, eq=False)
class Study:
    """`history` has every analysis that was run, with its verdict, whether it is among `entries` or not.

    `others` are further cohorts that it may speak of. Of any other, the report withholds the name and the files.
    `main` has the keys of the main text's figures and tables, in order; None leaves the choice to Prognos.
    """

    title: str
    entries: Sequence[Entry]
    history: Sequence[tuple[Provenance, str]] = ()
    others: Sequence[Cohort] = ()
    main: Sequence[str] | None = None

    @property
    def cohorts(self) -> list[Cohort]:
        found: dict[str, Cohort] = {}
        for each in (each for entry in self.entries for each in members_of(entry.cohort)):
            if not found.setdefault(each.name, each).samples.equals(each.samples):
                raise PrognosError(f"Two cohorts of different patients are called '{each.name}'. Rename one of them.")
        return list(found.values())

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.entries]

    @property
    def analysed(self) -> list[Cohort]:
        """The cohorts as the report describes them."""
        return as_analysed([(entry.cohort, entry.result) for entry in self.entries])

    def restyled(self, restyle: Restyle) -> Study:
        return replace(self, entries=[replace(each, result=restyled(each.result, restyle)) for each in self.entries])

    def folders(self) -> dict[str, Entry]:
        return {f"{at:02d}-{safe_name(e.result.provenance.analysis)}": e for at, e in enumerate(self.entries, 1)}

    def cohort_files(self) -> dict[tuple[str, str], str]:
        """By name and digest, where each cohort's file must be put. Two cohorts may each have a 'clinical.csv'."""
        places: dict[tuple[str, str], str] = {}
        inputs = {entry.cohort.digest: entry.cohort for entry in self.entries}
        for number, cohort in enumerate(inputs.values(), 1):
            for name, digest in cohort.origin.digests.items():
                taken = name in places.values()
                places.setdefault((name, digest), f"{cohort_folder(number, cohort)}/{name}" if taken else name)
        return places


def cohort_folder(number: int, cohort: Cohort | Cohorts) -> str:
    return f"cohorts/{number} {safe_name(cohort.name)}"


def tried(study: Study) -> pd.DataFrame:
    """Every analysis in the order in which it was run."""
    runs = list(study.history)
    runs += [(r.provenance, r.summary) for r in study.results if (r.provenance, r.summary) not in runs]
    # Of runs that are alike in everything, the last is the one that is shown.
    shown = {len(runs) - 1 - runs[::-1].index((r.provenance, r.summary)) for r in study.results}
    rows = []
    for at, (run, verdict) in enumerate(runs):
        reported, words = "yes" if at in shown else "no", report_words(verdict, run.analysis)
        rows.append((run.created, run.cohort, run.analysis, reported, words, run.command))
    return pd.DataFrame(rows, columns=["time", "cohort", "analysis", "reported", "verdict", "command"])


def inputs(folder: str, entry: Entry) -> dict[str, tuple[str, bytes]]:
    """For each setting whose file exists only in memory, its place in the zip and its content."""
    uploads = {name: value for name, value in entry.settings if isinstance(value, Upload)}
    return {name: (f"{folder}/inputs/{name}/{safe_name(file.name)}", file.content) for name, file in uploads.items()}


def command(study: Study, folder: str, entry: Entry) -> str:
    """To be run in the unpacked zip."""
    settings = entry.settings.replace(**{name: path for name, (path, _) in inputs(folder, entry).items()})
    origin, places = entry.cohort.origin, study.cohort_files()
    data = with_files_moved(origin.arguments, lambda word: places.get((word, origin.digests.get(word, "")), word))
    words = [entry.result.provenance.analysis, *data, *settings.arguments()]
    return shlex.join(["prognos", *words, "--out", f"repeated/{folder}"])


def _runs(study: Study) -> list[Provenance]:
    return [*(result.provenance for result in study.results), *(run for run, _ in study.history)]


def _title(run: Provenance) -> str:
    return load_analysis(run.analysis).title if run.analysis in COMMANDS else run.analysis


def _of_removed(run: Provenance, verdict: str) -> tuple[Provenance, str]:
    """A run of several cohorts has their names in its verdict and its command too."""
    if run.cohort == SEVERAL:
        return replace(run, cohort="Cohorts since removed", arguments=(run.analysis, WITHHELD)), WITHHELD
    return replace(run, cohort="A removed cohort"), verdict


def _withheld(study: Study) -> tuple[Study, Withholder]:
    """Whether a removed cohort's name was a patient's can no longer be told."""
    known = [(cohort, identifiers(cohort)) for cohort in {*study.cohorts, *study.others}]

    def of(run: Provenance) -> list[Identifiers]:
        if run.cohort == SEVERAL:
            return of_several(run)
        # Also by its files, which a subgroup and a cohort with another outcome share.
        return [
            found
            for cohort, found in known
            if cohort.digest == run.cohort_digest
            or (cohort.origin.digests and cohort.origin.digests.items() <= run.inputs.items())
        ] or ([Identifiers()] if "--example" in run.arguments else [])

    def of_several(run: Provenance) -> list[Identifiers]:
        """Nothing, unless every one of its cohorts is still known."""
        files = set(run.inputs.values())
        own = [(c, found) for c, found in known if c.origin.digests and files >= set(c.origin.digests.values())]
        data = {digest for name, digest in run.inputs.items() if name not in run.settings.values()}
        if not data <= {digest for cohort, _ in own for digest in cohort.origin.digests.values()}:
            return []
        return [found for _, found in own] or [Identifiers()]

    pairs = [(run, found) for run in _runs(study) for found in of(run) or [None]]  # type: ignore[list-item]
    history = [(run, text) if of(run) else _of_removed(run, text) for run, text in study.history]
    return replace(study, history=history), Withholder(study.results, pairs)


def outline(study: Study) -> Outline:
    study, withhold = _withheld(study)
    runs = [(entry.result, command(study, folder, entry), f"{folder}/") for folder, entry in study.folders().items()]
    listed = tried(study).replace({"analysis": {run.analysis: _title(run) for run in _runs(study)}})
    return Outline(study.title, study.analysed, runs, withhold, listed, study.main)
