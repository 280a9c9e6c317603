"""A regression on complete cases, for either kind of outcome: its table of ratios, and its tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, stdtr, stdtrit

from prognos_core.data.outcome import Outcome, Subdistribution
from prognos_core.stats.intervals import Z95
from prognos_core.stats.regression.imputation import rubin
from prognos_core.stats.regression.shapes import PLAIN, Shapes
from prognos_core.stats.regression.solver import Regression, regress
from prognos_core.stats.regression.variables import complete_rows, terms_of

SEPARATES = "separates the outcomes: no finite ratio"
CONSTANT = "constant, or repeats other terms"


class ChiSquare(NamedTuple):
    """`separated` says that a term of either model has no finite ratio, so that the test is only a limit."""

    chi_square: float = np.nan
    df: int = 0
    p: float = np.nan
    separated: bool = False


def _ratios(name: str, coefficient: np.ndarray, margin: np.ndarray) -> dict[str, np.ndarray]:
    with np.errstate(over="ignore"):
        return {name: np.exp(coefficient), "low": np.exp(coefficient - margin), "high": np.exp(coefficient + margin)}


@dataclass(frozen=True, eq=False)
class RatioModel:
    """`terms` holds the regression columns of the patients used, and `variables` the variable of each.

    `outcome` has a row for each patient. Where ratios change over time, `terms` and `target` have two.
    """

    terms: pd.DataFrame
    variables: list[str]
    outcome: Outcome
    fit: Regression
    shapes: Shapes = PLAIN

    @classmethod
    def of(
        cls, columns: Sequence[pd.Series], outcome: Outcome, within: np.ndarray | bool = True, shapes: Shapes = PLAIN
    ) -> Self | None:
        """By maximum likelihood, as in R's glm and coxph. None if the complete cases have no event, or one class."""
        rows = complete_rows(columns) & within
        if not (outcome := outcome[rows]).rarer[0]:
            return None
        blocks = [shapes.terms(column[rows], outcome) for column in columns]
        variables = [str(column.name) for column, block in zip(columns, blocks, strict=True) for _ in block]
        terms = pd.concat(blocks, axis=1)
        return cls(terms, variables, outcome, regress(terms.to_numpy(float), shapes.stacked(outcome)), shapes)

    @property
    def target(self) -> Outcome:
        return self.shapes.stacked(self.outcome)

    @property
    def degrees(self) -> int:
        return int(np.count_nonzero(self.fit.estimates[1]))

    def terms_for(self, *variables: str) -> np.ndarray:
        return np.isin(self.variables, variables)

    @property
    def bends(self) -> np.ndarray:
        """The terms of splines that are no straight line. Their coefficients mean nothing one by one."""
        return self.terms_for(*self.shapes.splines) & pd.Index(self.variables).duplicated()

    def test(self, *variables: str) -> ChiSquare:
        """By likelihood ratio, against the model without these variables on the same patients.

        Fine and Gray's weighted likelihood has no such test, so theirs is Wald's with the robust variance.
        """
        if isinstance(self.outcome, Subdistribution):
            return self.wald(self.terms_for(*variables))
        return self.against(regress(self.terms.to_numpy(float)[:, ~self.terms_for(*variables)], self.target))

    def against(self, smaller: Regression) -> ChiSquare:
        df = int(self.degrees - np.count_nonzero(smaller.estimates[1]))
        statistic = 2 * max(self.fit.log_likelihood - smaller.log_likelihood, 0) if df > 0 else np.nan
        separated = bool(self.fit.separated.any() or smaller.separated.any())
        return ChiSquare(statistic, df, float(chdtrc(df, statistic)), separated)

    def wald(self, chosen: np.ndarray) -> ChiSquare:
        """Are these terms all 0?"""
        coefficients, errors = self.fit.estimates
        at = np.flatnonzero(chosen & (errors != 0))
        if not len(at) or self.fit.separated[at].any() or np.isnan(errors[at]).any():
            return ChiSquare()
        z = coefficients[at] / errors[at]
        correlation = self.fit.reported_covariance[np.ix_(at, at)] / np.outer(errors[at], errors[at])
        statistic = float(z @ np.linalg.pinv(correlation) @ z)
        return ChiSquare(statistic, len(at), float(chdtrc(len(at), statistic)))

    def curve(self, variable: str, values: np.ndarray, reference: float) -> pd.DataFrame:
        """The ratio of each value to the reference, for a variable with a spline."""
        own, spline = self.terms_for(variable), self.shapes.splines[variable]
        contrasts = spline.basis(values) - spline.basis(np.array([reference]))
        variance = ((contrasts @ self.fit.reported_covariance[np.ix_(own, own)]) * contrasts).sum(axis=1)
        coefficient, margin = contrasts @ self.finite_estimates[0, own], Z95 * np.sqrt(np.abs(variance))
        return pd.DataFrame({"value": values, **_ratios(f"{self.outcome.ratio}_ratio", coefficient, margin)})

    @property
    def finite_estimates(self) -> np.ndarray:
        """Coefficients and errors, with NaN for a term that has no ratio."""
        return np.where(self.fit.separated | ~(self.fit.estimates[1] > 0), np.nan, self.fit.estimates)

    def _notes(self) -> np.ndarray:
        errors = self.fit.estimates[1]
        notes = [SEPARATES, CONSTANT, "cannot be estimated beside a separating term"]
        return np.select([self.fit.separated, errors == 0, np.isnan(errors)], notes, "")

    def _table(self, coefficient: np.ndarray, margin: np.ndarray, **more: np.ndarray) -> pd.DataFrame:
        counts = {"patients": len(self.outcome), "events": int(self.outcome.event.sum())}
        ratios = _ratios(f"{self.outcome.ratio}_ratio", coefficient, margin)
        table = pd.DataFrame({"variable": self.variables, "term": list(self.terms), **counts, **ratios, **more})
        return table[~self.bends].reset_index(drop=True) if self.shapes.splines else table

    def table(self) -> pd.DataFrame:
        """Odds or hazard ratios with Wald intervals. A separating term has no finite ratio, and gets none."""
        coefficient, error = self.finite_estimates
        return self._table(coefficient, Z95 * error, p=2 * ndtr(-np.abs(coefficient / error)), note=self._notes())


def pooled_table(models: Iterable[RatioModel]) -> pd.DataFrame:
    """By Rubin's rules, from one model for each imputation. A term has a ratio only if it has one in every model."""
    estimates, notes = [], []
    for model in models:
        estimates.append(model.finite_estimates)
        notes.append(model._notes())
    slopes, errors = np.swapaxes(estimates, 0, 1)
    pooled = rubin(slopes, errors, max(model.outcome.rarer[0] - model.degrees, 1))
    return model._table(
        pooled.estimate,
        stdtrit(pooled.df, 0.975) * pooled.error,
        p=2 * stdtr(pooled.df, -np.abs(pooled.estimate / pooled.error)),
        note=np.array([max(each) for each in zip(*notes, strict=True)]),
        df=pooled.df,
        missing_information=pooled.missing_information,
    )


def interaction_test(
    effect: pd.Series, modifier: pd.Series, outcome: Outcome, adjust: Sequence[pd.Series] = (), shapes: Shapes = PLAIN
) -> ChiSquare:
    """Do the ratios of `effect` differ with `modifier`? Numbers enter as they are, and categories by level."""
    products = [
        (one * other).rename(f"{first} x {second}")
        for first, one in terms_of(effect).items()
        for second, other in terms_of(modifier).items()
    ]
    model = RatioModel.of([effect, *adjust, modifier, *products], outcome, shapes=shapes)
    return ChiSquare() if model is None else model.test(*(str(product.name) for product in products))
