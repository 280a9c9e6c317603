"""A model that has left its cohort: one that gives a risk, or a signature that gives a class."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from prognos_core import methods
from prognos_core.data.cohort import gene_table
from prognos_core.data.errors import PrognosError
from prognos_core.frozen.card import Card
from prognos_core.frozen.checks.reference import Reference
from prognos_core.methods.encoding import Variable
from prognos_core.methods.templates.nearest import Templates
from prognos_core.stats.samples.fingerprints import Fingerprints
from prognos_core.stats.survival.curves import greenwood_band
from prognos_core.validation.cuts import CLASS_CUT, TIE, above, cut_percent

NO_CALL = "No call"
RISK_GROUPS = ("Low risk", "High risk")
DRAWS = 1000
# The cuts that are no fixed probability. Files of release 0.1.0 have the median.
EVENT_RATE, MEDIAN, OWN_CALL = "event rate", "median", "own call"
_MOST_GENES_TRIED = 3000
_GENES_AT_ONCE = 300


# An alias is evaluated on first use, and so leaves scikit-learn unimported.
type _Model = methods.RiskModel


@dataclass(frozen=True, eq=False)
class Course:
    """The training cohort's risk at its event times, up to `end`, where follow-up grows thin.

    It is Kaplan-Meier's. Beside a competing event it is Aalen-Johansen's, and `band` has its low and high limits.
    """

    times: np.ndarray
    risk: np.ndarray
    end: float
    at_risk: np.ndarray = field(default_factory=lambda: np.empty(0))
    band: np.ndarray | None = None

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.r_[0.0, self.risk][np.searchsorted(self.times, times, side="right")]

    def interval(self, time: float, patients: int) -> tuple[float, float]:
        """The 95% interval of the risk by that time."""
        step = np.searchsorted(self.times, time, side="right")
        if self.band is not None:
            return np.r_[0.0, self.band[0]][step], np.r_[0.0, self.band[1]][step]
        survival = np.r_[1.0, 1 - self.risk]
        hazard = 1 - survival[1:] / survival[:-1]
        at_risk = self.at_risk if len(self.at_risk) else _fewest_at_risk(hazard, patients)
        low, high = (np.r_[1.0, side] for side in greenwood_band(at_risk, np.round(hazard * at_risk)))
        return 1 - high[step], 1 - low[step]


def _fewest_at_risk(hazard: np.ndarray, patients: int) -> np.ndarray:
    """For a file without the numbers at risk: the least that give these steps, so that no interval is too narrow."""
    counts = [0]
    for share in (Fraction(value).limit_denominator(patients) for value in hazard[::-1]):
        survivors = max(share.denominator - share.numerator, 1)
        counts.append(share.denominator * max(math.ceil(counts[-1] / survivors), 1))
    return np.array(counts[:0:-1])


@dataclass(frozen=True, eq=False)
class FrozenRisk:
    """`features`, below, are patients as `suitability.align` gives them.

    Attributes:
        clinical: The clinical-only model of the same patients.
        quantiles: Of the training patients' held-out probabilities, evenly spaced from the least to the greatest.
        scores: The least and the greatest score of a training patient.
        cut: The predicted risk above which a patient is high risk, or one of the named cuts.
        sound_until: Later times are refused. Finite only for trees that version 0.1.0 saved with a fault.
        earlier_prints: After a recalibration, the fingerprints of the model that it began from, and of any before.
        borrowed_prints: Those of each cohort that it borrowed from, or that its signature was derived from.
    """

    card: Card
    reference: Reference
    model: _Model
    clinical: _Model
    course: Course | None
    quantiles: np.ndarray
    scores: tuple[float, float]
    cut: float | str = MEDIAN
    fingerprints: Fingerprints | None = None
    sound_until: float = math.inf
    earlier_prints: tuple[Fingerprints | None, ...] = ()
    borrowed_prints: tuple[Fingerprints, ...] = ()

    @property
    def competing(self) -> bool:
        """Whether the risks allow for a competing event."""
        return self.model.hazards is not None

    @property
    def genes(self) -> pd.Index:
        """A model that was recalibrated on another platform does without the genes that this lacks."""
        used = self.model.genes_used()
        return used[used.isin(self.reference.genes.names)] if self.earlier_prints else used

    @property
    def variables(self) -> tuple[Variable, ...]:
        """All that a form asks for. Those that are not `needed` serve only the clinical-only risk."""
        return tuple({each.name: each for each in (*self.clinical.encoder_.variables, *self.needed)}.values())

    @property
    def needed(self) -> tuple[Variable, ...]:
        """A panel holds its genes as variables too, but they come with the sample."""
        genes = getattr(self.model, "genes", ())
        return tuple(each for each in self.model.encoder_.variables if each.name not in genes)

    @property
    def class_cut(self) -> float:
        """A class is called where the whole interval lies on one side of this."""
        return CLASS_CUT if isinstance(self.cut, str) else self.cut

    @property
    def last_time(self) -> float:
        return min(self.course.end if self.course else 0.0, self.sound_until)

    def at_any_time(self) -> FrozenRisk:
        """For what does not rest on a patient's curve."""
        return replace(self, sound_until=math.inf)

    def time(self, at: float | None) -> float | None:
        """The time to predict for: by default the horizon, and None for a class."""
        if (time := at or self.card.horizon or 0) > self.sound_until:
            raise PrognosError(
                f"This model cannot speak for {self.card.at(time)}. Prognos 0.1.0 made its curves fall too fast after "
                f"{self.card.up_to(self.sound_until)}, because its longest follow-up ended in an event. Choose a time "
                "up to that, or fit the model again."
            )
        if at is None:
            return self.card.horizon
        if self.course is None:
            raise PrognosError(f"This model predicts {self.card.predicted()}, and has no times. Leave out the time.")
        if not at > 0:
            raise PrognosError(
                f"A risk needs a time after the start of follow-up, and {at:g} is not. "
                f"Choose one above 0 and up to {self.card.up_to(self.last_time)}."
            )
        if at > self.course.end:
            raise PrognosError(
                f"The model cannot speak for {self.card.at(at)}: few of its patients were followed beyond "
                f"{self.card.up_to(self.course.end)}. Choose a time up to that."
            )
        return at

    def cohort_risk(self, at: float | None = None) -> float:
        if self.course is None:
            return (self.card.events or 0) / self.card.patients
        return float(self.course.at(self.time(at) or 0.0))

    def threshold(self, at: float | None = None) -> float:
        """The cut as a predicted risk by that time. Beside a classifier's own call, the cut of any other model."""
        if not isinstance(self.cut, str):
            return self.cut
        if self.cut != MEDIAN:
            return self.cohort_risk(at) if self.course else CLASS_CUT
        if (calibration := self.model.calibration_) is not None:
            times = np.array([self.time(at) or 0.0])
            return float(calibration.probability(np.array([[self.model.cutoff_]]), times).value[0, 0])
        # Such a model has no curve from score to risk, so its median risk is moved along the cohort's hazard.
        then, horizon = np.log1p(-np.clip([self.cohort_risk(at), self.at_any_time().cohort_risk()], TIE, 1 - TIE))
        return float(1 - (1 - np.median(self.quantiles)) ** (then / horizon))

    @property
    def cut_is_typed(self) -> bool:
        return not isinstance(self.cut, str)

    def cut_text(self, at: float | None = None) -> str:
        if self.cut == OWN_CALL:
            return "High risk is the classifier's own call, as published."
        risk, cut = f"a predicted risk of {self.card.predicted(at)}", cut_percent(self.threshold(at))
        if self.cut == MEDIAN:
            return f"High risk is a score above the training median, which is {risk} of about {cut}."
        return f"High risk is {risk} above {cut}{', the rate in training' if self.cut == EVENT_RATE else ''}."

    def _high_risk(self, risk: np.ndarray, probability: np.ndarray, at: float | None) -> np.ndarray:
        if self.cut == OWN_CALL:
            return self.model.call_design(risk, probability)
        return above(risk, self.model.cutoff_) if self.cut == MEDIAN else above(probability, self.threshold(at))

    def percentile(self, probability: np.ndarray) -> np.ndarray:
        """The share of training patients with a lower predicted risk at the horizon, in percent; ties count half."""
        gaps = self.typical_risks() - probability[:, None]
        return 100 * ((gaps < -TIE).mean(axis=1) + (np.abs(gaps) <= TIE).mean(axis=1) / 2)

    def typical_risks(self) -> np.ndarray:
        """The predicted risks of 100 patients who stand for the training cohort."""
        return np.interp((np.arange(100) + 0.5) / 100, np.linspace(0, 1, len(self.quantiles)), self.quantiles)

    def predict(self, features: pd.DataFrame, at: float | None = None) -> pd.DataFrame:
        """Risk, probability, low, high and more, by sample. Nothing is checked here."""
        time = self.time(at)
        risk, at_horizon, _ = self.model.predict_all(features)
        probability, low, high = (values[:, 0] for values in self.model.predict_event(features, time))
        table = pd.DataFrame({"risk": risk, "probability": probability, "low": low, "high": high}, features.index)
        if time is None:
            table["class"] = np.select([high < self.class_cut, low > self.class_cut], self.card.classes, NO_CALL)
        else:
            table["time"] = time
            if hazards := self.model.hazards:
                columns = self.model.hazard_columns(self.model.encode(features))
                table["competing_probability"] = hazards.competing_probability(columns, np.array([time]))[:, 0]
        table["group"] = np.array(RISK_GROUPS)[self._high_risk(risk, probability, at).astype(int)]
        table["cut"] = np.nan if self.cut == OWN_CALL else self.threshold(at)
        table["percentile"] = self.percentile(at_horizon)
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

    def leading_genes(self, patient: pd.DataFrame) -> list[str]:
        """The three genes that move one patient's score most, whatever the clinical values."""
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
        return list(change[change > TIE].nlargest(3).index)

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
    fingerprints: Fingerprints | None = None
    derived_from: tuple[str, ...] = ()  # the fingerprints in the signature's own file

    variables: ClassVar[tuple[Variable, ...]] = ()
    needed: ClassVar[tuple[Variable, ...]] = ()
    earlier_prints: ClassVar[tuple[Fingerprints, ...]] = ()
    borrowed_prints: ClassVar[tuple[Fingerprints, ...]] = ()

    @property
    def genes(self) -> pd.Index:
        return self.reference.genes.names[np.unique(self.templates.positions)]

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


def all_prints(frozen: Frozen) -> tuple[Fingerprints | None, ...]:
    """One for each card of its `lineage`."""
    return frozen.fingerprints, *frozen.earlier_prints


def recognised_in(frozen: Frozen, expression: pd.DataFrame) -> np.ndarray | None:
    """A mask of the samples that it learned from, borrowed ones too; None if the file cannot tell of any."""
    known = (*all_prints(frozen), *frozen.borrowed_prints)
    masks = [mask for prints in known if prints and (mask := prints.find(expression)) is not None]
    return np.logical_or.reduce(masks) if masks else None


def with_cut(frozen: Frozen, cut: float | None) -> Frozen:
    """The model with the user's cut in place of its own, if there is one."""
    if cut is None:
        return frozen
    if isinstance(frozen, FrozenSignature):
        raise PrognosError("A signature gives a class and no risk, so there is nothing to cut. Leave out `cut`.")
    if not 0 < cut < 1:
        raise PrognosError(f"`cut` is a predicted risk between 0 and 1, and {cut:g} is not.", "cut")
    return replace(frozen, cut=cut)


def with_card[F: Frozen](frozen: F, **changes: Any) -> F:
    return replace(frozen, card=replace(frozen.card, **changes))
