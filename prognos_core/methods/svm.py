"""The radial support vector machine with e1071's defaults, and a model that feeds it the top genes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import sklearn
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel
from prognos_core.methods.comparators import TopGeneClassifier
from prognos_core.methods.encoding import Design
from prognos_core.stats.blocks import in_blocks
from prognos_core.stats.metrics import c_index
from prognos_core.stats.smo import TOLERANCE, offsets, solve_machines
from prognos_core.validation.splits import Split

# Up to this many patients, solving many machines together beats scikit-learn's overhead of a millisecond a fit.
_MOST_BATCHED = 300
_BATCH = 128
# Margins are rounded well above the solver's error, so that those which are equal in theory, as at 0 and 1, tie.
_DECIMALS = 4
Criterion = Literal["concordance", "accuracy"]


def _scaling(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = x.sum(axis=0) / len(x)
    sd = np.sqrt(((x - mean) ** 2).sum(axis=0) / (len(x) - 1))
    return mean, np.where(sd < 1e-12, np.inf, sd)


def _costs(label: np.ndarray, weighted: bool) -> np.ndarray:
    share = np.count_nonzero(label) / len(label)
    return 0.5 / np.where(label, share, 1 - share) if weighted else np.ones(len(label))


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(cdist(a, b, "sqeuclidean") / -a.shape[1])


@dataclass(frozen=True, eq=False)
class RadialSVM:
    """LIBSVM with cost 1 and gamma 1 / features on standardised inputs, kept as plain arrays.

    Attributes:
        decimals: Of its margins. Those of a machine saved by version 0.1.0 are not rounded.
    """

    mean: np.ndarray
    sd: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    offset: float
    decimals: int | None = None

    @classmethod
    def fit(cls, x: np.ndarray, label: np.ndarray, weighted: bool = False) -> RadialSVM:
        """`label` is boolean. With `weighted`, both classes cost the same in total, whatever their sizes."""
        (mean, sd), cost = _scaling(x), _costs(label, weighted)
        scaled, sign = (x - mean) / sd, 2.0 * label - 1
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(gamma=1 / x.shape[1], tol=TOLERANCE, random_state=0).fit(scaled, label, cost)
        support, weights = machine.support_vectors_, np.zeros(len(x))
        weights[machine.support_] = machine.dual_coef_[0]
        sums = in_blocks(lambda rows: _kernel(rows, support) @ machine.dual_coef_[0], scaled, len(support))
        offset = offsets(weights, sign - sums, cost * sign)
        return cls(mean, sd, support, machine.dual_coef_[0], float(offset), _DECIMALS)

    def margin(self, x: np.ndarray) -> np.ndarray:
        """Positive on the side of the class."""
        scaled, support = (x - self.mean) / self.sd, self.support
        margins = in_blocks(lambda rows: (_kernel(rows, support) * self.weights).sum(axis=1), scaled, len(support))
        margins += self.offset
        return margins if self.decimals is None else margins.round(self.decimals)


class Trial(NamedTuple):
    """One SVM to fit, and the patients to try it on."""

    x: np.ndarray
    label: np.ndarray
    test: np.ndarray


def trial_margins(trials: Sequence[Trial], weighted: bool) -> list[np.ndarray]:
    """The margins of each trial's test patients, as `RadialSVM` gives them to within their last decimal."""
    size = max((len(trial.x) for trial in trials), default=0)
    if size > _MOST_BATCHED:
        return [RadialSVM.fit(x, label, weighted).margin(test) for x, label, test in trials]
    margins = []
    for first in range(0, len(trials), _BATCH):
        batch = trials[first : first + _BATCH]
        kernels, bounds, tested = np.zeros((len(batch), size, size), np.float32), np.zeros((len(batch), size)), []
        for at, (x, label, test) in enumerate(batch):
            mean, sd = _scaling(x)
            scaled = (x - mean) / sd
            kernels[at, : len(x), : len(x)] = _kernel(scaled, scaled)
            bounds[at, : len(x)] = _costs(label, weighted) * (2.0 * label - 1)
            tested.append(_kernel((test - mean) / sd, scaled))
        solved = zip(tested, *solve_machines(kernels, bounds), strict=True)
        margins += [(kernel * weights[: kernel.shape[1]]).sum(axis=1) + offset for kernel, weights, offset in solved]
    return [each.round(_DECIMALS) for each in margins]


def inner_margins(
    x: np.ndarray, target: Outcome, splits: Sequence[Split], columns: Sequence[Sequence[np.ndarray]], weighted: bool
) -> np.ndarray:
    """Held-out margins, (choices, patients), from an SVM on each of `columns[split][choice]`.

    They are 0 in a split whose training side has only one class.
    """
    trials: dict[tuple[int, bytes], Trial] = {}
    for fold, split in enumerate(splits):
        rows = split.train[target.labelled[split.train]]
        label = target.poor[rows]
        for chosen in columns[fold] if label.any() and not label.all() else ():
            # Choices often coincide, as for neighbouring dampings.
            if (key := (fold, chosen.tobytes())) not in trials:
                genes = x[:, chosen]
                trials[key] = Trial(genes[rows], label, genes[split.test])
    fitted = dict(zip(trials, trial_margins(list(trials.values()), weighted), strict=True))
    margins = np.zeros((len(columns[0]), len(x)))
    for fold, split in enumerate(splits):
        for choice, chosen in enumerate(columns[fold]):
            margins[choice, split.test] = fitted.get((fold, chosen.tobytes()), 0)
    return margins


def margin_quality(margins: np.ndarray, target: Outcome, criterion: Criterion) -> np.ndarray:
    """For each row of held-out margins, Harrell's C or the share of right calls."""
    if criterion == "concordance":
        return np.nan_to_num(c_index(margins, target)).round(12)
    return ((margins > 0) == target.poor)[:, target.labelled].sum(axis=1) / max(target.labelled.sum(), 1)


class MarginModel(RiskModel):
    """A model whose score is an SVM's margin.

    Args:
        weighted: Give both classes the same total cost. Without it, a rare class is seldom called.
    """

    weighted: bool = True

    retains_patients = True

    def end_fit(self, scores: np.ndarray, encoded: Callable[[], Design], target: Outcome) -> Self:
        # Without a calibration, the cut-off is the margin's own zero.
        return super().end_fit(scores if self.calibrate else np.zeros(1), encoded, target)

    def call_design(self, risk: np.ndarray, probability: np.ndarray) -> np.ndarray:
        # A weighted margin takes the classes to be equally common, which the probability corrects.
        return RiskModel.call_design(self, risk, probability) if self.weighted else risk > 0


class TopGenesSVM(MarginModel, TopGeneClassifier):
    """The SVM on the genes with the largest |t|."""

    def learn(self, x: np.ndarray, label: np.ndarray) -> None:
        self.svm_ = RadialSVM.fit(x, label, self.weighted)

    def margin(self, x: np.ndarray) -> np.ndarray:
        return self.svm_.margin(x)
