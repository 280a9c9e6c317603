"""The model `modules`, and the evidence that any gene or module has an effect."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

from prognos_core.data.outcome import Outcome
from prognos_core.methods.base import RiskModel
from prognos_core.methods.encoding import Design
from prognos_core.methods.linear import CLINICAL_PENALTY, nonnegative_weights
from prognos_core.stats.added_value import BeyondClinic
from prognos_core.stats.modules import module_loadings
from prognos_core.stats.regression.solver import regress
from prognos_core.validation.reuse import reusable

# How far the weights of the clinical score and the modules' may stray from 1.
_WEIGHT_SD = 0.3


@reusable
def _modules(genes: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """The loadings, which single precision finds in half the time, and the patients' values."""
    loadings = module_loadings(genes.astype(np.float32))
    return loadings, genes @ loadings.T


def single_effects(columns: np.ndarray, clinical: np.ndarray, target: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """For each column, were it the only one with an effect: the log Bayes factor, and the posterior mean slope per SD.

    The prior is that of a clinical variable, and the likelihood is taken near no effect. The information is half
    the observed and half the model's, so that one outlying patient is no evidence.
    """
    beyond = BeyondClinic.of(columns, clinical, target, curved=False)
    residuals, variances = np.float32([beyond.residuals, (beyond.residuals**2 + beyond.weights) / 2])
    scores = (residuals @ beyond.genes).astype(float)
    precision = CLINICAL_PENALTY + (variances @ beyond.genes**2).astype(float)
    return (scores**2 / precision - np.log(precision / CLINICAL_PENALTY)) / 2, scores / precision


def log_odds_of_an_effect(design: Design, target: Outcome) -> float:
    """That some gene or module goes with the outcome: on its own or beside the clinic, whichever is clearer.

    From even odds. A gene is as likely as a module. Evidence on its own counts because a small cohort can
    seldom show that a prognostic module is more than an echo of the clinic, though it often is.
    """
    kinds = design.genes, _modules(design.genes)[1]
    shares = np.concatenate([np.full(each.shape[1], 1 / (len(kinds) * each.shape[1])) for each in kinds])
    columns, adjustments = np.hstack(kinds, dtype=np.float32), (design.clinical[:, :0], design.clinical)
    return max(float(logsumexp(single_effects(columns, each, target)[0], b=shares)) for each in adjustments)


class ModuleModel(RiskModel):
    """The clinical model plus one module of co-expressed genes, averaged over which module it is.

    Modules are found without the outcome. Each weighs by its Bayes factor without the clinical variables, which is
    steadier than beside them. Held-out scores then show how far the two parts say the same.
    """

    def _parts(self, modules: np.ndarray, clinical: np.ndarray, target: Outcome) -> tuple[np.ndarray, np.ndarray]:
        evidence, slopes = single_effects(modules, clinical[:, :0], target)
        return regress(clinical, target, CLINICAL_PENALTY).coefficients, softmax(evidence) * slopes

    def fit_design(self, design: Design, target: Outcome) -> None:
        loadings, modules = _modules(design.genes)
        held_out, weights = np.zeros((len(design), 2)), np.ones(2)
        for split in self.inner_splits(target):
            clinical, slopes = self._parts(modules[split.train], design.clinical[split.train], target[split.train])
            held_out[split.test] = np.c_[design.clinical[split.test] @ clinical, modules[split.test] @ slopes]
        if design.clinical.size:
            weights = nonnegative_weights(held_out, target, weights, _WEIGHT_SD)
        clinical, slopes = self._parts(modules, design.clinical, target)
        self.chosen_ = np.unique(loadings.indices).astype(int)
        self.clinical_slopes_, self.slopes_ = weights[0] * clinical, weights[1] * (slopes @ loadings)[self.chosen_]
        self.trace_["prevalidated"] = held_out @ weights

    def held_out_scores(self, design: Design, target: Outcome) -> np.ndarray:
        return self.trace_["prevalidated"]

    def score_design(self, design: Design) -> np.ndarray:
        return design.clinical @ self.clinical_slopes_ + design.genes[:, self.chosen_] @ self.slopes_
