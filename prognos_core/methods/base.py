"""What every model is: a scikit-learn estimator whose higher score means higher risk."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform, get_type_hints

import numpy as np
import pandas as pd
from pydantic import ConfigDict, NonNegativeFloat, PositiveInt, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Outcome, Survival
from prognos_core.methods.calibration import calibrated, score_variance, widened
from prognos_core.methods.competing import hazards_of_score
from prognos_core.methods.encoding import Design, Encoder, GeneScaler, genes_of
from prognos_core.methods.scikit_inputs import as_table, splitting_survival, two_labels
from prognos_core.runtime.progress import checkpoint
from prognos_core.runtime.workers import one_thread
from prognos_core.stats.intervals import Estimate
from prognos_core.stats.metrics import c_index
from prognos_core.stats.regression.cause_specific import CauseSpecific
from prognos_core.stats.regression.solver import Regression
from prognos_core.validation.patients import with_patients
from prognos_core.validation.sparing import intervals_wanted
from prognos_core.validation.splits import Split, id_order, k_fold

INNER_FOLDS = 5
# These parameters come with the data. A user types the others, and a model card lists them.
NOT_TYPED = ("clinical", "horizon", "loan", "network", "signature")
_PARTS = {"causes": "a competing event (`competing_value`)", "entry": "delayed entry (`entry`)"}


class Prediction(NamedTuple):
    """Per patient. `probability` is of the class or of an event by the horizon; NaN if uncalibrated."""

    risk: np.ndarray
    probability: np.ndarray
    call: np.ndarray


@cache
def _parameter_type(model: type, name: str) -> TypeAdapter[Any]:
    hint = get_type_hints(model, include_extras=True)[name]
    return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))


def labelled(design: Design, target: Outcome) -> tuple[Design, np.ndarray]:
    """For a class method: the patients whose class is known, and that class."""
    known = target.labelled
    label = target.poor[known]
    if min(label.sum(), (~label).sum()) < 2:
        raise PrognosError(
            f"A class method needs two patients of each outcome to train on, and has {label.sum()} poor and "
            f"{(~label).sum()} good. Train on more patients, or choose another horizon."
        )
    return design if known.all() else design[known], label


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, eq=False, repr=False)
class RiskModel(BaseEstimator):
    """Base of all models. A subclass annotates its parameters, and writes `fit_design` and `score_design`.

    What is learned lives in attributes that end in an underscore and hold only numbers, text, arrays and
    dataclasses of those, because a model file stores them. The exception is `trace_`, which is never saved: it
    holds diagnostics and anything per patient, in id order.

    Args:
        clinical: The columns of X that are clinical variables. All others are genes.
        horizon: For survival, the time that probabilities and classes refer to.
        most_variable: Keep this many genes, by training SD; None keeps all.
        calibrate: Learn probabilities from held-out scores. Without it, there are only scores and calls.
    """

    clinical: Sequence[str] = ()
    horizon: NonNegativeFloat | None = None
    most_variable: PositiveInt | None = 3000
    calibrate: bool = True
    random_state: int = 0

    # Of what an outcome `demands`.
    supports: ClassVar[frozenset[str]] = frozenset({"survival", "classes", "causes"})
    uses_clinical: ClassVar[bool] = True
    needs_genes: ClassVar[bool] = True
    # True if the model has a distribution of its own, and overrides `estimate_design`.
    self_calibrated: ClassVar[bool] = False
    # True if the fitted model keeps values of single patients, as support vectors do.
    retains_patients: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, eq=False, repr=False)
        # It is the shared calibration that allows for a competing event.
        if vars(cls).get("self_calibrated") and "supports" not in vars(cls):
            cls.supports -= {"causes"}

    def fit_design(self, design: Design, target: Outcome) -> None:
        raise NotImplementedError

    def score_design(self, design: Design) -> np.ndarray:
        raise NotImplementedError

    def learn_genes(self, genes: pd.DataFrame) -> GeneScaler:
        """Choose, without the outcome, which genes the design holds."""
        return GeneScaler.learn(genes if self.needs_genes else genes.iloc[:, :0], self.most_variable)

    def genes_at_most(self) -> int | None:
        """It reads none but so many of the most variable genes. None if it may read any. Ask through `genes_read`."""
        return self.most_variable

    def genes_used(self) -> pd.Index:
        """The genes that a prediction depends on: those at the positions `chosen_`, if the model has any."""
        return self.encoder_.genes.names[getattr(self, "chosen_", slice(None))]

    def inner_splits(self, target: Outcome) -> list[Split]:
        return k_fold(target, INNER_FOLDS, seed=self.random_state)

    def held_out_scores(self, design: Design, target: Outcome) -> np.ndarray:
        """A score for each training patient from a fit without them. Called after `fit_design`."""
        scores = np.zeros(len(design))
        for split in self.inner_splits(target):
            checkpoint()
            inner = copy.copy(self)
            inner.trace_ = {}
            inner.fit_design(design[split.train], target[split.train])
            scores[split.test] = inner.score_design(design[split.test])
        return scores

    def estimate_design(self, design: Design, times: np.ndarray, interval: bool) -> Estimate:
        """Probability by each time, (patients, times). `interval` says whether low and high will be read."""
        if self.calibration_ is None:
            return Estimate(*np.full((3, len(design), len(times)), np.nan))
        return self.calibration_.probability(self.score_design(design)[:, None], times)

    def call_design(self, risk: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """True for the class, or an event by the horizon."""
        return np.where(np.isnan(probability), risk > self.cutoff_, probability >= 0.5)

    def blends_signals(self) -> bool:
        """Whether the fitted score holds many weak genes, modules and single genes alike, and so misses less."""
        return False

    def has_own_call(self) -> bool:
        """Whether it is a classifier, whose paper calls patients by a rule of its own."""
        return type(self).call_design is not RiskModel.call_design

    def configured(self, values: Mapping[str, Any]) -> Self:
        """`set_params` for values that a user typed: each is checked against its parameter's type."""
        known = [name for name in self.get_params(deep=False) if name not in NOT_TYPED]
        for name, value in values.items():
            if name not in known:
                raise PrognosError(f"The model has no parameter '{name}'. It has: {some(known, 30)}.")
            self.set_params(**{name: self._checked(name, value, strict=False)})
        defaults, idle = type(self)(), self.idle_parameters()
        for name in values.keys() & idle.keys():
            if getattr(self, name) != getattr(defaults, name):
                raise PrognosError(f"Parameter {name} would have no effect: {idle[name]}.")
        return self

    def _checked(self, name: str, value: Any, strict: bool = True) -> Any:
        model: type = type(self)
        plain = value.item() if isinstance(value, np.generic) else tuple(value) if isinstance(value, list) else value
        try:
            return _parameter_type(model, name).validate_python(plain, strict=strict)
        except ValidationError as error:
            raise PrognosError(f"Parameter {name}={value!s:.60}: {error.errors()[0]['msg']}.") from None

    def idle_parameters(self) -> dict[str, str]:
        """The parameters that cannot change a fit, given the others, each with the reason."""
        return {"calibrate": "this model gives probabilities of its own"} if self.self_calibrated else {}

    @one_thread
    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Learn everything from these patients: X is samples by features, y labels or (event, time)."""
        design, target = self.learn_design(X, y)
        self.fit_design(design, target)
        if self.calibrate and not self.self_calibrated:
            self.trace_["held_out"] = self.held_out_scores(design, target)
        scores = self.trace_["held_out"] if "held_out" in self.trace_ else self.score_design(design)
        return self.end_fit(scores, lambda: design, target)

    def learn_design(self, X: pd.DataFrame, y: Any) -> tuple[Design, Outcome]:
        """Learn the filters and the scaling, and apply them to these patients."""
        X, target = self.begin_fit(X, y)
        genes = self.learn_genes(genes_of(X, tuple(self.clinical)))
        if self.needs_genes and not len(genes.names):
            raise PrognosError("No gene varies among the training patients. Load an expression matrix.")
        self.encoder_ = Encoder.learn(genes, X[list(self.clinical) if self.uses_clinical else []])
        return self.encoder_.transform(X, self.clinical), target

    def end_fit(self, scores: np.ndarray, encoded: Callable[[], Design], target: Outcome) -> Self:
        """Learn the calibration and the cut-off from the training patients' scores."""
        self.calibration_: Regression | None = None
        if self.calibrate and not self.self_calibrated:
            self._calibrate(scores, cache(encoded), target, float(intervals_wanted()))
        self.cutoff_ = float(np.median(scores))
        return self

    def _calibrate(self, scores: np.ndarray, encoded: Callable[[], Design], target: Outcome, widening: float) -> None:
        """`widening` multiplies the intervals' allowance for the error of the score."""
        fit, variance = calibrated(scores, target), 0.0
        if widening:
            links, design = fit.score(scores[:, None]) + fit.intercept, encoded()
            variance = widening * score_variance(
                links, target, design.genes, design.clinical.shape[1], self.blends_signals()
            )
        self.calibration_ = widened(fit, variance)
        if "causes" in target.demands:
            self.hazards_ = hazards_of_score(scores, encoded().clinical, target, fit.coefficients[0] > 0).widened(
                variance
            )

    @property
    def hazards(self) -> CauseSpecific | None:
        """Beside a competing event, the probabilities come from these. Their columns are `hazard_columns`."""
        return vars(self).get("hazards_")

    def hazard_columns(self, design: Design) -> np.ndarray:
        return np.column_stack([self.score_design(design), design.clinical])

    def recalibrated(self, X: pd.DataFrame, target: Outcome, events: int) -> Self:
        """A copy with the same score, which was learned from so many events, and these patients' probabilities."""
        model, design = copy.copy(self), self.encode(X)
        model.__dict__.pop("hazards_", None)
        # A larger cohort sharpens the level and the slope, but not the score.
        widening = max(np.sqrt(target.event.sum() / events), 1)
        model._calibrate(scores := self.score_design(design), lambda: design, target, widening)
        model.horizon_, model.cutoff_ = target.horizon, float(np.median(scores))
        return model

    def begin_fit(self, X: pd.DataFrame, y: Any) -> tuple[pd.DataFrame, Outcome]:
        """Check the input, note the kind of outcome, and put the patients in id order, each outcome of theirs once."""
        for name in sorted(self.get_params(deep=False).keys() - {"clinical"}):
            self._checked(name, getattr(self, name))
        y = y if isinstance(y, Outcome) or np.asarray(y).dtype.names else two_labels(y)
        X, target = as_table(X), Outcome.of(y, self.horizon)
        self.n_features_in_ = X.shape[1]
        if len(X) != len(target):
            raise PrognosError(f"X has {len(X)} patients and y has {len(target)}. They must match row for row.")
        if isinstance(self.clinical, str):
            raise PrognosError(f"The parameter 'clinical' takes a list of columns, such as [{self.clinical!r}].")
        if not X.columns.is_unique:
            raise PrognosError(f"X has several columns named {some(X.columns[X.columns.duplicated()].unique())}.")
        if absent := [name for name in self.clinical if name not in X.columns]:
            raise PrognosError(f"X lacks the clinical columns {some(absent)}.")
        if (genes := genes_of(X, tuple(self.clinical))).columns.inferred_type.startswith("mixed"):
            raise PrognosError("The genes' names mix text and numbers. Make them all text: X.rename(columns=str).")
        if lacking := target.demands - self.supports:
            parts = some(_PARTS.get(part, part) for part in sorted(lacking))
            raise PrognosError(f"This model does not support {parts}. Choose another, or change the outcome.")
        if not target.rarer[0]:
            raise PrognosError("The training patients all have the same outcome, and one class teaches nothing.")
        self.horizon_ = target.horizon
        self.__dict__.pop("hazards_", None)
        self.classes_ = np.array([False, True]) if isinstance(target, Survival) or y is target else np.unique(y)
        self.notes_: tuple[str, ...] = ()
        self.trace_: dict[str, Any] = {}
        target, order = with_patients(target, genes), id_order(X.index)
        rows = order[~target[order].repeated]
        return (X, target) if np.array_equal(rows, np.arange(len(X))) else (X.take(rows), target[rows])

    def encode(self, X: pd.DataFrame) -> Design:
        check_is_fitted(self, "encoder_")
        named, X = isinstance(X, pd.DataFrame), as_table(X)
        # An array has no names to show which column is missing. Models saved by 0.1.0 have no count.
        if not named and X.shape[1] != (width := getattr(self, "n_features_in_", X.shape[1])):
            raise PrognosError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {width} features as input. "
                "Give the columns that it was fitted on, in their order."
            )
        used = self.genes_used()
        if len(used) and (X.columns.get_indexer(used) >= 0).mean() < 0.5:
            raise PrognosError(
                f"Fewer than half of the model's genes ({some(used, 3)}) are in the data ({some(X.columns, 3)})."
            )
        return self.encoder_.transform(X, self.clinical)

    def predict_risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.score_design(self.encode(X))

    def predict_event(self, X: pd.DataFrame, times: Any = None, interval: bool = True) -> Estimate:
        """Probability with a 95% interval, (patients, times): of the class, or of an event by each time."""
        at = np.atleast_1d(np.asarray((self.horizon_ or 0) if times is None else times, float))
        return self._estimate(self.encode(X), at, interval)

    def _estimate(self, design: Design, times: np.ndarray, interval: bool) -> Estimate:
        """A recalibration takes the place of a model's own distribution."""
        if self.hazards:
            return self.hazards.probability(self.hazard_columns(design), times, interval)
        kind = RiskModel if self.calibration_ is not None else type(self)
        return kind.estimate_design(self, design, times, interval)

    def predict_all(self, X: pd.DataFrame) -> Prediction:
        design = self.encode(X)
        risk = self.score_design(design)
        probability = self._estimate(design, np.array([self.horizon_ or 0.0]), False).value[:, 0]
        return Prediction(risk, probability, self.call_design(risk, probability))

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        return self.predict_risk(X)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        probability = self.predict_all(X).probability
        return np.column_stack([1 - probability, probability])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Class labels; for survival the risk, as in scikit-survival."""
        check_is_fitted(self, "encoder_")
        if self.horizon_ is not None:
            return self.predict_risk(X)
        return self.classes_[self.predict_all(X).call.astype(int)]

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """Harrell's C, which for a class is the AUC."""
        return float(c_index(self.predict_risk(X), Outcome.of(y, self.horizon_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        if getattr(self, "horizon_", None) is None and not splitting_survival():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_class=False)
        return tags
