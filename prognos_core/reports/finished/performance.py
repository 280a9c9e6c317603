"""How well models predict: the main measures, all of them, and the differences between models."""

from typing import Any

import pandas as pd

from prognos_core.analyses.differences import oriented
from prognos_core.analyses.titles import distinct, model_title
from prognos_core.reports.finished import cells
from prognos_core.reports.finished.table import Row, Table
from prognos_core.validation.scoring import METRIC_TITLES

_FINE = ("brier", "net_benefit", "calibration_gap")
_UNCORRECTED = "Intervals are not corrected for the number of models."
_SIGNS = "Above 0 favours the model in the row, except in the Brier score, where lower is better."


def _estimates(table: pd.DataFrame, keys: list[str], signed: bool = False) -> dict[tuple[Any, ...], str]:
    """By the keys and the metric."""
    return {
        (*(row[key] for key in keys), row["metric"]): cells.interval_cell(
            row["estimate"], row["low"], row["high"], cells.fixed(3 if signed or row["metric"] in _FINE else 2, signed)
        )
        for row in table.to_dict("records")
    }


def _titles(metrics: list[str]) -> list[str]:
    return [METRIC_TITLES.get(metric, metric) for metric in metrics]


def main_performance(metrics: pd.DataFrame, differences: pd.DataFrame | None, title: str, text: str) -> Table:
    """A row for each model: discrimination, its gain over the clinical variables, and calibration."""
    found, models = _estimates(metrics, ["model"]), distinct(metrics["model"].unique(), model_title)
    chosen = [name for name in ("c_index", "auc", "brier", "calibration_slope") if name in set(metrics["metric"])]
    pairs = {} if differences is None else _estimates(oriented(differences), ["model", "less"], signed=True)
    gains = {key[0]: gain for key, gain in pairs.items() if key[1:] == ("clinical", *chosen[:1])}
    if gains and "c_index" in chosen:
        # Five intervals do not fit across a page.
        chosen = [name for name in chosen if name != "auc"]
    columns = {
        heading: [found.get((model, name), cells.NONE) for model in models]
        for name, heading in zip(chosen, _titles(chosen), strict=True)
    }
    reading = "Values are estimates (95% confidence interval). For C and the AUC, 0.5 is chance."
    if "brier" in chosen:
        reading += " A lower Brier score is better, and the ideal calibration slope is 1."
    if gains:
        first, *rest = columns.items()
        gain = [gains.get(model, "reference" if model == "clinical" else cells.NONE) for model in models]
        columns = dict([first, (f"{first[0]}, less clinical only", gain), *rest])
        reading += f" A difference above 0 favours the model in the row. {_UNCORRECTED}"
    rows = tuple(Row(row) for row in zip(models.values(), *columns.values(), strict=True))
    return Table(title, ("Model", *columns), rows, (f"{text} {reading}".strip(),))


def all_metrics(metrics: pd.DataFrame, title: str, text: str) -> Table:
    """A column for each model; or, with values from the training cohort, each model under the last."""
    found, models = _estimates(metrics, ["model"]), distinct(metrics["model"].unique(), model_title)
    names = [name for name in METRIC_TITLES if name in set(metrics["metric"])]
    notes = (f"{text} Values are estimates (95% confidence interval).".strip(),)
    if "training_held_out" not in metrics:
        rows = [
            Row((heading, *(found.get((model, name), cells.NONE) for model in models)))
            for name, heading in zip(names, _titles(names), strict=True)
        ]
        return Table(title, ("Measure", *models.values()), tuple(rows), notes)
    rows = []
    for model, part in metrics.groupby("model", sort=False):
        rows.append(Row((models[model], "", ""), heading=True))
        for name, before in zip(part["metric"], part["training_held_out"], strict=True):
            trained = "" if pd.isna(before) else cells.fixed(3 if name in _FINE else 2)(before)
            rows.append(Row((*_titles([name]), found[str(model), name], trained), indented=True))
    return Table(title, ("Measure", "In this cohort", "Held out in training"), tuple(rows), notes)


def auc_by_cohort(table: pd.DataFrame, title: str, text: str) -> Table:
    """A row for each time."""
    found = _estimates(table.assign(metric=table["cohort"].mask(table["pooled"], "All, pooled")), ["time"])
    times, cohorts = (list(dict.fromkeys(key[at] for key in found)) for at in (0, 1))
    cohorts.sort(key="All, pooled".__eq__)
    rows = (Row((f"{time:g}", *(found.get((time, name), cells.NONE) for name in cohorts))) for time in times)
    return Table(title, ("Time", *cohorts), tuple(rows), (f"{text} Values are AUC (95% confidence interval).",))


def paired_differences(differences: pd.DataFrame, title: str, text: str) -> Table:
    """Rows are grouped by the model that is subtracted. Across cohorts, there is a column for each cohort."""
    table = oriented(differences)
    if "cohort" in table:
        text = f"{text} In the measure of the leaderboard.".strip()
        table = table.assign(metric=table["cohort"].mask(table["pooled"], "All, pooled"))
    found, names = _estimates(table, ["model", "less"], signed=True), list(table["metric"].unique())
    models, rows = distinct({*table["model"], *table["less"]}, model_title), []
    for less, part in sorted(table.groupby("less", sort=False), key=lambda group: -len(group[1])):
        rows.append(Row((f"Less “{models[less]}”", *[""] * len(names)), heading=True))
        for model in part["model"].unique():
            estimates = (found.get((model, str(less), name), cells.NONE) for name in names)
            rows.append(Row((models[model], *estimates), indented=True))
    note = f"{text} Each model less the one in the heading (95% confidence interval). {_SIGNS} {_UNCORRECTED}"
    return Table(title, ("Model", *_titles(names)), tuple(rows), (note.strip(),))
