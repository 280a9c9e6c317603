"""Every analysis, on cohorts that nobody plans for: the result or the very refusal that each must give."""

import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from prognos_core.analyses.catalogue import ANALYSES, load_analysis
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes
from prognos_core.data.sources.source import Upload
from prognos_core.reports.folder import result_files
from tests.cohorts import make_cohort, small_network

BASE = make_cohort(40, 60)
GENES = list(BASE.genes)
SIGNATURE = Upload(
    "s.tsv", "\n".join(["gene\tclass", *(f"{g}\t{'ab'[i % 2]}" for i, g in enumerate(GENES[:8]))]).encode()
)
NETWORK = small_network(BASE)


def with_outcome(**changes):
    return replace(BASE, outcome=replace(BASE.outcome, **changes))


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.3)


COHORTS = {
    "8 patients": BASE.take(np.arange(8)),
    "one event": with_outcome(event=np.arange(40) == 3),
    "no censoring": with_outcome(event=np.ones(40, bool)),
    "all times tied": with_outcome(time=np.full(40, 12.0)),
    "some constant genes": replace(BASE, expression=BASE.expression.assign(**dict.fromkeys(GENES[::2], 5.0))),
    "only constant genes": replace(BASE, expression=BASE.expression * 0 + 5),
    "30% gaps": replace(BASE, expression=with_gaps(BASE.expression), clinical=with_gaps(BASE.clinical)),
    "a single gene": replace(BASE, expression=BASE.expression.iloc[:, :1]),
    "no genes": replace(BASE, expression=BASE.expression.iloc[:, :0]),
    "no covariates": replace(BASE, covariates=()),
    "no outcome": replace(BASE, outcome=None),
    "a rare class": replace(BASE, outcome=Classes(np.where(np.arange(40) < 4, "poor", "good"), "class", "poor")),
}
FEW_SPLITS = {"folds": 2, "repeats": 1}
SETTINGS = {
    "survival": {"by": GENES[0], "split": "best", "draws": 199},
    "cox": {"by": GENES[0]},
    "ntp": {"signature": SIGNATURE, "truth": "site"},
    "signature": {"by": "site", "fdr": 1.0},
    "rank": {"network": NETWORK, "n_genes": 3},
    "markers": {"network": NETWORK, "n_genes": 3, **FEW_SPLITS},
    "panel": {"candidates": tuple(GENES[:3]), **FEW_SPLITS},
    "validate": {"models": ("clinical", "cart", "voting", "svm", "knn"), **FEW_SPLITS},
    "trees": {"subsamples": 10, **FEW_SPLITS},
    "added-value": {"steps": 20, "gene_counts": (), **FEW_SPLITS},
    "compare": {"network": NETWORK, "set": ("trees.subsamples=10",), **FEW_SPLITS},
    "overfitting": {"model": "voting", "permutations": 19, **FEW_SPLITS},
    "random-signatures": {"signature": SIGNATURE, "draws": 20},
    "scores": {"mine": SIGNATURE, **FEW_SPLITS},
    "fit": {"model": "ridge", **FEW_SPLITS},
}


@cache
def frozen_model():
    return load_analysis("fit")(make_cohort(50, 60, seed=1), jobs=1, **SETTINGS["fit"]).model


VALIDATING = "markers panel validate trees added-value compare overfitting fit"
FROZEN, LISTS, CLASSIFIERS = "external predict", "ntp random-signatures scores", "cart voting svm knn"
TWO_OF_EACH, NO_GENE = "needs two patients of each outcome", "No gene varies"
# For each cohort, the analyses that refuse it, and why. All others must give a result.
REFUSALS = {
    "8 patients": {
        "ntp": "too few to be scaled",
        "scores": "Load at least 10 samples",
        "signature": "at least 3 samples",
        "overfitting": TWO_OF_EACH,
        "external": "needs 4 patients with death",
    },
    "one event": {
        "rank": TWO_OF_EACH,
        VALIDATING: "at least 8 patients and 4 events",
        "random-signatures": "needs 3 events",
        "scores": "at least 8 patients and 4 events",
        "external": "needs 4 patients with death",
    },
    "all times tied": {
        "rank": TWO_OF_EACH,
        f"scores {VALIDATING}": "both earlier events and patients still followed",
        "external": "needs 4 patients with death",
    },
    "some constant genes": {"survival cox": "no two different values", LISTS: "a: 0 of 4", FROZEN: "suits? th"},
    "only constant genes": {
        "survival cox": "no two different values",
        LISTS: "a: 0 of 4",
        "screen signature rank markers trees overfitting fit": NO_GENE,
        FROZEN: "suits? th",
    },
    "a single gene": {
        LISTS: "a: 1 of 4",
        "signature": "some classes have no marker",
        "panel": "genes were not measured",
        FROZEN: "Only 1 of the model's genes",
    },
    "no genes": {
        "survival cox": "is a gene, but it was not measured",
        LISTS: "a: 0 of 4",
        "screen signature overfitting fit": NO_GENE,
        "rank markers": "needs an expression matrix",
        "panel": "genes were not measured",
        "added-value": "needs both genes and clinical covariates",
        FROZEN: "Only 0 of the model's genes",
    },
    "no covariates": {"added-value": "needs both genes and clinical covariates"},
    "no outcome": {
        "survival cox screen external": "needs a survival outcome",
        f"rank random-signatures {VALIDATING}": "needs an outcome",
    },
    "a rare class": {"survival cox screen external": "needs a survival outcome", "overfitting": TWO_OF_EACH},
}
WITHOUT_GENES = {"validate": CLASSIFIERS, "compare": "random ntp netrank ridge prevalidated"}
# The models that cannot be fitted, where the others still give a result.
FAILING = {
    "8 patients": {"validate": CLASSIFIERS, "compare": "ntp netrank"},
    "a rare class": {"validate": CLASSIFIERS, "compare": "ntp netrank"},
    "only constant genes": WITHOUT_GENES | {"panel": "markers", "added-value": "boost sum prevalidated"},
    "no genes": WITHOUT_GENES | {"compare": ""},  # it leaves out the default models that need genes
    "a single gene": {"compare": "ntp"},
}


@pytest.mark.slow
@pytest.mark.usefixtures("few_bootstraps")
@pytest.mark.parametrize("command", ANALYSES)
@pytest.mark.parametrize("kind", COHORTS)
def test_each_case_has_its_expected_outcome(command, kind):
    settings = {"model": frozen_model()} if command in ("predict", "external") else SETTINGS.get(command, {})
    run = partial(load_analysis(command), COHORTS[kind], jobs=1, **settings)
    if causes := [cause for commands, cause in REFUSALS.get(kind, {}).items() if command in commands.split()]:
        with pytest.raises(PrognosError, match=causes[0]) as refusal:
            run()
        words = str(refusal.value)
    else:
        result = run()
        failed = result.tables["failures"]["model"] if "failures" in result.tables else ()
        assert set(failed) == set(FAILING.get(kind, {}).get(command, "").split())
        assert dict(result_files(result, report=False))
        words = " ".join([result.summary, *result.notes])
    assert len(words) > 20
    assert not re.search(r"\b(nan|inf|None(?! of)|array|index|shape|Setting)\b", words)
