"""What a validation paper tabulates of a frozen score in one cohort, as rows that can be pooled with other cohorts'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import DAYS_IN, Outcome, Survival
from prognos_core.frozen.model import FrozenRisk
from prognos_core.methods.linear import ClinicalModel
from prognos_core.readers.clinical.follow_up import is_follow_up, is_outcome
from prognos_core.stats.metrics import Truth
from prognos_core.stats.regression.ratios import RatioModel, interaction_test
from prognos_core.stats.round_values import round_values
from prognos_core.validation import loop
from prognos_core.validation.cuts import cut_outputs
from prognos_core.validation.held_out import HeldOut, Part
from prognos_core.validation.scoring import Scores, observed_risk
from prognos_core.validation.splits import Plan

ESTIMATE = ["estimate", "low", "high"]
FEWEST_EVENTS = 4
FEWEST_TO_REFIT = 10
MOST_SUBGROUPS = 6
_YEARS, _FEWEST_TIMES = np.array([1, 2, 3, 4, 5, 7, 10, 15, 20]), 3
_SCORE = "(the model's score)"
# Metric, patients, events, estimate, low and high.
type Row = tuple[str, int, int, float, float, float]


def scores_of(outputs: dict[str, np.ndarray], samples: pd.Index, target: Outcome) -> Scores:
    """All patients are one test set, so intervals come from a bootstrap of patients."""
    part = Part("external", np.arange(len(samples)), np.stack(list(outputs.values()), axis=1))
    return Scores(HeldOut(list(outputs), samples, Truth.of(target), [part]))


def uncut(risk: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Outputs that call nobody."""
    return cut_outputs(risk, probability, np.full(len(risk), np.nan), np.nan)


def sides(target: Outcome) -> tuple[int, int]:
    """How many had the outcome by the horizon, and how many were followed beyond it or are of the other class."""
    return int(target.poor.sum()), int(target.outlasting.sum())


def _known_beforehand(cohort: Cohort, name: str) -> pd.Series:
    values = cohort.column(name)
    if values.name not in cohort.covariates and (is_outcome(cohort, values) or is_follow_up(cohort, values)):
        raise PrognosError(f"'{values.name}' looks like an endpoint. Choose columns that were known beforehand.")
    return values


@dataclass(frozen=True, eq=False)
class Scored:
    """Patients in id order, each once.

    Attributes:
        score: In SDs of the whole cohort, so that a ratio means the same in each of its subgroups.
        clinical: The cohort's own variables, to adjust for.
        adjusting: Whether there were any. Those that are the same for all these patients have been dropped.
    """

    score: pd.Series
    probability: np.ndarray
    clinical: pd.DataFrame
    target: Outcome
    adjusting: bool

    @classmethod
    def of(cls, cohort: Cohort, predictions: pd.DataFrame, adjust: Sequence[str]) -> Scored:
        clinical = pd.DataFrame(
            {(values := _known_beforehand(cohort, name)).name: values for name in adjust}, cohort.samples
        )
        target, risk = cohort.target(), predictions["risk"].rename(_SCORE)
        spread = risk[~target.repeated].std() or 1.0
        probability = predictions["probability"].to_numpy(float)
        return cls(risk / spread, probability, clinical, target, bool(adjust))[~target.repeated]

    def __getitem__(self, rows: np.ndarray) -> Scored:
        varying = self.clinical.loc[rows, self.clinical[rows].nunique() > 1]
        return Scored(self.score[rows], self.probability[rows], varying, self.target[rows], self.adjusting)

    @property
    def adjusters(self) -> list[pd.Series]:
        return [values for _, values in self.clinical.items()]

    def row(self, metric: str, estimate: Sequence[float]) -> Row:
        value, low, high = estimate
        return metric, len(self.score), int(self.target.event.sum()), value, low, high

    def scores(self, horizon: float | None = None) -> Scores:
        outputs = {_SCORE: uncut(self.score.to_numpy(), self.probability)}
        return scores_of(outputs, self.score.index, self.target.pinned(horizon))

    def ratio(self, metric: str, of: pd.Series, *beside: pd.Series) -> Iterator[Row]:
        """On the patients without gaps. `of` comes last, so that it gives way if it only repeats the others."""
        if model := RatioModel.of([*beside, of], self.target):
            row = model.table().iloc[-1]
            yield metric, row["patients"], row["events"], row[f"{self.target.ratio}_ratio"], row["low"], row["high"]


def _gain(patients: Scored, seed: int) -> Iterator[Row]:
    """The clinical variables have to be weighted in this cohort, so both models are cross-validated in it."""
    names = tuple(patients.clinical)
    models = {"clinical_c": ClinicalModel(clinical=names), "combined_c": ClinicalModel(clinical=(*names, _SCORE))}
    features = patients.clinical.assign(**{_SCORE: patients.score})
    # C has no horizon, and the model's may lie beyond these patients' follow-up.
    target = replace(target, chosen_horizon=None) if isinstance(target := patients.target, Survival) else target
    try:
        scores = Scores(loop.validate(models, features, target, Plan(seed=seed), stage=None))
    except PrognosError:
        yield patients.row("gain", [np.nan] * 3)
        return
    for metric, *estimate in scores.metric().itertuples():
        yield patients.row(metric, estimate)
    yield patients.row("gain", scores.difference("clinical_c").iloc[0])


def _rows(patients: Scored, seed: int) -> Iterator[Row]:
    target = patients.target
    if target.rarer[0] < FEWEST_EVENTS:
        yield patients.row(target.metric, [np.nan] * 3)
        return
    yield from patients.ratio("ratio", patients.score)
    if patients.adjusting:
        yield from patients.ratio("adjusted_ratio", patients.score, *patients.adjusters)
    scores = patients.scores()
    yield patients.row(target.metric, scores.metric().iloc[0])
    if patients.adjusters and target.rarer[0] >= FEWEST_TO_REFIT:
        yield from _gain(patients, seed)
    if min(sides(target)) < FEWEST_EVENTS:
        return
    if target.metric != "auc":
        yield patients.row("auc", scores.metric("auc").iloc[0])
    observed, expected = np.array(observed_risk(target)), patients.probability.mean()
    yield patients.row("expected", [expected, np.nan, np.nan])
    yield patients.row("observed", observed.tolist())
    yield patients.row("observed_expected", observed / expected)
    yield patients.row("calibration_slope", list(scores.calibration_slope(_SCORE).values()))


def rows_table(rows: Iterator[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=["metric", "patients", "events", *ESTIMATE])


def _by_subgroup(patients: Scored, groups: pd.Series, seed: int) -> Iterator[pd.DataFrame]:
    if len(levels := groups.cat.categories) > MOST_SUBGROUPS:
        raise PrognosError(
            f"'{groups.name}' has {len(levels):,} different values here, and there can be {MOST_SUBGROUPS} subgroups. "
            "Choose another column (`subgroups`)."
        )
    others = [values for values in patients.adjusters if values.name != groups.name]
    p = interaction_test(patients.score, groups, patients.target, others).p
    for level in levels:
        table = rows_table(_rows(patients[(groups == level).to_numpy()], seed))
        yield table.assign(variable=groups.name, subgroup=level, interaction_p=p)


def _times(frozen: FrozenRisk, horizon: float) -> np.ndarray:
    """Round times that depend on the model alone, so that every cohort is judged at the same ones."""
    unit, last = frozen.card.unit, frozen.last_time
    times = _YEARS * DAYS_IN["years"] / DAYS_IN[unit] if unit in DAYS_IN else np.empty(0)
    if (times <= last).sum() < _FEWEST_TIMES:
        times = round_values(0, last, 9)[1:]
    return np.sort(np.r_[times[(times <= last) & ~np.isclose(times, horizon, rtol=0.01)], horizon])


def _auc_over_time(patients: Scored, times: np.ndarray) -> pd.DataFrame:
    rows = [
        (time, *counts, *patients.scores(time).metric("auc").iloc[0])
        for time in times
        if min(counts := sides(patients.target.pinned(time))) >= FEWEST_EVENTS
    ]
    return pd.DataFrame(rows, columns=["time", "events_by_then", "still_followed", *ESTIMATE])


def measure_score(frozen: FrozenRisk, cohort: Cohort, patients: Scored, subgroups: Sequence[str], seed: int) -> Numbers:
    """In `measures`, the rows of all patients have an empty variable and subgroup."""
    tables = [rows_table(_rows(patients, seed)).assign(variable="", subgroup="")]
    for name in dict.fromkeys(str(_known_beforehand(cohort, name).name) for name in subgroups):
        tables += _by_subgroup(patients, cohort.groups(name)[patients.score.index], seed)
    table = pd.concat(tables, ignore_index=True)
    numbers = {
        "measures": table[list(dict.fromkeys(["variable", "subgroup", *table]))],
        "adjusted_for": list(patients.clinical),
    }
    if isinstance(target := patients.target, Survival):
        numbers["auc_over_time"] = _auc_over_time(patients, _times(frozen, target.horizon))
    return numbers
