"""The one description of a report: a short main text, and a supplement with all the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import pandas as pd

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import SEVERAL
from prognos_core.data.errors import some
from prognos_core.reports.blocks import Block, Command, Document, Finding, Heading, Items, Numbered, Paragraph
from prognos_core.reports.finished import patients
from prognos_core.reports.finished.plain import plain_table
from prognos_core.reports.paper.analysed import as_analysed
from prognos_core.reports.paper.checklists import CITATIONS, FLOW, checklists
from prognos_core.reports.paper.exhibits import TABLE, Exhibit, of_patients, of_result, picked
from prognos_core.reports.paper.methods import References, cohort_text, software_text
from prognos_core.reports.privacy import Withholder
from prognos_core.reports.wording import report_words, reworded

REPORT_HOLDS = (
    "The report has no sample or patient id and no table of patients. Its figures still draw single patients without "
    "a name, as a paper's do: follow-up times in curves, expression and clinical values in heatmaps and scatter plots."
)
NO_DEVICE = "Made with Prognos, a research tool. It is not a medical device."
_TRIED = "Every run of this study, reported or not. The more that was tried, the less the best result means."
_OUR_WORDING = "The topics are our short wordings; submit the guidelines' own forms. TRIPOD's numbers are of 2015."


@dataclass(frozen=True, eq=False)
class Section:
    """One result, with its exhibits. `folder` has its files in the zip, if there is one."""

    result: Result
    title: str
    command: str
    folder: str
    exhibits: list[Exhibit]
    too_long: list[str]


@dataclass(eq=False)
class Outline:
    """Attributes:
    runs: Each result, with the command that repeats it and the folder of its files.
    tried: Every run, for a study. The report of a single result has neither that list nor the checklists.
    keys: Of the main text's figures and tables, in order; None for the usual ones. Set them before `main` is read.
    """

    title: str
    cohorts: Sequence[Cohort]
    runs: Sequence[tuple[Result, str, str]]
    withhold: Withholder
    tried: pd.DataFrame | None = None
    keys: Sequence[str] | None = None

    @cached_property
    def sections(self) -> list[Section]:
        sections, seen = [], Counter[str]()
        several = len({result.provenance.cohort for result, _, _ in self.runs}) > 1
        for original, command, folder in self.runs:
            result, run = reworded(original, report_words), original.provenance
            tables = self.withhold.printable(result)
            if run.analysis == "inspect" and self.cohorts:
                # The report has these under Patients.
                said = {"flow", "follow_up", *(["baseline"] if "p" not in result.tables.get("baseline", ()) else [])}
                tables = {name: table for name, table in tables.items() if name not in said}
            seen[place := f"{run.cohort}/{run.analysis}"] += 1
            place += f"-{seen[place]}" if seen[place] > 1 else ""
            title = self.withhold.title(result) + (f": {run.cohort}" if several and run.cohort != SEVERAL else "")
            sections.append(Section(result, title, command, folder, *of_result(result, tables, place)))
        return sections

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        return [*of_patients(self.cohorts), *(each for section in self.sections for each in section.exhibits)]

    @cached_property
    def main(self) -> list[Exhibit]:
        return picked(self.exhibits, self.keys)

    @cached_property
    def labels(self) -> dict[Exhibit, str]:
        """Of all that is printed. The patient flow is always the first table."""
        labels, counts = {}, Counter({f"{TABLE} ": len(self.cohorts[:1])})
        rest = [each for each in self.exhibits if each not in self.main]
        for prefix, exhibits in (("", self.main), ("S", rest)):
            for each in exhibits:
                counts[series := f"{each.kind} {prefix}"] += 1
                labels[each] = f"{series}{counts[series]}"
        return labels

    def source(self, exhibit: Exhibit) -> str:
        """The title of the result that it comes from."""
        return next((section.title for section in self.sections if section.result is exhibit.result), "")

    def numbered(self, exhibit: Exhibit) -> Numbered:
        """In the main text, exhibits of several results stand together, so each says whose it is."""
        content, in_main = exhibit.make(), exhibit in self.main
        if in_main and exhibit.result and len(self.sections) > 1:
            content = replace(content, title=f"{content.title} ({self.source(exhibit)})")
        return Numbered(self.labels[exhibit], content, not in_main)

    def checklists(self) -> dict[str, pd.DataFrame]:
        printed = {label: exhibit for exhibit, label in self.labels.items()}
        return checklists(self.cohorts, [section.result for section in self.sections], printed)

    def methods(self) -> tuple[list[Paragraph], list[str]]:
        """A paragraph for each result and one on the software; and the references."""
        references, results = References(), [section.result for section in self.sections]
        paragraphs = [
            Paragraph(
                references.cite(each.result.methods, each.result.citations), f"{each.title}." * (len(results) > 1)
            )
            for each in self.sections
            if each.result.methods
        ]
        text = software_text(results)
        if self.tried is not None:
            text += (
                f" Of the analyses that were run ({len(self.tried)}), this report shows {len(results)}, and its "
                f"supplement lists all. {references.cite('It is checked against REMARK and TRIPOD.', CITATIONS)}"
            )
        return [*paragraphs, Paragraph(text.strip())], references.texts

    def _findings(self) -> Iterator[Block]:
        yield Heading("Findings")
        for number, section in enumerate(self.sections, 1):
            if several := len(self.sections) > 1:
                yield Heading(section.title, 2)
            yield Finding(replace(section.result.verdict, details=[]))
            own = [self.labels[each] for each in self.main if each.result is section.result]
            notes = " and notes" if section.result.notes else ""
            see = f"See {', '.join(own)}. " if own else ""
            yield Paragraph(
                f"{see}Details{notes} are in the supplement{f', part {number}' if several else ''}.", small=True
            )

    def _main_text(self) -> Iterator[Block]:
        yield Paragraph(f"{date.today().isoformat()}. {REPORT_HOLDS}", small=True)
        yield from self._findings()
        if self.cohorts:
            yield Heading("Patients")
            yield from (Paragraph(cohort_text(cohort)) for cohort in self.cohorts)
            yield Numbered(FLOW, patients.flow(self.cohorts))
        paragraphs, references = self.methods()
        yield Heading("Methods")
        yield from paragraphs
        if self.main:
            yield Heading("Tables and figures")
            yield from map(self.numbered, self.main)
        if references:
            yield Heading("References")
            yield from (Paragraph(f"[{number}] {text}", small=True) for number, text in enumerate(references, 1))

    def _rest(self, result: Result | None) -> list[Numbered]:
        return [self.numbered(each) for each in self.labels if each.result is result and each not in self.main]

    def _part(self, section: Section) -> Iterator[Block]:
        result, run = section.result, section.result.provenance
        if result.verdict.details:
            yield Paragraph(" ".join(result.verdict.details))
        if result.notes:
            yield Items(tuple(self.withhold.notes(result)))
        yield from self._rest(result)
        if section.too_long:
            files = (
                f"{result.table_captions[name].title} ({len(result.tables[name]):,} rows; {section.folder}{name}.tsv)"
                for name in section.too_long
            )
            yield Paragraph(f"{'; '.join(files)}.", "Too long to print, and whole in the files:", small=True)
        inputs = [f"{name} (SHA-256 {digest[:12]}…)" for name, digest in run.inputs.items() if digest != "bundled"]
        yield Paragraph(
            f"Run on {run.created}{f', from {some(inputs, 20)}' if inputs else ''}. To repeat it:", small=True
        )
        yield Command(section.command)

    def _supplement(self) -> Iterator[Block]:
        yield Heading("Supplement", new_page=True)
        yield from self._rest(None)
        for number, section in enumerate(self.sections, 1):
            if len(self.sections) > 1:
                yield Heading(f"{number}. {section.title}", 2)
            yield from self._part(section)
        if self.tried is not None:
            yield from (Heading("Every analysis that was tried", 2), Paragraph(_TRIED, small=True))
            for number, run in enumerate(self.tried.to_dict("records"), 1):
                reported = "reported" if run["reported"] == "yes" else "not reported"
                lead = f"{number}. {run['analysis']}, {run['cohort']}, {run['time']}: {reported}."
                yield from (Paragraph(run["verdict"], lead, small=True), Command(run["command"]))
            yield Heading("Checklists", 2)
            for name, table in self.checklists().items():
                yield Numbered("", plain_table(table, f"{name} checklist", _OUR_WORDING))

    def document(self) -> Document:
        """Without ids. No format is given anything else."""
        blocks = (*self._main_text(), *self._supplement(), Paragraph(NO_DEVICE, small=True))
        return self.withhold(Document(self.title, blocks))


def result_outline(result: Result) -> Outline:
    cohorts, withhold = as_analysed([] if result.cohort is None else [(result.cohort, result)]), Withholder([result])
    title = f"{withhold.title(result)}: {some((cohort.name for cohort in cohorts), 6) or result.provenance.cohort}"
    return Outline(title, cohorts, [(result, result.provenance.command, "")], withhold)
