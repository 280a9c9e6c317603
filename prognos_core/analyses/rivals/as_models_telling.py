"""What a result says of the fixed scores in it."""

from collections.abc import Iterable, Mapping
from typing import Any

from prognos_core.analyses.result import Numbers, Result
from prognos_core.data.errors import some
from prognos_core.readers.genes.published_scores import RESEARCH_VERSION


def add_scores(result: Result, described: Iterable[Mapping[str, Any]]) -> None:
    """Their rules, citations and notes."""
    for score in {each["name"]: each for each in described}.values():
        result.methods += f" {score['methods']}"
        result.citations += filter(None, [score["citation"]])
        result.notes += score["notes"]
        result.verdict.cautions += score["cautions"]
    if RESEARCH_VERSION in result.notes:
        result.methods += f" {RESEARCH_VERSION}"
        result.verdict.cautions.append("Published scores are research versions, and not the commercial assays.")
        result.notes = [note for note in result.notes if note != RESEARCH_VERSION]


def add_rivals(result: Result, rivals: Numbers) -> None:
    if titles := rivals["titles"].values():
        result.verdict.cautions.append(f"Here the clinical variables include {some(titles, 20)}.")
        result.methods += f" The clinical variables included {some(titles, 20)}."
    add_scores(result, rivals["scores"])
