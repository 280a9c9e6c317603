"""Crude beside adjusted ratios: by variable, by subgroup or by cohort."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from prognos_core.reports.finished import cells
from prognos_core.reports.finished.table import Footnotes, Row, Table

_COUNTS = "Events/\npatients"
_KINDS = {
    "hazard_ratio": ("HR", "hazard ratio"),
    "odds_ratio": ("OR", "odds ratio"),
    "ratio": ("sHR", "subdistribution hazard ratio"),
}


def _ratio(table: pd.DataFrame) -> str:
    return next(name for name in _KINDS if name in table)


def _side_by_side(
    table: pd.DataFrame, keys: Sequence[str], footnotes: Footnotes, more: Sequence[tuple[str, str]] = ()
) -> tuple[list[str], list[str], dict[Any, list[str]]]:
    """Spanners, headings, and each key's cells. Counts that are the same all the way down go into the spanner."""
    ratio = _ratio(table)
    short = _KINDS[ratio][0]
    table = table.assign(again=table.groupby(["model", *keys]).cumcount())
    body: dict[Any, list[str]] = {key: [] for key in table[[*keys, "again"]].itertuples(index=False, name=None)}
    spanners: list[str] = []
    headings: list[str] = []
    table["counts"] = [f"{row.events:,.0f}/{row.patients:,.0f}" for row in table.itertuples()]
    by_key = table.groupby([*keys, "again"], sort=False)["counts"]
    if shared := table["counts"].nunique() > 1 and (by_key.nunique() == 1).all():
        spanners, headings = [""], [_COUNTS]
        body = {key: [counts] for key, counts in by_key.first().items()}
    for model, part in table.groupby("model", sort=False):
        columns: dict[str, list[str]] = {}
        title, first = cells.capital(str(model)), part.iloc[0]
        if not shared and part["counts"].nunique() == 1:
            title += f"\n{first['patients']:,.0f} patients, {first['events']:,.0f} events"
        elif not shared:
            columns[_COUNTS] = list(part["counts"])
        columns[f"{short} (95% CI)"] = [
            (cells.ratio_cell(*row[:3]) or cells.NONE) + footnotes.mark(row[3])
            for row in part[[ratio, "low", "high", "note"]].fillna({"note": ""}).itertuples(index=False)
        ]
        columns |= {heading: list(map(cells.p_cell, part[name])) for name, heading in [("p", "p"), *more]}
        own = part[[*keys, "again"]].itertuples(index=False, name=None)
        found = dict(zip(own, zip(*columns.values(), strict=True), strict=True))
        for key, row in body.items():
            row += found.get(key, [""] * len(columns))
        spanners += [title] * len(columns)
        headings += columns
    return spanners, headings, body


def _notes(table: pd.DataFrame, text: str) -> str:
    return f"{text} {', '.join(_KINDS[_ratio(table)])}; CI, confidence interval.".strip()


def _under_headings(labelled: Sequence[tuple[str, str, list[str]]]) -> Iterator[Row]:
    """From a heading, which may be empty, a label and cells."""
    last = ""
    for heading, label, row in labelled:
        if heading and heading != last:
            yield Row((heading, *[""] * len(row)), heading=True)
        yield Row((label, *row), indented=bool(heading))
        last = heading


def ratios_by_variable(table: pd.DataFrame, title: str, text: str) -> Table:
    """From the columns model, variable, term, patients, events, the ratio, low, high, p and note."""
    footnotes = Footnotes()
    spanners, headings, body = _side_by_side(table, ["variable", "term"], footnotes)
    order = list(table["variable"].unique())
    labelled = [
        (variable if term.startswith(f"{variable}: ") else "", term.removeprefix(f"{variable}: "), row)
        for (variable, term, _), row in sorted(body.items(), key=lambda item: order.index(item[0][0]))
    ]
    models = set(table["model"])
    kinds = {
        "crude": "Crude: each variable alone.",
        "adjusted": "Adjusted: all variables in one model.",
        "imputed": "Imputed: the full model, with gaps filled by multiple imputation.",
    }
    text = " ".join([*(words for kind, words in kinds.items() if kind in models), text, "P-values are of Wald tests."])
    rows = tuple(_under_headings(labelled))
    return Table(title, ("Variable", *headings), rows, (_notes(table, text), *footnotes), ("", *spanners))


def ratios_by_subgroup(table: pd.DataFrame, title: str, text: str) -> Table:
    footnotes, terms = Footnotes(), table["term"].unique()
    table = table.assign(interaction_p=table["interaction_p"].mask(table.duplicated(["model", "variable"])))
    more = [("interaction_p", "Interaction p")]
    spanners, headings, body = _side_by_side(table, ["variable", "subgroup", "term"], footnotes, more)
    labelled = [
        (variable, subgroup if len(terms) == 1 else f"{subgroup}; {term}", row)
        for (variable, subgroup, term, _), row in body.items()
    ]
    text = f"{text} The interaction p asks whether the ratio differs between the subgroups of a variable."
    title = f"{title}: {terms[0]}" if len(terms) == 1 else title
    rows = tuple(_under_headings(labelled))
    return Table(title, ("Subgroup", *headings), rows, (_notes(table, text), *footnotes), ("", *spanners))


def _heterogeneity(row: dict[str, Any], with_term: bool) -> str:
    term = f", {row['term']}" if with_term else ""
    text = f"{cells.capital(row['model'])}{term}: I² {cells.percent(row['I²'])}"
    if p := cells.p_cell(row["heterogeneity_p"]):
        text += f" (p {p[0]} {p[1:]})" if p[0] in "<>" else f" (p = {p})"
    if pd.notna(row["predicted_low"]):
        text += f", 95% prediction interval {row['predicted_low']:.2f} to {row['predicted_high']:.2f}"
    return f"{text}."


def ratios_by_cohort(crude: pd.DataFrame, adjusted: pd.DataFrame | None, text: str) -> Table:
    """From the tables of `pool`, in which the last row of each term is the pooled one."""
    parts = {"crude": crude} | ({} if adjusted is None else {"adjusted": adjusted})
    table = pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)
    footnotes, terms = Footnotes(), list(table["term"].unique())
    spanners, headings, body = _side_by_side(table, ["term", "cohort"], footnotes)
    ordered = sorted(body.items(), key=lambda item: (terms.index(item[0][0]), item[0][1] == "pooled"))
    labelled = [
        (term * (len(terms) > 1), "All, pooled" if cohort == "pooled" else cohort, row)
        for (term, cohort, _), row in ordered
    ]
    spread = " ".join(_heterogeneity(row, len(terms) > 1) for row in table[table["I²"].notna()].to_dict("records"))
    title = "Hazard ratios in each cohort, and pooled" + f": {terms[0]}" * (len(terms) == 1)
    notes = (_notes(table, text), spread and f"Differences between cohorts. {spread}", *footnotes)
    rows = tuple(_under_headings(labelled))
    return Table(title, ("Cohort", *headings), rows, tuple(filter(None, notes)), ("", *spanners))
