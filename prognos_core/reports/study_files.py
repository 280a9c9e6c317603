"""A study as files: the report alone, or one zip with it, every table and figure, and the commands that repeat them."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import plotly.graph_objects as go

from prognos_core.analyses.base import versions
from prognos_core.analyses.cohort.description import baseline_numbers, flow_table, follow_up_table
from prognos_core.analyses.result import Result
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.figures.saving.files import figure_sheet, figure_slides
from prognos_core.figures.saving.restyling import styled
from prognos_core.figures.saving.style import FigureStyle
from prognos_core.reports.blocks import Document, Numbered, Picture
from prognos_core.reports.folder import NOT_SAVED, result_files
from prognos_core.reports.html import document_html
from prognos_core.reports.paper.exhibits import FIGURE, class_baseline, picked
from prognos_core.reports.paper.outline import Outline
from prognos_core.reports.study import Entry, Study, cohort_folder, command, inputs, outline, tried
from prognos_core.reports.styles import restyled
from prognos_core.reports.tables import figure_table, safe_name, table_bytes
from prognos_core.reports.word import DOTS_PER_INCH, Drawn, word_bytes
from prognos_core.store.archive import zipped
from prognos_core.store.disk import swap, writing

_README = """{title}

report.docx      the report, for Word
report.html      the same, for a browser
figures/         its figures as PDF, SVG and PNG, at a journal's column widths
slides/          the same figures as 16:9 pictures with large type
cohorts/         patient flow and baseline tables
NN-analysis/     each result's tables in full precision; in figures/, the numbers that each figure draws;
                 in inputs/, its own files
repeat.sh        the commands that repeat every result, into repeated/

This folder holds patient data: ids, with each patient's outcome, predictions and expression.
To pass on the findings, send the report, figures/ and slides/, which have no ids.

To repeat the results, install Prognos {version}, put any files listed below at those paths here, and run: sh repeat.sh

{files}
"""


def study_html(study: Study) -> str:
    return document_html(outline(study).document())


def study_word(study: Study) -> bytes:
    return word_bytes(outline(study).document())


def _file_name(block: Numbered) -> str:
    words = re.sub(r"[^\w -]", "", f"{block.label} {block.content.title.partition(' (')[0]}")
    return safe_name(textwrap.shorten(words, 60, placeholder=""))


def _figures_and_word(document: Document) -> Iterator[tuple[str, bytes]]:
    """Each figure is laid out once for its three files and for Word."""
    drawn: dict[int, Drawn] = {}
    faults = []
    for block in document.blocks:
        if isinstance(block, Numbered) and isinstance(block.content, Picture):
            figure, name = block.content.draw(), _file_name(block)
            try:
                sheet = figure_sheet(figure)
                yield f"figures/{name}.svg", sheet.file("svg")
                yield f"figures/{name}.pdf", sheet.file("pdf")
                drawn[id(figure)] = sheet.file("png", DOTS_PER_INCH), sheet.millimetres
                yield f"figures/{name}.png", drawn[id(figure)][0]
                for number, slide in enumerate(slides := figure_slides(figure), 1):
                    part = f" ({number} of {len(slides)})" if len(slides) > 1 else ""
                    yield f"slides/{name}{part}.png", slide.file("png")
            except PrognosError as error:
                faults.append(f"{block.label}: {error}\n")
    if faults:
        yield NOT_SAVED, "".join(faults).encode()

    def kept(figure: go.Figure) -> Drawn | None:
        return drawn.get(id(figure))

    yield "report.docx", word_bytes(document, kept)


def _cohort_tables(study: Study) -> Iterator[tuple[str, bytes]]:
    for number, cohort in enumerate(study.analysed, 1):
        compared = class_baseline(cohort)
        baseline = baseline_numbers(cohort) if compared is None else compared[0]
        tables = {"Patient flow": flow_table(cohort), "Baseline characteristics": baseline}
        if isinstance(cohort.outcome, Survival):
            tables["Follow-up"] = follow_up_table(cohort.outcome)
        for title, table in tables.items():
            if len(table):
                yield f"{cohort_folder(number, cohort)}/{title}.tsv", table_bytes(table)


def _lists(study: Study, plan: Outline) -> Iterator[tuple[str, bytes]]:
    files = (f"{place}  (SHA-256 {digest})" for (_, digest), place in study.cohort_files().items())
    needed = "\n".join(files) or "No file is needed."
    yield "README.txt", _README.format(title=study.title, version=versions()["prognos"], files=needed).encode()
    commands = [command(study, folder, entry) for folder, entry in study.folders().items()]
    yield "repeat.sh", "\n".join(["#!/bin/sh", "set -e", 'cd "$(dirname "$0")"', *commands, ""]).encode()
    yield "tried.tsv", table_bytes(tried(study))
    for name, table in plan.checklists().items():
        yield f"{name.lower()}.tsv", table_bytes(table)


def study_files(study: Study) -> Iterator[tuple[str, bytes]]:
    document = (plan := outline(study)).document()
    yield "report.html", document_html(document).encode()
    yield from _figures_and_word(document)
    yield from _lists(study, plan)
    yield from _cohort_tables(study)
    for folder, entry in study.folders().items():
        for name, content in result_files(replace(entry.result, uploads=[]), report=False):
            yield f"{folder}/{name}", content
        for name, figure in entry.result.figures.items():
            yield f"{folder}/figures/{safe_name(name)}.tsv", table_bytes(figure_table(figure))
        yield from inputs(folder, entry).values()


def study_zip(study: Study) -> bytes:
    return zipped(study_files(study))


def _with_styles(study: Study, styles: Mapping[str, FigureStyle]) -> Study:
    plan, entries = outline(study), list(study.entries)
    for key, style in styles.items():
        (exhibit,) = picked([each for each in plan.exhibits if each.kind == FIGURE], [key])
        at = next(at for at, section in enumerate(plan.sections) if exhibit in section.exhibits)

        def restyle(name: str, figure: go.Figure, own: str = exhibit.name, style: FigureStyle = style) -> go.Figure:
            return styled(figure, style) if name.replace("/", "_") == own else figure

        entries[at] = replace(entries[at], result=restyled(entries[at].result, restyle))
    return replace(study, entries=entries)


def write_report(
    results: Result | Iterable[Result],
    path: Path | str,
    title: str = "Study report",
    main: Sequence[str] | None = None,
    styles: Mapping[str, FigureStyle] | None = None,
) -> None:
    """Write a study's report as Word or HTML, or everything as a zip, by the ending of `path`: .docx, .html or .zip.

    `main` names the figures and tables of the main text in their order, as in ['patients/table/baseline',
    'cox/figure/forest']. An unknown name is refused with the list of them. The rest go to the supplement.
    `styles` gives figures, named in the same way, their titles, axes and colours.

    Raises:
        PrognosError: The file exists already, or cannot be written.
    """
    path = Path(path)
    writers = {".docx": study_word, ".html": lambda study: study_html(study).encode(), ".zip": study_zip}
    if (write := writers.get(path.suffix.lower())) is None:
        raise PrognosError(f"A report's name ends in {some(writers)}, and '{path.name}' does not.")
    if path.exists():
        raise PrognosError(f"{path} exists, and may have been edited. Delete it, or choose another name.")
    entries = [Entry.of(result) for result in ([results] if isinstance(results, Result) else results)]
    if not entries:
        raise PrognosError("A report needs at least one result.")
    study = Study(title, entries, main=[main] if isinstance(main, str) else main)
    content = write(_with_styles(study, styles) if styles else study)
    with writing(path):
        swap(path.parent, [(path.name, content)], ())
