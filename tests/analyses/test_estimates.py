from prognos_core.analyses.cox import cox
from prognos_core.analyses.subtypes import ntp
from prognos_core.analyses.validate import validate
from tests.cohorts import make_cohort

COHORT = make_cohort(150)


def estimates(analysis, **values):
    return [analysis.estimate(COHORT, analysis.settings(**values), cores) for cores in (1, 8)]


def test_short_runs_have_no_estimate():
    assert estimates(cox) == estimates(ntp) == [None, None]


def test_more_cores_shorten_only_work_that_they_share():
    one, eight = estimates(validate, repeats=100)
    assert one / 8 < eight < one / 4
    one, eight = estimates(ntp, draws=100_000)
    assert one == eight > 3
