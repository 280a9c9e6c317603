"""Made-up cohorts of different patients."""

from dataclasses import replace

import pandas as pd

from tests.cohorts import make_cohort


def study(name, seed, patients=70, genes=130, **effects):
    cohort = make_cohort(patients, genes, seed=seed, **effects)
    return with_ids(replace(cohort, name=name), [f"Zq{name}-{number:03d}" for number in range(patients)])


def with_ids(cohort, ids):
    ids = pd.Index(ids, name="sample")
    return replace(cohort, expression=cohort.expression.set_axis(ids), clinical=cohort.clinical.set_axis(ids))


def with_columns(cohort, **columns):
    return replace(cohort, clinical=cohort.clinical.assign(**columns))


def with_outcome(cohort, **parts):
    return replace(cohort, outcome=replace(cohort.outcome, **parts))


A, B, C = (study(name, seed) for seed, name in enumerate("ABC"))
GENE = A.genes[0]
