"""A small run of every analysis of one cohort, for the tests that read all that it shows."""

from dataclasses import replace
from functools import cache

import pandas as pd

from prognos_core.analyses.catalogue import load_analysis
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.genes.signature import read_signature

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}
FEW_STEPS = ["prevalidated.n_steps=30"]
GRADE = {"signature": "sotiriou_grade"}


@cache
def example(name="breast_unc_gse1992", **settings):
    """With the genes of two signatures and a few more, for speed."""
    cohort = load_cohort(example=name, **settings)
    marked = pd.concat([read_signature(each).table["gene"][::2] for each in ("sotiriou_grade", "vantveer_er")])
    keep = cohort.genes.isin([*marked, *cohort.genes[:300], "AURKA"])
    return replace(cohort, expression=cohort.expression.loc[:, keep], whole=None)


@cache
def frozen():
    return load_analysis("fit")(example("breast_norway_gse4335"), model="prevalidated", set=FEW_STEPS, **QUICK).model


RUNS = [
    ("inspect", {"colour_by": "er"}),
    ("survival", {"by": "signature:high_grade", "then_by": "er", **GRADE}),
    ("survival", {"by": "subtype:nearest", "then_by": "t_stage", **GRADE}),
    ("survival", {"by": "model:prevalidated"}),
    ("cox", {"by": "er", "subgroups": ["node"]}),
    ("screen", {"adjust": ["er"]}),
    ("ntp", {"signature": "vantveer_er", "truth": "er", "tracks": ["node"], "draws": 100}),
    ("signature", {"by": "er"}),
    ("rank", {}),
    ("markers", {"fixed_genes": "sotiriou_grade", "curves": False, "rivals": ["cox", "fold_change"], **QUICK}),
    ("panel", {"candidates": ["AURKA"], "subgroups": "er", **QUICK}),
    ("validate", {"models": ["clinical", "prevalidated"], "set": FEW_STEPS, **QUICK}),
    ("trees", {"metagenes": 10, "subsamples": 10, **QUICK}),
    ("added-value", {"steps": 30, **QUICK}),
    ("compare", {"models": ["prevalidated"], "set": FEW_STEPS, **QUICK}),
    ("overfitting", {"model": "clinical", "permutations": 19, **QUICK}),
    ("scores", {"scores": ["grade"], "mine": "sotiriou_grade", **QUICK}),
    ("random-signatures", {"draws": 20, **GRADE}),
    ("fit", {"model": "prevalidated", "set": FEW_STEPS, **QUICK}),
    ("external", {"model": frozen, "harmonise": "standardise", "average_absent": True}),
    ("predict", {"model": frozen}),
]


@cache
def result_of(number):
    name, settings = RUNS[number]
    cohort = example("breast_norway_gse4335") if name == "predict" else example()
    settings = {"jobs": 1} | {key: value() if callable(value) else value for key, value in settings.items()}
    return load_analysis(name)(cohort, **settings)
