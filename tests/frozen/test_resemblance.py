"""Single samples of another platform, sign or log base, given to a model of log ratios with a faint pattern."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.checks.reference import Reference
from prognos_core.frozen.file import MODEL_FILE, load_model
from prognos_core.frozen.suitability import CAUTION, DISTANCE, FAILED, PASSED, align, check
from prognos_core.readers.cohort import load_cohort
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import QUICK

GENES = 600


def ratios(platform, patients):
    """Each platform has its own gene means and SDs, and each sample its own dynamic range."""
    rng, cohort = np.random.default_rng(platform), make_cohort(patients, GENES)
    mean, sd, loadings = rng.normal(0, 0.12, GENES), rng.lognormal(-1.8, 0.3, GENES), rng.normal(size=(8, GENES))
    z = rng.normal(size=(patients, 8)) @ loadings / 4 + 0.7 * rng.normal(size=(patients, GENES))
    values = (mean + sd * z) * rng.lognormal(0, 0.15, (patients, 1))
    return replace(cohort, expression=pd.DataFrame(values, cohort.samples, cohort.genes), covariates=())


def frozen_from(cohort, model="ridge"):
    return load_model(Upload("m.prognos", fit(cohort, model=model, **QUICK).files[MODEL_FILE])).parts


def verdicts(frozen, cohort, values=None, **aligned):
    cohort = cohort if values is None else replace(cohort, expression=values)
    checks = check(frozen, replace(align(frozen, cohort), **aligned), least=0.01)
    return checks[checks["check"] == DISTANCE].set_index("sample")


def refused(*arguments, **aligned):
    return (verdicts(*arguments, **aligned)["status"] == FAILED).mean()


@pytest.fixture(scope="module", params=["ridge", "netrank"], ids=["many genes", "few genes"])
def trained(request):
    cohort = ratios(0, 400)
    return frozen_from(cohort.take(np.arange(100)), request.param), cohort.take(np.arange(100, 400))


@pytest.mark.slow
def test_good_samples_pass_even_with_gaps(trained):
    frozen, new = trained
    gaps = np.random.default_rng(0).random(new.expression.shape) < 0.2
    assert refused(frozen, new) <= 0.01
    assert refused(frozen, new, new.expression.mask(gaps)) <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda values: -values, "reversed sign.*Ask the lab which way round"),
        (lambda values: values * np.log2(10), "another log base.*Ask the lab whether"),
        (lambda values: values * np.log10(2), "another log base.*Ask the lab whether"),
        (lambda values: 2**values, "not logged.*Ask the lab for logs"),
        (lambda values: values - 0.5, "another centring.*Ask the lab how"),
        (lambda values: ratios(1, len(values)).expression.set_axis(values.index), "another platform.*Ask the lab for"),
    ],
    ids=["sign", "log2 for log10", "log10 for log2", "not logged", "centring", "platform"],
)
def test_a_mistake_is_refused_and_named(trained, spoil, cause):
    frozen, new = trained[0], trained[1].take(np.arange(100))
    assert verdicts(frozen, new, spoil(new.expression))["finding"].str.contains(cause).mean() >= 0.95


@pytest.mark.slow
def test_a_verdict_is_the_same_alone_as_in_a_batch(trained):
    frozen, new = trained[0], trained[1].take(np.arange(8))
    mixed = replace(new, expression=new.expression.mul([1, -1, -1, -1, -1, 0.3, 3.3, 1], axis=0))
    alone = pd.concat(verdicts(frozen, mixed.take([row])) for row in range(8))
    pd.testing.assert_frame_equal(alone, verdicts(frozen, mixed))
    assert alone["status"].tolist() == [PASSED, *[FAILED] * 6, PASSED]


def test_a_file_of_the_first_release_is_checked_by_what_it_holds(trained):
    frozen, new = trained
    old = replace(frozen, reference=replace(frozen.reference, pattern=None))
    assert refused(old, new) <= 0.01
    assert refused(old, new, -new.expression) >= 0.95


def test_a_harmonised_cohort_is_not_refused_for_its_platform(trained):
    frozen, other = trained[0], ratios(1, 100)
    genes, values = frozen.reference.genes, other.expression
    values = ((values - values.mean()) / values.std())[genes.names] * genes.sd + genes.mean
    assert refused(frozen, other, values, harmonised=True) == 0


@pytest.mark.slow
def test_what_cannot_be_checked_is_said(trained):
    frozen, new = trained[0], trained[1].take([0])
    few = verdicts(frozen, new, new.expression[frozen.genes[:7]]).iloc[0]
    assert (few["status"], few["finding"][:19]) == (CAUTION, "7 genes are too few")
    cohort = ratios(0, 60)
    centred = replace(cohort, expression=cohort.expression - cohort.expression.mean())
    found = verdicts(frozen_from(centred.take(np.arange(50))), centred.take(np.arange(50, 60)))
    assert found["finding"].str.contains("A reversed sign may not show").all()
    assert "sign" not in verdicts(frozen, new)["finding"].iloc[0]


def test_repeat_samples_do_not_tighten_the_limits():
    cohort = ratios(0, 40)
    twice, none = pd.concat([cohort.expression] * 2), cohort.clinical[[]]
    once = Reference.learn(cohort.preparation, cohort.expression, cohort.genes, none).pattern
    repeated = Reference.learn(cohort.preparation, twice, cohort.genes, none, np.tile(np.arange(40), 2)).pattern
    assert repeated.most_noise == pytest.approx(once.most_noise, rel=0.05)


def test_an_nki_model_refuses_norway_and_flipped_ratios(external):
    files = {
        "expression": external / "breast_nki295/expression.tsv.gz",
        "clinical": external / "breast_nki295/clinical.tsv",
    }
    nki, held = load_cohort(**files, time="time", event="event", covariates=()), np.arange(295) % 3 == 0
    frozen, new = frozen_from(nki.take(~held)), nki.take(held)
    assert refused(frozen, new) <= 0.011
    assert refused(frozen, new, -new.expression) >= 0.95
    assert refused(frozen, load_cohort(example="breast_norway_gse4335")) >= 0.95
