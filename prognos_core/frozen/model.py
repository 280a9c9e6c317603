"""A model that has left its cohort: one that gives a risk, or a signature that gives a class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError
from prognos_core.frozen.card import Card
from prognos_core.frozen.reference import Reference
from prognos_core.methods.base import RiskModel
from prognos_core.methods.encoding import Variable
from prognos_core.methods.templates import Templates

NO_CALL = "No call"
RISK_GROUPS = ("Low risk", "High risk")
DRAWS = 1000
# Sums differ in their last bits between one patient and a batch, which must not change a group.
_TIE = 1e-9
_MOST_GENES_TRIED = 3000
_GENES_AT_ONCE = 300


@dataclass(frozen=True, eq=False)
class Course:
    """The training cohort's Kaplan-Meier risk at its event times, up to `end`, where follow-up grows thin."""

    times: np.ndarray
    risk: np.ndarray
    end: float

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.r_[0.0, self.risk][np.searchsorted(self.times, times, side="right")]


@dataclass(frozen=True, eq=False)
class FrozenRisk:
    """`features`, below, are patients as `suitability.align` gives them.

    Attributes:
        clinical: The clinical-only model of the same patients.
        quantiles: Of the training patients' held-out probabilities, evenly spaced from the least to the greatest.
        scores: The least and the greatest score of a training patient.
    """

    card: Card
    reference: Reference
    model: RiskModel
    clinical: RiskModel
    course: Course | None
    quantiles: np.ndarray
    scores: tuple[float, float]

    @property
    def genes(self) -> pd.Index:
        return self.model.genes_used()

    @property
    def variables(self) -> tuple[Variable, ...]:
        """All that a form asks for. Those that are not `needed` serve only the clinical-only risk."""
        return self.clinical.encoder_.variables

    @property
    def needed(self) -> tuple[Variable, ...]:
        return self.model.encoder_.variables

    def time(self, at: float | None) -> float | None:
        """The time to predict for: by default the horizon, and None for a class."""
        if at is None:
            return self.card.horizon
        if self.course is None:
            raise PrognosError(f"This model predicts {self.card.predicted()}, and has no times. Leave out the time.")
        if not at > 0:
            raise PrognosError(
                f"A risk needs a time after the start of follow-up, and {at:g} is not. "
                f"Choose one above 0 and up to {self.card.at(self.course.end)}."
            )
        if at > self.course.end:
            raise PrognosError(
                f"The model cannot speak for {self.card.at(at)}: few of its patients were followed beyond "
                f"{self.card.at(self.course.end)}. Choose a time up to that."
            )
        return at

    def cohort_risk(self, at: float | None = None) -> float:
        if self.course is None:
            return (self.card.events or 0) / self.card.patients
        return float(self.course.at(self.time(at) or 0.0))

    def percentile(self, features: pd.DataFrame) -> np.ndarray:
        """The share of training patients with a lower predicted risk at the horizon, in percent; ties count half."""
        own = self.model.predict_event(features, interval=False).value
        gaps = self.typical_risks() - own
        return 100 * ((gaps < -_TIE).mean(axis=1) + (np.abs(gaps) <= _TIE).mean(axis=1) / 2)

    def typical_risks(self) -> np.ndarray:
        """The predicted risks of 100 patients who stand for the training cohort."""
        return np.interp((np.arange(100) + 0.5) / 100, np.linspace(0, 1, len(self.quantiles)), self.quantiles)

    def predict(self, features: pd.DataFrame, at: float | None = None) -> pd.DataFrame:
        """Risk, probability, low, high and more, by sample. Nothing is checked here."""
        time = self.time(at)
        risk = self.model.predict_risk(features)
        probability, low, high = (values[:, 0] for values in self.model.predict_event(features, time))
        table = pd.DataFrame({"risk": risk, "probability": probability, "low": low, "high": high}, features.index)
        if time is None:
            table["class"] = np.select([high < 0.5, low > 0.5], self.card.classes, NO_CALL)
        else:
            table["time"] = time
        table["group"] = np.array(RISK_GROUPS)[(risk > self.model.cutoff_ + _TIE).astype(int)]
        table["percentile"] = self.percentile(features)
        clinical = self.clinical.predict_event(features, time)
        for name, values in zip(("probability", "low", "high"), clinical, strict=True):
            table[f"clinical_{name}"] = values[:, 0]
        return table

    def _without(self, patient: pd.DataFrame, groups: list[list[str]]) -> pd.DataFrame:
        """A copy of one patient for each group of columns, in which that group is unknown."""
        names = [variable.name for variable in self.variables]
        genes = gene_table(patient, names)
        values = np.repeat(genes.to_numpy(float), len(groups), axis=0)
        clinical = patient[names].iloc[[0] * len(groups)].reset_index(drop=True)
        for row, group in enumerate(groups):
            positions = genes.columns.get_indexer(group)
            values[row, positions[positions >= 0]] = np.nan
        for name in names:
            clinical[name] = clinical[name].mask([name in group for group in groups])
        return pd.concat([pd.DataFrame(values, columns=genes.columns), clinical], axis=1)

    def leading_genes(self, patient: pd.DataFrame, count: int = 3) -> list[str]:
        """The genes that move one patient's score most, whatever the clinical values."""
        if not len(self.genes):
            return []
        patient = self._without(patient, [[variable.name for variable in self.variables]])
        z = pd.Series(self.reference.genes.z_scores(patient[self.genes])[0], self.reference.genes.names)
        tried = z.abs().dropna().nlargest(_MOST_GENES_TRIED).index
        change = pd.Series(0.0, tried)
        for start in range(0, len(tried), _GENES_AT_ONCE):
            block = tried[start : start + _GENES_AT_ONCE]
            change[block] = self.model.predict_risk(self._without(patient, [[gene] for gene in block]))
        change = (change - self.model.predict_risk(patient)[0]).abs()
        return list(change[change > _TIE].nlargest(count).index)

    def drivers(self, patient: pd.DataFrame, at: float | None, genes: list[str]) -> pd.DataFrame:
        """How far each value moves one patient's probability from what it would be if that value were unknown."""
        rows = [("clinical", v.name, [v.name]) for v in self.needed if patient[v.name].notna().all()]
        if len(self.genes):
            rows.append(("genes", f"All {len(self.genes):,} genes", list(self.genes)))
        rows += [("gene", gene, [gene]) for gene in genes]
        copies = self._without(patient, [[], *(columns for *_, columns in rows)])
        probability = self.model.predict_event(copies, self.time(at), interval=False).value[:, 0]
        table = pd.DataFrame([row[:2] for row in rows], columns=["kind", "name"])
        return table.assign(change=probability[0] - probability[1:])


@dataclass(frozen=True, eq=False)
class FrozenSignature:
    """Templates over the reference's genes. A sample gets a class if its nominal p is below `level`."""

    card: Card
    reference: Reference
    templates: Templates
    level: float
    seed: int

    @property
    def genes(self) -> pd.Index:
        return self.reference.genes.names[np.unique(self.templates.positions)]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return ()

    @property
    def needed(self) -> tuple[Variable, ...]:
        return ()

    def predict(self, features: pd.DataFrame, at: float | None = None) -> pd.DataFrame:
        """The class or no call, by sample. The columns of a risk are there, and empty."""
        if at is not None:
            raise PrognosError("A signature gives a class, and no risk by any time. Leave out the time.")
        z = self.reference.genes.z_scores(features)
        distance = pd.DataFrame(1 - self.templates.similarity(z), features.index, self.templates.classes)
        p = self.templates.p_values(z, DRAWS, self.seed)
        nearest = distance.fillna(np.inf).idxmin(axis=1).where(np.isfinite(p))
        table = pd.DataFrame(np.nan, features.index, ["risk", "probability", "low", "high"])
        table["class"] = nearest.where(p < self.level, NO_CALL)
        table = table.assign(nearest=nearest, distance=distance.min(axis=1), p=p)
        return table.join(distance.add_prefix("distance_"))


Frozen = FrozenRisk | FrozenSignature
