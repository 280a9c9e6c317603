"""The scales of a short equation's nomogram."""

import json

import numpy as np
import pandas as pd

from prognos_core.frozen.equation import GENE, equation, risk_for
from prognos_core.frozen.model import FrozenRisk

_GENE_REACH = 3
_PROBABILITIES = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99]) / 100


def round_values(low: float, high: float, most: int) -> np.ndarray:
    """At most that many evenly spaced round numbers between the two."""
    if not high > low:
        return np.array([low])
    least = (high - low) / (most - 1)
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least * (1 - 1e-9)][0]
    return (np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step).round(12) + 0.0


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


def nomogram(frozen: FrozenRisk) -> pd.DataFrame:
    """A row per tick: its axis, label and points. `total` marks the two axes on the scale of the total points."""
    table, card = equation(frozen), frozen.card
    constant = table.loc[table["variable"] == "", "coefficient"].sum()
    variables = dict(iter(table[table["variable"] != ""].groupby("variable", sort=False)))
    spans = pd.Series({name: np.ptp(_effects(frozen, terms, 2)) for name, terms in variables.items()})
    unit = (spans.max() or 1) / 100
    rows = [("Points", f"{points}", float(points), False) for points in range(0, 101, 10)]
    for name, span in spans[spans > 0].sort_values(ascending=False, kind="stable").items():
        effects = _effects(frozen, variables[name], 1 + int(span / unit / 10))
        constant += effects.min()
        rows += [
            (card.heading(name), card.level(name, text), (each - effects.min()) / unit, False)
            for text, each in effects.items()
        ]
    low, high = (np.array(frozen.scores) - constant) / unit + np.array([-5, 5])
    totals = round_values(max(low, 0), high, 14)
    rows += [("Total points", f"{total:g}", total, True) for total in totals]
    points = (risk_for(frozen, _PROBABILITIES) - constant) / unit
    shown = (points >= max(low, 0)) & (points <= high)
    # A saved figure has no caption to give the time.
    risk = "Risk" if card.horizon is None else f"Risk, {card.at(card.horizon)}"
    rows += [(risk, f"{p:.0%}", at, True) for p, at in zip(_PROBABILITIES[shown], points[shown], strict=True)]
    return pd.DataFrame(rows, columns=["axis", "label", "points", "total"])
