"""A short linear model as one HTML page that needs neither Prognos nor a network."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import StrictUndefined, Template

from prognos_core.frozen.card import DISCLAIMER
from prognos_core.frozen.checks.reference import WILD_Z
from prognos_core.frozen.equation import GENE, equation, hazards, link, named_codes
from prognos_core.frozen.model import FrozenRisk
from prognos_core.frozen.suitability import least_coverage, possible_range
from prognos_core.methods.encoding import Variable
from prognos_core.stats.intervals import Z95
from prognos_core.stats.round_values import round_values

CALCULATOR_FILE = "calculator.html"
_USUAL_Z = 4


def _clinical_input(frozen: FrozenRisk, variable: Variable) -> dict[str, Any]:
    """A number is refused where `predict` refuses it."""
    entry = {"name": variable.name, "label": frozen.card.heading(variable.name), "gene": False}
    if levels := variable.levels or list(named_codes(frozen, variable.name)):
        return entry | {"levels": levels, "titles": [frozen.card.level(variable.name, level) for level in levels]}
    low, high, codes = variable.low, variable.high, frozen.reference.codes.get(variable.name, ())
    least, most = possible_range(variable, codes)
    allowed = [max(least, low - (high - low) / 2), min(most, high + (high - low) / 2)]
    return entry | {"usual": [low, high], "allowed": allowed, "whole": bool(codes)}


def _gene_input(term: Any) -> dict[str, Any]:
    usual, allowed = ([term.centre - z * term.scale, term.centre + z * term.scale] for z in (_USUAL_Z, WILD_Z))
    return {"name": term.variable, "label": term.variable, "gene": True, "usual": usual, "allowed": allowed}


def _outcomes(frozen: FrozenRisk) -> list[dict[str, Any]]:
    """For each time on offer, the link's offset and its variance as a quadratic form in (centred columns, 1).

    The times are round ones, so that none is the time of a patient's event.
    """
    fit, card = link(frozen), frozen.card
    if (baseline := fit.baseline) is None:
        return [{"words": card.predicted(), "offset": fit.intercept, "variance": fit.covariance.tolist()}]
    outcomes, size = [], len(fit.centre)
    for time in dict.fromkeys([card.horizon or 0.0, *round_values(0, frozen.last_time, 13)[1:].tolist()]):
        step = np.searchsorted(baseline.time, time, side="right") - 1
        hazard = baseline.hazard[step]
        lever = np.column_stack([np.eye(size), -baseline.slope[step] / (hazard or 1)])
        variance = lever.T @ fit.covariance @ lever
        variance[-1, -1] += baseline.variance[step] / (hazard or 1) ** 2
        numbers = {"offset": float(np.log(hazard or 1e-300)), "variance": variance.tolist()}
        if both := frozen.model.hazards:
            numbers = {"passed": both.passed(np.array([time]))[:, 0].tolist()}
        if hazard or time == card.horizon:
            outcomes.append({"words": card.predicted(time), "time": time} | numbers)
    return sorted(outcomes, key=lambda each: each["time"])


def _terms(table: pd.DataFrame) -> list[dict[str, Any]]:
    codings = [json.loads(coding or "null") for coding in table["coding"]]
    return table.drop(columns="term").assign(coding=pd.Series(codings, dtype=object)).to_dict("records")


def calculator_html(frozen: FrozenRisk) -> bytes:
    table, fit, card = equation(frozen), link(frozen), frozen.card
    inputs = [_clinical_input(frozen, variable) for variable in frozen.needed]
    model = {
        "inputs": inputs + [_gene_input(term) for term in table[table["kind"] == GENE].itertuples()],
        "terms": _terms(table),
        "onScore": frozen.model.calibration_ is not None,
        "centre": fit.centre.tolist(),
        "slopes": fit.coefficients.tolist(),
        "outcomes": _outcomes(frozen),
        "hazards": [
            {name: np.asarray(v).tolist() for name, v in vars(each).items()} for each in hazards(frozen).values()
        ],
        "horizon": card.horizon,
        "z": float(Z95),
        "scores": frozen.scores,
        "coverage": least_coverage(frozen),
    }
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    template = Template(source, autoescape=True, undefined=StrictUndefined)
    scale = frozen.reference.preparation.scale
    return template.render(card=card, model=model, scale=scale, genes=len(frozen.genes), disclaimer=DISCLAIMER).encode()
