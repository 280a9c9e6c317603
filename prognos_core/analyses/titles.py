"""What readers see in place of code names. Tables as saved, settings and commands keep the code names."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.identifiers import identifiers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.labels import Labelled, class_words
from prognos_core.figures.theme import row_label
from prognos_core.methods.catalogue import FREEZABLE, RANKER_TITLES
from prognos_core.readers.genes.published_scores import SCORE_TITLES
from prognos_core.readers.genes.signature import GENE_SETS, SIGNATURES
from prognos_core.validation.scoring import METRIC_TITLES

_MODEL_TITLES = RANKER_TITLES | SCORE_TITLES | {name: method.title for name, method in FREEZABLE.items()}
_MODEL_TITLES |= {"markers": "Markers only", "both": "Markers and clinical"}
_STATISTICS = METRIC_TITLES | {"fdr": "FDR", "log_rank": "log-rank", "bonferroni": "Bonferroni p"}
_QUANTILES = {"p5": "5th percentile", "q1": "lower quartile", "q3": "upper quartile", "p95": "95th percentile"}
_FILTER_STEP = re.compile(r"^(Not in the subgroup )(([^<>=!]+).*)")
_QUOTED = re.compile(r"(?<![\w=])'([^']+)'(?!\w)")
# A heading with a digit is taken for a sample's id or a gene's, unless it begins as one of ours does.
_CODED_HEADING = re.compile(r"[a-z]+(_[a-z]+)+|(distance|training|validation|log2|log10)_.+")


def model_title(name: str) -> str:
    """A user's own model keeps its name."""
    return _MODEL_TITLES.get(name, name)


def models_named(*names: str) -> str:
    """For a sentence, where a title needs quotes to stand apart."""
    return some((f"“{model_title(name)}”" for name in names), 20)


def signature_title(name: str) -> str:
    return (SIGNATURES | GENE_SETS).get(name, name)


def with_display_names(note: str, cohort: Labelled) -> str:
    """A note that was written while reading or fitting knows a column only by its own name, which it quotes."""
    return _QUOTED.sub(lambda name: f"'{cohort.label(name[1])}'", note)


def class_counts(counts: Any) -> str:
    """From a count for each class, as in '40 ER negative, 72 ER positive'."""
    words = ((count, class_words(name)) for name, count in counts.items())
    return some((f"{count:,} {'coded ' if name[:1].isdigit() else ''}{name}" for count, name in words), 10)


def distinct(names: Iterable[Any], words: Callable[[Any], str]) -> dict[Any, Any]:
    """The words for each name; or the names as they are, if two would read alike."""
    seen = {name: words(name) if isinstance(name, str) else name for name in names}
    return seen if len(set(seen.values())) == len(seen) else {name: name for name in seen}


def classes_seen(classes: Any) -> Any:
    """A Categorical of a signature's classes, or a Series of one, in words."""
    levels = getattr(classes, "cat", classes)
    return levels.rename_categories(distinct(levels.categories, class_words))


def shown_flow(flow: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """With its filters in words. One that may pick out patients stays as typed, which is how reports withhold it."""
    plain = identifiers(cohort).is_plain

    def in_words(step: re.Match[str]) -> str:
        return step[1] + cohort.rule(step[2]) if plain(step[3].strip()) else step[0]

    return flow.assign(step=[_FILTER_STEP.sub(in_words, step) for step in flow["step"]])


def _statistic(name: str) -> str:
    return _STATISTICS.get(name, name)


def _heading(name: str) -> str:
    stem, _, end = name.rpartition("_")
    if name not in _STATISTICS and stem and end in ("low", "high"):
        return f"{_heading(stem)}, {end}"
    return (
        _STATISTICS.get(name) or _QUANTILES.get(name) or (class_words(name) if _CODED_HEADING.fullmatch(name) else name)
    )


_CELLS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("model", "less", "panel"), model_title),
    **dict.fromkeys(("metric", "statistic"), _statistic),
    **dict.fromkeys(("class", "call", "nearest"), class_words),
    "signature": signature_title,
}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """With the titles of its models, metrics, classes and columns. Every table that is shown goes through here."""
    coded = [name for name in _CELLS if list(table).count(name) == 1 and table[name].dtype.kind == "O"]
    cells = {name: table[name].map(distinct(table[name].dropna().unique(), _CELLS[name])) for name in coded}
    table = table.assign(**cells)
    for at in np.flatnonzero(table.dtypes.map(pd.api.types.is_bool_dtype)):
        table.isetitem(at, table.iloc[:, at].map({True: "yes", False: "no"}))
    return table.rename(columns=distinct(table, _heading))


def with_model_titles(figure: go.Figure, models: Collection[str]) -> go.Figure:
    """The figure, with titles for these models in its legend and on its rows."""
    titles = distinct(models, model_title)
    for trace in figure.data:
        model, bracket, part = (trace.name or "").partition(" (")
        if model in titles:
            trace.name = titles[model] + bracket + part
        if isinstance(rows := getattr(trace, "y", None), tuple) and not titles.keys().isdisjoint(rows):
            trace.y = [titles.get(row, row) for row in rows]
    if figure.layout.yaxis.type == "category":
        figure.update_yaxes(labelalias={title: row_label(title) for title in titles.values()})
    return figure
