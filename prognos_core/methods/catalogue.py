"""The list of models. Adding one takes its file and a line here."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from prognos_core.data.errors import PrognosError, some

if TYPE_CHECKING:
    from prognos_core.methods.base import RiskModel


@dataclass(frozen=True)
class Method:
    """A model's record.

    Attributes:
        estimator: "module:Class" under prognos_core.methods, imported when first needed.
        published: The parameters that follow the paper where the defaults do not.
        seconds: About how long one fit takes on one core, at 100 patients and 3,000 genes.
    """

    title: str
    estimator: str
    seconds: float
    citation: str = ""
    published: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_paper(self) -> bool:
        return bool(self.citation or self.published)

    def load(self) -> type[RiskModel]:
        module, name = self.estimator.split(":")
        return getattr(importlib.import_module(f"prognos_core.methods.{module}"), name)


HOSHIDA = "Hoshida Y (2010). Nearest template prediction. PLoS ONE 5(11): e15543."
WINTER = "Winter C et al. (2012). Google goes cancer. PLoS Computational Biology 8(5): e1002511."
PITTMAN = (
    "Pittman J et al. (2004). Integrated modeling of clinical and gene expression information for "
    "personalized prediction of disease outcomes. PNAS 101(22): 8431-8436."
)
SILHAVA = (
    "Šilhavá J, Smrž P (2010). Improved disease outcome prediction based on microarray and clinical data "
    "combination and pre-validation. Proc. First International Conference on Bioinformatics: 108-113."
)

_PAPER_BOOSTING = {"stopping": "trace", "form": "class", "penalty": 0.0}

MODELS: dict[str, Method] = {
    "clinical": Method("Clinical only", "linear:ClinicalModel", 0.01, published={"penalty": 0.0}),
    "netrank": Method(
        "NetRank genes in an SVM",
        "netrank.model:NetRank",
        0.08,
        WINTER,
        {"damping": None, "tune_by": "accuracy", "start": "pearson", "paper_filter": True, "weighted": False},
    ),
    "trees": Method(
        "Survival trees",
        "trees.model:TreeModel",
        0.15,
        PITTMAN,
        {"subsamples": 0, "split_prior": None, "min_bayes_factor": 9.0},
    ),
    "svm": Method("Support vector machine", "svm:TopGenesSVM", 0.03, HOSHIDA, {"weighted": False}),
    "ntp": Method("Nearest template", "templates.model:TemplateModel", 0.06, HOSHIDA),
    "boost": Method("Boosted genes", "boosting.model:BoostModel", 0.15, SILHAVA, _PAPER_BOOSTING),
    "sum": Method(
        "Clinical plus boosted genes", "boosting.model:SumModel", 0.15, SILHAVA, _PAPER_BOOSTING | {"gene_weight": 0.5}
    ),
    "prevalidated": Method(
        "Clinical and boosted genes, weighted",
        "boosting.model:PrevalidatedModel",
        0.15,
        SILHAVA,
        _PAPER_BOOSTING | {"prevalidation": "leave-one-out", "weighting": "absolute"},
    ),
    "ridge": Method("Ridge on clinical and all genes", "linear:RidgeModel", 0.08),
    "modules": Method("Clinical plus gene modules", "modules:ModuleModel", 0.06),
    "lasso": Method("Clinical and a few genes", "lasso:LassoModel", 0.3),
    "consensus": Method("Blend of several models", "consensus:ConsensusModel", 0.3, published={"as_published": True}),
    "random": Method("Random genes", "linear:RandomGenesModel", 0.03),
    "cart": Method("Classification tree", "comparators:CartModel", 0.03, HOSHIDA),
    "voting": Method("Weighted voting", "comparators:VotingModel", 0.03, HOSHIDA),
    "knn": Method("Nearest neighbours", "comparators:NeighboursModel", 0.03, HOSHIDA),
}


# A panel needs its markers named, so only `fit` offers it among the models.
PANEL = "panel"
FREEZABLE = MODELS | {
    PANEL: Method(
        "Marker panel in an SVM",
        "netrank.marker_panel:FinalPanel",
        0.3,
        WINTER,
        {"weighted": False, "tune_by": "accuracy", "inner_leave_one_out": True},
    )
}
# The ways to rank genes in `netrank.rankers`.
RANKER_TITLES = {
    "netrank": "NetRank",
    "fold_change": "Fold change",
    "t": "t statistic",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "sam": "SAM",
    "cox": "Cox score",
    "random": "Random genes",
    "fixed": "Fixed list",
    "network_only": "Network only",
    "neighbours": "Direct neighbours",
    "rewired": "Rewired network",
}
# Their scores are weighted sums of genes and clinical terms, and so have an equation.
LINEAR = ("clinical", "boost", "sum", "prevalidated", "ridge", "modules", "lasso", "random", "voting")


def citations(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(FREEZABLE[name].citation for name in names if FREEZABLE[name].citation))


def build_model(name: str, as_published: bool = False, **parameters: Any) -> RiskModel:
    """An unfitted model by its name in `MODELS`."""
    if name not in MODELS:
        raise PrognosError(f"There is no model '{name}'. Choose from {some(MODELS, len(MODELS))}.", "models")
    method = MODELS[name]
    model = method.load()(**(method.published if as_published else {}))
    if unknown := parameters.keys() - (known := model.get_params(deep=False)).keys():
        raise PrognosError(f"The model {name} has no parameter {some(sorted(unknown))}. It has: {some(known, 30)}.")
    return model.set_params(**parameters)
