import numpy as np
import pytest
from numpy.testing import assert_allclose

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.fine_gray import still_observed
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.risk_sets import RiskSets
from tests.reference.cox_cases import COLUMNS, DATA, R, outcome

PATIENT, TIMES = np.array([[70, 1, 0, 1.0]]), np.array([5, 20])


@pytest.mark.parametrize("seed", range(32))
def test_sums_equal_those_over_a_table_of_who_is_at_risk(seed):
    rng, size = np.random.default_rng(seed), 1 + seed * 2
    time, causes = rng.integers(1, 12, size).astype(float), rng.integers(0, 3, size)
    entry = np.floor(time * rng.random(size)) if seed & 1 else None
    strata = rng.integers(0, 3, size) if seed & 2 else None
    target = Survival(time, causes == 1, entry=entry, strata=strata, causes=causes)
    sets = RiskSets(target.for_risk() if seed & 4 else target)
    now = sets.times[:, None]
    table = 1.0 * (time >= now) * (True if entry is None else entry < now)
    if seed & 4:
        observed = still_observed(target)
        table += (causes == 2) * (time < now) * observed[sets.rows, None] / observed
    if strata is not None:
        table *= strata == strata[sets.rows, None]
    # Sizes this far apart would show any cancellation.
    values, steps = np.exp(rng.normal(0, 40, (size, 2))), np.exp(rng.normal(0, 40, len(now)))
    assert_allclose(sets.at_risk(values, efron=False), table @ values)
    assert_allclose(sets.accumulated(steps, efron=False), steps @ table)


@pytest.mark.parametrize(
    ("case", "parts"), [("strata", ["strata"]), ("entry", ["entry"]), ("both", ["entry", "strata"])]
)
def test_cox_matches_coxph(case, parts):
    fit = RatioModel.of(COLUMNS, outcome("causes", *parts)).fit
    assert_allclose(fit.estimates, [R[case]["coef"], R[case]["se"]], rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(R[case]["loglik"])
    if "strata" in parts:
        with pytest.raises(PrognosError, match="no absolute risks"):
            fit.probability(PATIENT, TIMES)
    else:
        assert_allclose(fit.probability(PATIENT, TIMES)[0][0], R[case]["risk"], rtol=1e-6)


def test_fine_gray_matches_crr():
    fit, expected = RatioModel.of(COLUMNS, outcome("causes").for_risk()).fit, R["fine_gray"]
    assert_allclose(fit.estimates, [expected["coef"], expected["se"]], rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(expected["loglik"])
    assert_allclose(fit.probability(PATIENT, TIMES)[0][0], expected["risk"], rtol=1e-6)


# finegray's errors take the weights as known, which here is done only with delayed entry.
@pytest.mark.parametrize(("part", "tolerance"), [("entry", 1e-6), ("strata", 0.02)])
def test_fine_gray_matches_finegray(part, tolerance):
    data = DATA.dropna()
    shift = np.arange(1, len(data) + 1) / 1000
    data = data.assign(time=data.time + shift, entry=data.entry + shift + 0.0005)
    target = outcome("causes", part, data=data).for_risk()
    fit = RatioModel.of([data.age, data.marker, data.grade], target).fit
    assert_allclose(fit.coefficients, R[f"fine_gray_{part}"]["coef"], rtol=1e-6)
    assert_allclose(fit.errors, R[f"fine_gray_{part}"]["se"], rtol=tolerance)


def test_fine_gray_is_another_fit_to_the_caches():
    assert outcome("causes").for_risk().content() != outcome("causes").content()
