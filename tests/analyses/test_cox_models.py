"""Coding, strata, periods, splines, imputation, delayed entry and a competing event, against cox_models.R."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognos_core import PrognosError, cox, survival
from prognos_core.analyses.cox import models_telling
from prognos_core.analyses.cox.settings import CoxSettings
from prognos_core.analyses.parts.clinical_ratios import clinical_ratios
from prognos_core.project import CODEC
from prognos_core.stats.intervals import Z95
from tests.reference.cox_cases import DATA, R, cohort

pytestmark = pytest.mark.slow


def adjusted(result, table="hazard_ratios", model="adjusted"):
    rows = result.tables[table]
    return rows[rows["model"] == model].rename(columns={"ratio": "hazard_ratio"}).set_index("term")


def assert_fit(rows, expected):
    found = np.log([rows["hazard_ratio"], rows["high"] / rows["hazard_ratio"]]) / [[1], [Z95]]
    assert_allclose(found, [expected["coef"], expected["se"]], rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize(
    ("case", "parts", "strata"), [("strata", [], ["centre"]), ("entry", ["entry"], []), ("both", ["entry"], ["centre"])]
)
def test_strata_and_delayed_entry_match_coxph_and_cox_zph(case, parts, strata):
    result = cox(cohort(*parts), strata=strata)
    assert_fit(adjusted(result), R[case])
    assert_allclose(result.tables["proportional_hazards"]["chi_square"], R[case]["zph"], rtol=1e-5)


def test_subgroups_keep_entry_and_strata():
    result = cox(cohort("entry"), by="age", adjust=["marker"], strata=["centre"], subgroups=["grade"])
    rows = adjusted(result, "subgroups")
    assert_fit(rows, R["subgroups"])
    assert_allclose(rows["interaction_p"], R["subgroups"]["p"], rtol=1e-5)


def test_two_periods_match_a_split_of_the_follow_up():
    result = cox(cohort(), varying=["marker"], change_at=10)
    rows = adjusted(result)
    assert_fit(rows, R["periods"])
    assert list(rows.index[1:3]) == ["marker (per unit), up to 10 months", "marker (per unit), after 10 months"]
    assert set(rows["patients"]) == {len(DATA.dropna())}
    assert result.tables["changes"]["chi_square"][0] == pytest.approx(R["periods"]["chi_square"])
    assert result.tables["proportional_hazards"]["chi_square"].iloc[-1] == pytest.approx(R["periods"]["zph"][-1])


@pytest.mark.parametrize("knots", [3, 4, 5])
def test_splines_match_rms(knots):
    result, expected = cox(cohort(), spline=["age"], knots=knots), R[f"spline{knots}"]
    assert_allclose(result.numbers["knots"]["age"], expected["knots"])
    assert_allclose(result.tables["linearity"]["chi_square"], expected["wald"], rtol=1e-5)
    assert_fit(result.tables["splines"].iloc[[0, 50, 100]], expected["curve"])
    assert adjusted(result).index[0] == "age: {:g} vs {:g}".format(*expected["quartiles"]["at"][::-1])
    assert_fit(adjusted(result)[:1], {name: [expected["quartiles"][name]] for name in ("coef", "se")})
    assert_allclose(result.figures["spline"].data[2].y, result.tables["splines"]["hazard_ratio"])


def test_a_curve_beside_a_separating_term_is_that_of_the_other_patients():
    spared = ((DATA.cause != 1) & (DATA.index % 9 == 0)).to_numpy()
    result = cox(cohort(spared=spared * 1.0), adjust=["age", "spared"], spline=["age"])
    assert_allclose(result.tables["linearity"]["chi_square"], R["spared"], rtol=1e-4)


def test_a_competing_event_gives_both_kinds_of_ratio():
    result = cox(cohort("causes"))
    assert_fit(adjusted(result, "subdistribution_ratios"), R["fine_gray"])
    assert_fit(adjusted(result, "competing_ratios"), R["competing"])
    assert result.tables["hazard_ratios"].equals(cox(cohort()).tables["hazard_ratios"])
    drawn = {trace.name: trace for trace in result.figures["competing"].data}
    assert_allclose(np.log(drawn["Fine-Gray"].x), R["fine_gray"]["coef"], rtol=1e-5)
    periods = cox(cohort("causes"), varying=["marker"], change_at=10)
    assert_fit(adjusted(periods, "subdistribution_ratios"), R["fine_gray_periods"])


def test_reference_merge_and_step_recode_the_same_model():
    plain, coded = adjusted(cox(cohort())), adjusted(cox(cohort(), reference=["grade=C"], per=["age=10"]))
    ratio = plain["hazard_ratio"]
    assert coded.loc["age (per 10 units)", "hazard_ratio"] == pytest.approx(ratio["age (per unit)"] ** 10)
    assert coded.loc["grade: a vs c", "hazard_ratio"] == pytest.approx(1 / ratio["grade: c vs a"])
    merged = adjusted(cox(cohort(), merge=["grade=b|a"]))
    by_hand = adjusted(cox(cohort(grade=(DATA.grade == "c").astype(float).where(DATA.grade.notna()))))
    assert merged.index[-1] == "grade: c vs a or b"
    assert_allclose(merged["hazard_ratio"], by_hand["hazard_ratio"])
    codes = cohort(grade=DATA.grade.map({"a": 1, "b": 2, "c": 3}).astype(float))
    assert_allclose(adjusted(cox(codes, reference=["grade=1"]))["hazard_ratio"], ratio)


@pytest.mark.parametrize(
    ("levels", "term"), [("a b c", "c vs b"), ("MSI MSS MSS", "MSI vs MSS"), ("no yes yes", "yes vs no")]
)
def test_a_thin_first_level_is_not_the_reference(levels, term):
    thin = cohort(grade=pd.Categorical(np.repeat(levels.split(), [4, 180, 56])))
    assert adjusted(cox(thin)).index[-1] == clinical_ratios(thin)["term"].iloc[-1] == f"grade: {term}"
    assert survival(thin, by="grade").tables["hazard_ratios"]["term"].iloc[-1] == f"grade: {term}"


@pytest.mark.parametrize(("by", "remedy"), [("age", "strata"), ("side", "varying")])
def test_the_offered_remedy_mends_the_failed_test(by, remedy):
    rng, side = np.random.default_rng(1), np.arange(len(DATA)) % 2 == 1
    early, late = (rng.exponential(np.where(fast, 8, 40)) for fast in (side, ~side))
    crossing = cohort(side=side * 1.0)
    target = replace(crossing.outcome, time=np.where(early < 10, early, 10 + late), event=np.ones(len(DATA), bool))
    settings = {"cohort": replace(crossing, outcome=target), "by": by, "adjust": ["age", "side"]}
    failed = cox(**settings)
    assert failed.tables["proportional_hazards"]["p"].iloc[-1] < 1e-4
    assert failed.numbers["remedy"] == {"setting": remedy, "variable": "side", "factor": "side"}
    settings[remedy] = ["side"]
    if remedy == "varying":
        # The default time is not searched for, and here lies after the true one.
        assert "Try another time" in cox(**settings).summary
        settings["change_at"] = 10
    assert cox(**settings).tables["proportional_hazards"]["p"].iloc[-1] > 0.05


def test_imputation_uses_everyone_whatever_their_order():
    whole = cohort("causes")
    result, turned = (cox(each, imputations=5) for each in (whole, whole.take(np.arange(len(whole))[::-1])))
    assert adjusted(result)["hazard_ratio"].equals(adjusted(cox(whole))["hazard_ratio"])
    for table in ("hazard_ratios", "subdistribution_ratios"):
        imputed = adjusted(result, table, "imputed")
        assert set(imputed["patients"]) == {len(whole)}
        assert imputed["missing_information"].between(0, 1, "neither").all()
        assert_allclose(imputed["hazard_ratio"], adjusted(turned, table, "imputed")["hazard_ratio"])


def test_everything_at_once_is_stored_and_told_under_display_names():
    plain = cohort("entry", "causes")
    settings = {"by": "grade", "merge": ["grade=a|b"], "per": ["age=10"], "varying": ["age"], "spline": ["marker"]}
    settings |= {"strata": ["centre"], "subgroups": ["centre"], "imputations": 5, "change_at": 10}
    result = cox(plain, **settings)
    stored = CODEC.decode(CODEC.encode(result.numbers))
    reopened = models_telling.cox.told(stored, CoxSettings(**settings), result.provenance, plain)
    names = {"age": "Age", "grade": "Grade", "marker": "CA-125"}
    told = reopened.renamed(variables=names, units={"age": "years"}, levels={"grade": {"a": "low", "b": "middle"}})
    assert list(told.shown["hazard_ratios"]["term"][:3]) == [
        "Grade: c vs low or middle",
        "Age (per 10 years), up to 10 months",
        "Age (per 10 years), after 10 months",
    ]
    assert "marker" not in told.summary + told.methods + "".join(
        str(each.layout.yaxis) for each in told.figures.values()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": ["grade=d"]}, "no level 'd'"),
        ({"reference": ["grade"]}, "needs a factor and a value"),
        ({"reference": ["grade=a", "grade=b"]}, "two values"),
        ({"reference": ["centre=x"]}, "no ratio in this model"),
        ({"reference": ["marker=1"]}, "needs a factor with levels"),
        ({"merge": ["grade=a|b|c"]}, "leave at least one"),
        ({"per": ["age=0"]}, "above 0"),
        ({"per": ["age=decade"]}, "above 0"),
        ({"per": ["grade=2"]}, "has levels"),
        ({"strata": ["marker"]}, "needs a factor with levels"),
        ({"by": "grade", "strata": ["grade"]}, "factor of interest"),
        ({"spline": ["grade"]}, "at least 6 different values"),
        ({"spline": ["age"], "varying": ["age"]}, "both"),
        ({"spline": ["age"], "subgroups": ["centre"]}, "one ratio"),
        ({"varying": ["age"], "change_at": 500}, "events on both sides"),
        ({"change_at": 5}, "no effect"),
        ({"imputations": 1}, "at least 5"),
    ],
)
def test_what_cannot_be_fitted_is_refused(settings, message):
    with pytest.raises(PrognosError, match=message):
        cox(cohort(), **settings)
