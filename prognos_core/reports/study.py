"""A study's report: one HTML file, and a zip with every figure's numbers and the commands that repeat them."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from prognos_core.analyses.base import versions
from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.analyses.cohort.description import baseline_table, flow_table, follow_up_table
from prognos_core.analyses.identifiers import Identifiers, identifiers
from prognos_core.analyses.result import Provenance, Result
from prognos_core.analyses.titles import shown_flow
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import SEVERAL, Cohorts, members_of, with_files_moved
from prognos_core.data.errors import counted
from prognos_core.data.outcome import Survival, event_words
from prognos_core.data.source import Upload
from prognos_core.readers.expression.scales import SCALES
from prognos_core.reports.checklists import CITATIONS, checklists
from prognos_core.reports.folder import result_files
from prognos_core.reports.html import render
from prognos_core.reports.privacy import WITHHELD, Withholder
from prognos_core.reports.tables import figure_table, safe_name, table_bytes
from prognos_core.reports.wording import command_words
from prognos_core.runtime.settings import Settings
from prognos_core.store.archive import zipped

# The report has these under Patients.
_NOT_PRINTED = {"flow", "baseline"}
_README = """{title}

report.html      the report
cohorts/         patient flow and baseline tables
NN-analysis/     each result's tables; in figures/, the numbers that each figure draws; in inputs/, its own files
repeat.sh        the commands that repeat every result, into repeated/

This folder holds patient data: ids, with each patient's outcome, predictions and expression.
To pass on the findings, send report.html alone, which has no ids.

To repeat the results, install Prognos {version}, put any files listed below at those paths here, and run: sh repeat.sh

{files}
"""


@dataclass(frozen=True, eq=False)
class Entry:
    """A chosen result, with the cohort and the settings that gave it."""

    cohort: Cohort | Cohorts
    settings: Settings
    result: Result


@dataclass(frozen=True, eq=False)
class Study:
    """`history` has every analysis that was run, with its verdict, whether it is among `entries` or not.

    `others` are further cohorts that it may speak of. Of any other, the report withholds the name and the files.
    """

    title: str
    entries: Sequence[Entry]
    history: Sequence[tuple[Provenance, str]] = ()
    others: Sequence[Cohort] = ()

    @property
    def cohorts(self) -> list[Cohort]:
        return list({each.name: each for entry in self.entries for each in members_of(entry.cohort)}.values())

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.entries]

    def folders(self) -> dict[str, Entry]:
        return {f"{at:02d}-{safe_name(e.result.provenance.analysis)}": e for at, e in enumerate(self.entries, 1)}

    def cohort_files(self) -> dict[tuple[str, str], str]:
        """By name and digest, where each cohort's file must be put. Two cohorts may each have a 'clinical.csv'."""
        places: dict[tuple[str, str], str] = {}
        inputs = {entry.cohort.digest: entry.cohort for entry in self.entries}
        for number, cohort in enumerate(inputs.values(), 1):
            for name, digest in cohort.origin.digests.items():
                taken = name in places.values()
                places.setdefault((name, digest), f"{_cohort_folder(number, cohort)}/{name}" if taken else name)
        return places


def _cohort_folder(number: int, cohort: Cohort | Cohorts) -> str:
    return f"cohorts/{number} {safe_name(cohort.name)}"


def cohort_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    tables = {"Patient flow": flow_table(cohort), "Baseline characteristics": baseline_table(cohort)}
    if isinstance(cohort.outcome, Survival):
        tables["Follow-up"] = follow_up_table(cohort.outcome)
    return {title: table for title, table in tables.items() if len(table)}


def _shown_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    return cohort_tables(cohort) | {"Patient flow": shown_flow(flow_table(cohort), cohort)}


def _cohort_methods(cohort: Cohort) -> str:
    excluded = sum(step.excluded for step in cohort.flow)
    credit = f" ({cohort.origin.credit})" if cohort.origin.credit else ""
    text = f"The cohort {cohort.name}{credit} had {len(cohort):,} patients"
    text += f", after {counted(excluded, 'exclusion')}." if excluded else "."
    if isinstance(outcome := cohort.outcome, Survival):
        text += f" The endpoint was {event_words(outcome.name)}, with {counted(outcome.event.sum(), 'event')}."
    elif outcome is not None:
        text += f" The outcome was {cohort.outcome_words()}."
    if len(cohort.genes):
        scale = SCALES[cohort.preparation.scale].replace(" are", " were")
        text += f" The values of {len(cohort.genes):,} genes were {scale}."
    variables = ", ".join(map(cohort.label, cohort.covariates))
    return text + (f" The clinical variables were {variables}." if variables else "")


def methods(study: Study) -> tuple[list[str], list[str]]:
    """A paragraph per cohort and per result, and one on the software, with numbered citations; and the references."""
    references = list(dict.fromkeys(citation for result in study.results for citation in result.citations))

    def cited(result: Result) -> str:
        numbers = sorted({references.index(citation) + 1 for citation in result.citations})
        return f"{result.methods.strip().removesuffix('.')} {numbers}." if numbers else result.methods.strip()

    paragraphs = []
    for cohort in study.cohorts:
        own = [cited(e.result) for e in study.entries if e.cohort.name == cohort.name and e.result.methods]
        paragraphs += [_cohort_methods(cohort), *own]
    paragraphs += [cited(e.result) for e in study.entries if isinstance(e.cohort, Cohorts) and e.result.methods]
    used = dict.fromkeys(f"{name} {version}" for r in study.results for name, version in r.provenance.versions.items())
    guidelines = [len(references) + 1, len(references) + 2]
    paragraphs.append(
        f"The analyses used {', '.join(used)}. Of the analyses that were run ({len(tried(study))}), this report "
        f"shows {len(study.entries)} and lists all. It is checked against REMARK and TRIPOD {guidelines}."
    )
    return paragraphs, [*references, *CITATIONS]


def tried(study: Study) -> pd.DataFrame:
    """Every analysis in the order in which it was run."""
    runs = list(study.history)
    runs += [(r.provenance, r.summary) for r in study.results if (r.provenance, r.summary) not in runs]
    # Of runs that are alike in everything, the last is the one that is shown.
    shown = {len(runs) - 1 - runs[::-1].index((r.provenance, r.summary)) for r in study.results}
    rows = []
    for at, (run, verdict) in enumerate(runs):
        reported, words = "yes" if at in shown else "no", command_words(verdict, run.analysis)
        rows.append((run.created, run.cohort, run.analysis, reported, words, run.command))
    return pd.DataFrame(rows, columns=["time", "cohort", "analysis", "reported", "verdict", "command"])


def _inputs(folder: str, entry: Entry) -> dict[str, tuple[str, bytes]]:
    """For each setting whose file exists only in memory, its place in the zip and its content."""
    uploads = {name: value for name, value in entry.settings if isinstance(value, Upload)}
    return {name: (f"{folder}/inputs/{name}/{safe_name(file.name)}", file.content) for name, file in uploads.items()}


def command(study: Study, folder: str, entry: Entry) -> str:
    """To be run in the unpacked zip."""
    settings = entry.settings.replace(**{name: path for name, (path, _) in _inputs(folder, entry).items()})
    origin, places = entry.cohort.origin, study.cohort_files()
    data = with_files_moved(origin.arguments, lambda word: places.get((word, origin.digests.get(word, "")), word))
    words = [entry.result.provenance.analysis, *data, *settings.arguments()]
    return shlex.join(["prognos", *words, "--out", f"repeated/{folder}"])


def _printed(result: Result) -> Result:
    return replace(result, tables={name: table for name, table in result.tables.items() if name not in _NOT_PRINTED})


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


def study_html(study: Study) -> str:
    study, withhold = _withheld(study)
    paragraphs, references = methods(study)
    return render(
        "study.html",
        withhold,
        title=study.title,
        today=date.today().isoformat(),
        cohorts=[(cohort.name, cohort.describe(), _shown_tables(cohort)) for cohort in study.cohorts],
        results=[(_printed(entry.result), command(study, folder, entry)) for folder, entry in study.folders().items()],
        paragraphs=paragraphs,
        references=references,
        tried=tried(study).replace({"analysis": {run.analysis: _title(run) for run in _runs(study)}}),
        checklists=checklists(study.cohorts, study.results),
    )


def study_files(study: Study) -> Iterator[tuple[str, bytes]]:
    yield "report.html", study_html(study).encode()
    files = (f"{place}  (SHA-256 {digest})" for (_, digest), place in study.cohort_files().items())
    needed = "\n".join(files) or "No file is needed."
    yield "README.txt", _README.format(title=study.title, version=versions()["prognos"], files=needed).encode()
    commands = [command(study, folder, entry) for folder, entry in study.folders().items()]
    yield "repeat.sh", "\n".join(["#!/bin/sh", "set -e", 'cd "$(dirname "$0")"', *commands, ""]).encode()
    yield "tried.tsv", table_bytes(tried(study))
    for name, table in checklists(study.cohorts, study.results).items():
        yield f"{name.lower()}.tsv", table_bytes(table)
    for number, cohort in enumerate(study.cohorts, 1):
        for title, table in cohort_tables(cohort).items():
            yield f"{_cohort_folder(number, cohort)}/{title}.tsv", table_bytes(table)
    for folder, entry in study.folders().items():
        for name, content in result_files(replace(entry.result, uploads=[]), report=False):
            yield f"{folder}/{name}", content
        for name, figure in entry.result.figures.items():
            yield f"{folder}/figures/{safe_name(name)}.tsv", table_bytes(figure_table(figure))
        yield from _inputs(folder, entry).values()


def study_zip(study: Study) -> bytes:
    return zipped(study_files(study))
