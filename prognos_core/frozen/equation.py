"""A linear model as the tables that a paper prints: its equation, and the step from score to probability."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.labels import level_text
from prognos_core.frozen.freezing import members
from prognos_core.frozen.model import FrozenRisk
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import LINEAR
from prognos_core.methods.encoding import Design
from prognos_core.stats.regression.cause_specific import CauseSpecific, Hazard
from prognos_core.stats.regression.solver import Regression

GENE, CLINICAL, CONSTANT = "gene", "clinical", "constant"
MOST_SHORT = 60
_GENES_AT_ONCE = 200
# Beside a competing event, the names of the two hazards, which begin those of their columns.
EVENT, COMPETING = "event", "competing"


def is_linear(frozen: FrozenRisk) -> bool:
    return all(name in LINEAR for name in members(frozen.model) or [frozen.card.model])


def is_short(frozen: FrozenRisk) -> bool:
    """Whether a person could enter its values by hand."""
    return is_linear(frozen) and 0 < len(frozen.genes) + len(frozen.needed) <= MOST_SHORT


def _slopes(model: RiskModel, genes: np.ndarray) -> tuple[float, np.ndarray]:
    """The average patient's score, and what one SD adds of each clinical term and each of these genes.

    They are read off the model's own scoring, so that no model states its coefficients twice.
    """
    encoder = model.encoder_
    terms, width = len(encoder.terms), len(encoder.terms) + len(encoder.genes.names)

    def scores(x: np.ndarray) -> np.ndarray:
        codes = np.full((len(x), len(encoder.variables)), np.nan)
        return model.score_design(Design(x[:, terms:], x[:, :terms], codes, encoder))

    columns = np.r_[np.arange(terms), terms + genes]
    blocks = np.array_split(columns, len(columns) // _GENES_AT_ONCE + 1)
    average = float(scores(np.zeros((1, width)))[0])
    return average, np.concatenate([scores(1.0 * (block[:, None] == np.arange(width))) for block in blocks]) - average


def equation(frozen: FrozenRisk) -> pd.DataFrame:
    """risk = sum of coefficient x (value - centre) / scale. `coding` gives each level's value, as JSON."""
    encoder = frozen.model.encoder_
    at = encoder.genes.names.get_indexer(frozen.genes.sort_values())
    genes, (constant, slopes) = encoder.genes.take(at), _slopes(frozen.model, at)
    rows = [
        (term, CLINICAL, v.name, json.dumps(dict(zip(v.levels, map(int, values), strict=True))) if v.levels else "")
        for v in encoder.variables
        for term, values in v.columns(np.arange(len(v.levels))).items()
    ]
    rows += [(gene, GENE, gene, "") for gene in genes.names]
    table = pd.DataFrame(rows, columns=["term", "kind", "variable", "coding"])
    # A term that did not vary in training has an infinite scale, and no effect.
    scale = np.r_[encoder.term_sd, genes.sd]
    table["centre"], table["scale"] = np.r_[encoder.term_mean, genes.mean], np.where(np.isinf(scale), 1, scale)
    table["coefficient"] = np.where(np.isinf(scale), 0, slopes)
    if abs(constant) > 1e-12:
        table.loc[len(table)] = ["(constant, of value 1)", CONSTANT, "", "", 0.0, 1.0, constant]
    table = table[["term", "centre", "scale", "coefficient", "kind", "variable", "coding"]]
    for name, hazard in hazards(frozen).items():
        own = np.pad(hazard.slopes[1:], (0, len(table) - len(encoder.terms)))
        table[f"{name}_coefficient"] = hazard.slopes[0] * table["coefficient"] + own
    return table


def hazards(frozen: FrozenRisk) -> dict[str, Hazard]:
    """Empty where nothing competes."""
    return {EVENT: both.event, COMPETING: both.competing} if (both := frozen.model.hazards) else {}


def hazard_steps(frozen: FrozenRisk) -> pd.DataFrame:
    """Each hazard from one time to the next, for a patient whose score for it is 0."""
    both = frozen.model.hazards
    assert both is not None
    table = pd.DataFrame({"time": both.grid})
    for name, hazard in hazards(frozen).items():
        table[f"{name}_hazard"] = hazard.steps * hazard.ratio(np.zeros((1, len(hazard.centre))))[0]
    return table[: both.grid.searchsorted(frozen.last_time) + 1]


def incidence(frozen: FrozenRisk, event: np.ndarray, competing: float) -> np.ndarray:
    """The probability at the horizon of patients with these two scores."""
    both = frozen.model.hazards
    assert both is not None
    on_scores = (
        replace(hazard, centre=np.full(2, hazard.centre @ hazard.slopes), slopes=slopes)
        for hazard, slopes in zip(hazards(frozen).values(), np.eye(2), strict=True)
    )
    scores, horizon = np.column_stack([event, np.full(len(event), competing)]), np.array([frozen.card.horizon])
    return CauseSpecific(both.grid, *on_scores).probability(scores, horizon, interval=False).value[:, 0]


def link(frozen: FrozenRisk) -> Regression:
    """The regression that gives the probability: on the score, or the clinical model itself."""
    return frozen.model.calibration_ or frozen.model.regression_


def _score_link(frozen: FrozenRisk) -> Regression:
    """As `link`, but always on the score. Its intervals mean nothing."""
    fit = link(frozen)
    if frozen.model.calibration_:
        return fit
    return replace(fit, centre=np.zeros(1), parameters=np.array([1.0, fit.intercept]))


def baseline(frozen: FrozenRisk) -> pd.DataFrame:
    """For survival, probability = 1 - survival ^ exp(slope x risk), from the last row at or before the time.

    For a class, it is 1 / (1 + exp(-intercept - slope x risk)).
    """
    if frozen.competing:
        return hazard_steps(frozen)
    fit = _score_link(frozen)
    slope, at_zero = fit.coefficients[0], fit.score(np.zeros((1, 1)))[0]
    if fit.baseline is None:
        return pd.DataFrame({"intercept": [fit.intercept + at_zero], "slope": slope})
    time, survival = np.maximum(fit.baseline.time, 0), np.exp(-fit.baseline.hazard * np.exp(at_zero))
    # The horizon and the last time that the model speaks for have rows of their own.
    times = np.unique(np.r_[time[time < frozen.last_time], frozen.card.horizon or 0, frozen.last_time])
    return pd.DataFrame({"time": times, "survival": survival[time.searchsorted(times, "right") - 1], "slope": slope})


def risk_for(frozen: FrozenRisk, probabilities: np.ndarray) -> np.ndarray:
    """The scores that have these probabilities, at the horizon. None is finite if the score makes no difference."""
    table = baseline(frozen)
    with np.errstate(divide="ignore", invalid="ignore"):
        if "intercept" in table:
            return (np.log(probabilities / (1 - probabilities)) - table["intercept"][0]) / table["slope"][0]
        survival = table.set_index("time")["survival"][frozen.card.horizon]
        return np.log(np.log1p(-probabilities) / np.log(survival)) / table["slope"][0]


def named_codes(frozen: FrozenRisk, variable: str) -> dict[float, str]:
    """What a clinical number's values stand for, as 1 for positive. Empty if none of them has a name."""
    names = {code: frozen.card.level(variable, code) for code in frozen.reference.codes.get(variable, ())}
    return names if any(name != level_text(code) for code, name in names.items()) else {}
