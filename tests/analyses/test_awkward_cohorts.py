"""Every analysis, on cohorts that nobody plans for: a sound result, or a message."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from prognos_core.analyses.catalogue import ANALYSES, load_analysis
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes
from prognos_core.data.source import Upload
from prognos_core.export.folder import result_files
from tests.cohorts import make_cohort

BASE = make_cohort(40, 60)
GENES = list(BASE.genes)
SIGNATURE = Upload(
    "s.tsv", "\n".join(["gene\tclass", *(f"{g}\t{'ab'[i % 2]}" for i, g in enumerate(GENES[:8]))]).encode()
)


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
    "markers": FEW_SPLITS,
    "panel": {"candidates": tuple(GENES[:3]), **FEW_SPLITS},
    "validate": {"models": ("clinical", "cart", "voting", "svm", "knn"), **FEW_SPLITS},
    "trees": {"subsamples": 10, **FEW_SPLITS},
    "added-value": {"steps": 20, "gene_counts": (), **FEW_SPLITS},
    "compare": FEW_SPLITS,
    "overfitting": {"model": "voting", "permutations": 19, **FEW_SPLITS},
    "random-signatures": {"signature": SIGNATURE, "draws": 20},
    "fit": {"model": "ridge", **FEW_SPLITS},
}


@cache
def frozen_model():
    (content,) = load_analysis("fit")(make_cohort(50, 60, seed=1), jobs=1, **SETTINGS["fit"]).files.values()
    return Upload("model.prognos", content)


@pytest.mark.parametrize("command", ANALYSES)
@pytest.mark.parametrize("kind", COHORTS)
def test_a_sound_result_or_a_message(command, kind):
    settings = {"model": frozen_model()} if command in ("predict", "external") else SETTINGS.get(command, {})
    try:
        result = load_analysis(command)(COHORTS[kind], jobs=1, **settings)
    except PrognosError as error:
        words = str(error)
    else:
        words = " ".join([result.summary, *result.notes])
        assert dict(result_files(result, report=False))
    assert len(words) > 20
    assert not re.search(r"\b(nan|inf|None(?! of)|array|index|shape|Setting)\b", words)
    if kind == "no censoring":
        assert "result" in locals(), words
