"""A global score test: do genes hold information on the outcome that the clinical variables lack?

It asks whether any gene goes with the clinical model's residuals. Its null comes from flipping each patient's sign.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth, solve
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import rankdata

from prognos_core.data.outcome import Outcome, Survival
from prognos_core.stats.components import leading_components
from prognos_core.stats.modules import module_loadings
from prognos_core.stats.regression.risk_sets import RiskSets
from prognos_core.stats.regression.shapes import FEWEST_VALUES_FOR_A_SPLINE, Spline
from prognos_core.stats.regression.solver import regress
from prognos_core.stats.screens import top

FLIPS = 999
STRONGEST, COMPONENTS = 30, 10
# Per SD. It only keeps a fit finite: what it leaves of the clinical effects is projected out.
WEAK_PENALTY = 0.5
_MIRRORS = 50
_BLOCK = 2000
_OUTLIER = 2.5
_SHARE_FOR_A_STEP = 0.1
# The three summaries of many genes often find the same signal, so the p of each counts double when the least is taken.
_HANDICAPS = np.array([2, 2, 1, 1, 2])[:, None]


def _mirror(genes: np.ndarray, values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What the genes say of a centred variable where it is not known: ridge regression on those most like it."""
    x = genes[:, top(np.abs(np.where(known, values, 0).astype(genes.dtype) @ genes), _MIRRORS)].astype(float)
    x -= x[known].mean(axis=0)
    slopes = solve(x[known].T @ x[known] + _MIRRORS * np.eye(x.shape[1]), values[known] @ x[known], assume_a="pos")
    return x @ slopes


def _without_gaps(clinical: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Where a variable is missing, genes that mirror it would seem to add something.

    So a gap takes the value that the genes suggest, and the patients with it get a level and a slope of their own.
    """
    columns = [np.empty((len(clinical), 0))]
    for values in clinical.T:
        known = ~np.isnan(values)
        if known.all():
            columns.append(values)
        elif known.any():
            values = values - values[known].mean()
            # By rank, since a few large values of a skewed variable would otherwise pick the genes.
            ranks = rankdata(values, nan_policy="omit") - (known.sum() + 1) / 2
            guess = _mirror(genes, ranks * values[known].std() / (ranks[known].std() or 1), known)
            columns += [np.where(known, values, guess), ~known, np.where(known, 0, guess)]
    return np.column_stack(columns)


def _bends(clinical: np.ndarray) -> np.ndarray:
    """A spline term for each number, with 0 in gaps. Risk may follow the log of a size or a count, and genes that
    mirror it would take the credit for that curve. Where many have none, as of nodes, it may also jump there."""
    columns = [np.empty((len(clinical), 0))]
    for values in clinical.T:
        known, bend = ~np.isnan(values), np.zeros(len(values))
        if len(np.unique(values[known])) >= FEWEST_VALUES_FOR_A_SPLINE:
            bend[known] = Spline.learn(values[known], 3).bends(values[known])[:, 0]
            columns.append(bend)
            if (least := values == values[known].min())[known].mean() >= _SHARE_FOR_A_STEP:
                columns.append(least)
    return np.column_stack(columns)


def _event_chance(score: np.ndarray, events: int) -> np.ndarray:
    """Under proportional hazards, if everyone were followed for as long as gives about this many events."""

    def chance(level: float) -> np.ndarray:
        return -np.expm1(-np.exp(np.minimum(score + level, 10)))

    share, reach = (events + 0.5) / (len(score) + 1), np.abs(score).max() + 30
    return chance(brentq(lambda level: chance(level).mean() - share, -reach, reach))


def _expected(clinical: np.ndarray, target: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's expected count of events under the clinical model, and the variance of observed less that."""
    fit = regress(clinical, target, WEAK_PENALTY)
    score = fit.score(clinical)
    if not isinstance(target, Survival):
        chance = expit(score + fit.intercept)
        return chance, chance * (1 - chance)
    sets, hazard = RiskSets(target), np.exp(score - score.max())
    # The expected count is the usual variance. But it knows the patient's own time, as no flipped residual's does,
    # which makes the null too narrow where most patients have the event. Its mean is the chance of an event.
    return hazard * sets.accumulated(1 / sets.at_risk(hazard)), _event_chance(score, target.event.sum())


def _components(genes: np.ndarray) -> np.ndarray:
    """Leading principal components. They gather a factor that very many genes follow, each too weakly for a module."""
    scores = genes @ leading_components(genes, COMPONENTS)[0] if genes.any() else genes[:, :1]
    return scores / (scores.std(axis=0) + 1e-12)


def _unexplained(columns: np.ndarray, basis: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """What a weighted regression on the basis leaves of each column, with SD 1; or 0, if that is only rounding."""
    left = columns - basis.astype(np.float32) @ ((basis.T * weights).astype(np.float32) @ columns)
    spread = left.std(axis=0)
    left /= np.where(spread > 1e-3, spread, np.inf)
    return left


@dataclass(frozen=True, eq=False)
class BeyondClinic:
    """Genes and outcome, each less what the clinical variables explain.

    Attributes:
        clinical: The columns that were adjusted for, without gaps.
        genes: Patients by genes, with SD 1; all 0 if the clinical variables determine the gene.
        residuals: Observed less expected events.
        weights: Their variances, given the clinical variables.
        basis: Spans the clinical columns and a constant, and is orthonormal under the weights.
    """

    target: Outcome
    clinical: np.ndarray
    genes: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray
    basis: np.ndarray

    @classmethod
    def of(cls, genes: np.ndarray, clinical: np.ndarray, target: Outcome, curved: bool = True) -> BeyondClinic:
        """`genes` are z-scores without gaps. `clinical` has regression columns, or none, with NaN in gaps.

        Without `curved`, it is beyond the straight-line effects that a model gives them.
        """
        once = ~target.repeated
        genes, target = genes.astype(np.float32)[once], target[once]
        bends = [_bends(clinical[once])] if curved else []
        clinical = np.hstack([_without_gaps(clinical[once], genes), *bends])
        expected, weights = _expected(clinical, target)
        weights = np.maximum(weights, 1e-4)
        spread = clinical.std(axis=0)
        columns = np.column_stack([np.ones(len(genes)), (clinical - clinical.mean(axis=0)) / np.maximum(spread, 1e-9)])
        root = np.sqrt(weights)[:, None]
        basis = orth(columns * root, 1e-6) / root
        residuals = target.event - expected
        residuals -= weights * (basis @ (residuals @ basis))
        return cls(target, clinical, _unexplained(genes, basis, weights), residuals, weights, basis)

    @property
    def freedom(self) -> np.ndarray:
        """One less each patient's leverage: the share of their variance that adjusting leaves."""
        return np.maximum(1 - self.weights * (self.basis**2).sum(axis=1), 0.05)

    def flipped(self, flips: int, seed: int) -> np.ndarray:
        """(1 + flips, patients): the residuals, then versions of them that owe nothing to the genes.

        Each is adjusted again, as the real ones were. Without that, a small cohort's null is too narrow.
        """
        signs = np.random.default_rng(seed).choice([-1.0, 1.0], (flips, len(self.target.first_rows)))
        null = signs[:, self.target.patient] * (self.residuals / np.sqrt(self.freedom))
        null -= null @ self.basis @ (self.basis.T * self.weights)
        return np.vstack([self.residuals, null]).astype(np.float32)

    def _squares(self, residuals: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows of residuals, columns): squared score statistics.

        The variance is half the observed and half the model's. Skewed genes and residuals bias the two in opposite
        directions, and signs cannot show that.
        """
        columns, observed = columns.clip(-_OUTLIER, _OUTLIER), residuals**2 / self.freedom
        variances = observed + self.weights * (observed.sum(axis=1, keepdims=True) / self.weights.sum())
        return (residuals @ columns) ** 2 / (variances.astype(np.float32) @ columns**2 + 1e-12)

    def p_values(self, flips: int = FLIPS, seed: int = 0) -> pd.Series:
        """`combined` is the answer: the least of the others, corrected on the same flips."""
        residuals, genes = self.flipped(flips, seed), self.genes
        pooled = genes @ module_loadings(genes).T, _components(genes)
        modules, components = (_unexplained(each, self.basis, self.weights) for each in pooled)
        total, strongest = np.zeros(flips + 1), np.zeros((flips + 1, STRONGEST), np.float32)
        for start in range(0, genes.shape[1], _BLOCK):
            squares = self._squares(residuals, genes[:, start : start + _BLOCK])
            total += squares.sum(axis=1)
            strongest = np.partition(np.hstack([strongest, squares]), -STRONGEST, axis=1)[:, -STRONGEST:]
        summaries = {
            "all genes": total,
            f"strongest {STRONGEST} genes": strongest.sum(axis=1),
            "strongest gene": strongest.max(axis=1),
            "strongest module": self._squares(residuals, modules).max(axis=1),
            "strongest component": self._squares(residuals, components).max(axis=1),
        }
        # A statistic that equals the real one but for rounding counts against it.
        values = np.array(list(summaries.values()))
        values[:, 0] *= 1 - 1e-5
        each = rankdata(-values, "max", axis=1) / (flips + 1)
        # The mean only breaks ties.
        least = (each * _HANDICAPS).min(axis=0) + each.mean(axis=0) / (flips + 2)
        index = pd.Index(["combined", *summaries], name="test")
        return pd.Series([np.mean(least <= least[0]), *each[:, 0]], index, name="p")


def added_value_p(genes: np.ndarray, clinical: np.ndarray, target: Outcome, flips: int = FLIPS, seed: int = 0) -> float:
    """The p-value of 'the genes add nothing to a regression on these columns'. Arguments as in `BeyondClinic.of`."""
    if not genes.shape[1]:
        return 1.0
    return float(BeyondClinic.of(genes, clinical, target, curved=False).p_values(flips, seed)["combined"])
