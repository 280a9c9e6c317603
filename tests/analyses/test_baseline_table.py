import numpy as np
import pandas as pd
import pytest

from prognos_core import PrognosError, inspect, survival
from prognos_core.stats.group_tests import count_test, rank_test
from tests.cohorts import make_cohort, twice
from tests.reference.cox_cases import DATA, R, cohort


def p_values(result):
    return result.tables["baseline"].groupby("variable")["p"].first()


def test_tests_match_r():
    result, r = inspect(cohort(), baseline_by="centre"), R["baseline"]
    assert p_values(result)[["age", "grade"]].tolist() == pytest.approx([r["age"], r["grade"]])
    counts = result.tables["baseline"].query("variable == 'grade' and group != 'all'")
    assert counts["count"].tolist() == pd.crosstab(DATA.centre, DATA.grade).to_numpy().ravel().tolist()
    assert result.shown["baseline"]["test"][0] == f"p = {r['age']:#.2g} (Kruskal-Wallis)"
    assert rank_test(DATA.marker.to_numpy(), (DATA.cause == 1).to_numpy(int)) == ("Wilcoxon", pytest.approx(r["two"]))
    few = (DATA[name].cat.codes.to_numpy()[:20] for name in ("grade", "centre"))
    assert count_test(*few, seed=0) == ("Fisher, simulated", pytest.approx(r["few"], abs=0.02))


def test_the_lady_tasting_tea():
    poured = np.repeat([0, 1], 4)
    assert count_test(poured, poured, seed=0) == ("Fisher", pytest.approx(2 / 70))


def test_fewer_patients_than_cells():
    # Of the ten ways to deal five patients to these groups, six are as unlikely as this one.
    assert count_test(np.array([0, 2, 1, 1, 2]), np.array([0, 0, 1, 1, 1]), 0)[1] == pytest.approx(0.6, abs=0.02)


@pytest.mark.slow
def test_any_split_of_the_curves_has_its_table():
    by_centre = survival(cohort(), by="centre")
    assert p_values(by_centre)[["age", "grade"]].tolist() == pytest.approx([R["baseline"][n] for n in ("age", "grade")])
    assert "grade" not in p_values(survival(cohort(), by="grade"))
    learned = survival(cohort(), by="model:clinical", jobs=1)
    medians = learned.tables["baseline"].query("variable == 'marker'").set_index("group")["median"]
    expected = DATA.marker.groupby(learned.tables["groups"]["group"]).median()
    assert medians.drop("all").to_dict() == pytest.approx(expected.to_dict())
    assert "differ by design" in learned.table_captions["baseline"].text


def test_repeat_samples_count_once():
    once = make_cohort(60, 150)
    assert (
        p_values(inspect(twice(once), baseline_by="site"))["age"] == p_values(inspect(once, baseline_by="site"))["age"]
    )


def test_a_measurement_is_no_grouping():
    with pytest.raises(PrognosError, match="2 to 12 groups"):
        inspect(cohort(), baseline_by="age")
