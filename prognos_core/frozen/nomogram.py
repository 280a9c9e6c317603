"""The scales of a short equation's nomogram."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

from prognos_core.frozen.equation import COMPETING, EVENT, GENE, equation, incidence, risk_for
from prognos_core.frozen.model import FrozenRisk
from prognos_core.stats.round_values import round_values

_GENE_REACH = 3
_PROBABILITIES = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99]) / 100


def _effects(frozen: FrozenRisk, terms: pd.DataFrame, most: int) -> pd.Series:
    """What one variable adds to the score, by its value as text: at its levels, or its ends and round values."""
    name, kind, coding, centre, scale = terms.iloc[0][["variable", "kind", "coding", "centre", "scale"]]
    if coding:
        values = pd.DataFrame(list(map(json.loads, terms["coding"]))).T
    else:
        ranges = {variable.name: (variable.low, variable.high) for variable in frozen.needed}
        low, high = (centre - _GENE_REACH * scale, centre + _GENE_REACH * scale) if kind == GENE else ranges[name]
        fine = round_values(low, high, 40)
        inner = round_values(low, high, most) if most > 2 else np.empty(0)
        inner = inner[np.minimum(inner - fine[0], fine[-1] - inner) > (high - low) / most / 1.5]
        numbers = frozen.reference.codes.get(name) or np.unique(np.r_[fine[[0, -1]], inner])
        values = pd.DataFrame(numbers, [f"{number:g}" for number in numbers])
    return (values - terms["centre"].to_numpy()) @ (terms["coefficient"] / terms["scale"]).to_numpy()


class _Points(NamedTuple):
    """A score as points: score = constant + unit * total. A row of `ticks` is an axis, a label and its points."""

    ticks: list[tuple[str, str, float]]
    constant: float
    unit: float
    most: float


def _points(frozen: FrozenRisk, hazard: str = "") -> _Points:
    """Of the score, or of one of two competing hazards."""
    table, card = equation(frozen), frozen.card
    if hazard:
        table["coefficient"] = table[f"{hazard}_coefficient"]
    constant = table.loc[table["variable"] == "", "coefficient"].sum()
    variables = dict(iter(table[table["variable"] != ""].groupby("variable", sort=False)))
    spans = pd.Series({name: np.ptp(_effects(frozen, terms, 2)) for name, terms in variables.items()})
    unit = (spans.max() or 1) / 100
    ticks = [("Points", f"{points}", float(points)) for points in range(0, 101, 10)]
    for name, span in spans[spans > 0].sort_values(ascending=False, kind="stable").items():
        effects = _effects(frozen, variables[name], 1 + int(span / unit / 10))
        constant += effects.min()
        ticks += [
            (card.heading(name), card.level(name, text), (each - effects.min()) / unit)
            for text, each in effects.items()
        ]
    return _Points(ticks, constant, unit, spans.sum() / unit)


def _table(ticks: list[tuple[str, str, float]], on_total: list[tuple[str, str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(ticks + on_total, columns=["axis", "label", "points"])
    return table.assign(total=table.index >= len(ticks))


def _risk_rulers(frozen: FrozenRisk, points: _Points) -> dict[str, np.ndarray]:
    """By each ruler's title, the total points of `_PROBABILITIES`."""
    card = frozen.card
    # A saved figure has no caption to give the time.
    title = "Risk" if card.horizon is None else f"Risk, {card.at(card.horizon)}"
    if not frozen.competing:
        return {title: (risk_for(frozen, _PROBABILITIES) - points.constant) / points.unit}
    other, totals, rulers = _points(frozen, COMPETING), np.linspace(0, points.most, 2000), {}
    for total in np.unique(np.r_[round_values(0, other.most, 11), np.ceil(other.most)]):
        risks = incidence(frozen, points.constant + points.unit * totals, other.constant + other.unit * total)
        rulers[f"{title}: {total:g} competing"] = np.interp(_PROBABILITIES, risks, totals, np.nan, np.nan)
    return rulers


def nomogram(frozen: FrozenRisk) -> pd.DataFrame:
    """A row per tick: its axis, label and points. `total` marks the axes on the scale of the total points.

    Beside a competing event there is a ruler of risk for each of several totals of `competing_points`.
    """
    points = _points(frozen, EVENT if frozen.competing else "")
    low, high = 0.0, points.most
    if not frozen.competing:
        low, high = ((np.array(frozen.scores) - points.constant) / points.unit + np.array([-5, 5])).clip(0)
    ticks = [("Total points", f"{total:g}", total) for total in round_values(low, high, 14)]
    for title, totals in _risk_rulers(frozen, points).items():
        ticks += [(title, f"{p:.0%}", at) for p, at in zip(_PROBABILITIES, totals, strict=True) if low <= at <= high]
    return _table(points.ticks, ticks)


def competing_points(frozen: FrozenRisk) -> pd.DataFrame:
    return _table(_points(frozen, COMPETING).ticks, [])
