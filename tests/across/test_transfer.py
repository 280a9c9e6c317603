from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from prognos_core.analyses.across.external_telling import external
from prognos_core.analyses.across.transfer.every_method import on_own_clock
from prognos_core.analyses.across.transfer.every_method_telling import cross_cohort
from prognos_core.analyses.across.transfer.pooled_rows import with_pooled
from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.data.sources.source import Upload
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import build_model
from prognos_core.project import CODEC
from prognos_core.stats.intervals import Z95
from prognos_core.stats.metrics import c_index
from prognos_core.stats.pooling import pool
from prognos_core.stats.regression.solver import regress
from tests.across.several import with_ids
from tests.analyses.test_external_measures import site
from tests.cohorts import make_cohort, with_competing
from tests.frozen.write_fixtures import QUICK

pytestmark = pytest.mark.slow

HOME, A, B, C = (site(name, seed, 90) for seed, name in enumerate(("Home", "A", "B", "C"), 1))
NOISE = "\n".join(HOME.genes[40:60])


@pytest.fixture(scope="module")
def model():
    return fit(HOME, model="ridge", **QUICK).model


@pytest.fixture(scope="module")
def result(model):
    in_years = replace(B, outcome=replace(B.outcome, time=B.outcome.time / 12, unit="years", chosen_horizon=1))
    relapse = replace(C, outcome=replace(C.outcome, name="relapse"))
    rivals = Upload("noise.txt", NOISE.encode()), Upload("signal.txt", "\n".join(HOME.genes[:10]).encode())
    return external([HOME, A, in_years, relapse], model=model, own_scores=rivals)


def rows(result, metric, table="measures"):
    return result.tables[table].query("metric == @metric").set_index("cohort")


def test_each_cohort_has_the_numbers_of_its_own_validation(result, model):
    alone = external(B, model=model).tables["measures"].set_index("metric")[["estimate", "low", "high"]]
    among = result.tables["measures"].query("cohort == 'B'").set_index("metric")[list(alone)]
    pd.testing.assert_frame_equal(among, alone)
    assert "Home is left out. 90 of these 90 patients" in result.summary


def test_c_is_pooled_on_the_logit_scale_and_ratios_on_the_log_scale(result):
    for metric, there, back in (("c_index", logit, expit), ("adjusted_ratio", np.log, np.exp)):
        table = rows(result, metric)[["estimate", "low", "high"]]
        each = there(table.loc[["A", "B", "C"]])
        pooled = pool(each["estimate"], (each["high"] - each["low"]) / 2 / Z95)
        np.testing.assert_allclose(table.loc["pooled"], back([pooled.estimate, pooled.low, pooled.high]))
    assert list(rows(result, "observed_expected").index) == ["A", "B", "pooled"]
    assert "its risks are not judged in: C" in result.summary
    assert rows(result, "auc")["estimate"]["pooled"] in result.tables["auc_over_time"]["estimate"].to_numpy()
    for name in result.figures:
        assert result.figures[name].data


def test_the_score_adds_to_a_rival_of_noise_and_not_to_the_true_one(result):
    beside = rows(result, "mine_beside", "rivals").set_index("rival", append=True)
    assert beside.loc[("pooled", "noise"), "estimate"] > 2
    assert beside.loc[("pooled", "signal"), "low"] < 1
    risk = result.tables["predictions"].query("cohort == 'A'")["risk"]
    z = (A.expression - A.expression.mean()) / A.expression.std()
    clinical = pd.get_dummies(A.clinical, drop_first=True, dtype=float)
    x = np.column_stack([risk / risk.std(), z[HOME.genes[40:60]].mean(axis=1), clinical])
    assert beside.loc[("A", "noise"), "estimate"] == pytest.approx(np.exp(regress(x, A.outcome).coefficients[0]))


def test_the_card_has_every_cohort_and_the_sheet_the_pooled_line(result):
    card = result.model.card
    assert [each.cohort for each in card.validations] == ["A", "B", "C", "Pooled over A; B; C"]
    sheet = predict(site("Next", 9).take(np.arange(1)), model=result.model).tables["sheet"].set_index("item")
    assert sheet.loc["In other cohorts", "value"].startswith("Pooled over A; B; C (270 patients")
    assert CODEC.decode(CODEC.encode(result.numbers))["each"].keys() == {1, 2, 3}


def test_cohorts_that_name_opposite_classes_as_positive_have_one_endpoint():
    first, second = (make_cohort(70, survival=False, seed=seed) for seed in (11, 12))
    model = fit(make_cohort(70, survival=False, seed=13), model="ridge", **QUICK).model
    second = with_ids(second, [f"other{at}" for at in range(70)])
    other = next(level for level in second.outcome.levels if level != second.outcome.positive)
    flipped = replace(second, outcome=replace(second.outcome, positive=other))
    same, opposite = (external({"A": first, "B": each}, model=model) for each in (second, flipped))
    assert "different endpoints" not in opposite.summary
    assert opposite.summary == same.summary
    assert opposite.tables["cohorts"]["endpoint"].nunique() == 1


def test_a_variable_that_a_cohort_lacks_is_averaged_only_on_request(model):
    renamed = replace(B, clinical=B.clinical.rename(columns={"age": "years"}), covariates=("years",))
    recoded = replace(B, clinical=B.clinical.assign(site=B.clinical["site"].cat.rename_categories(list("xyz"))))
    for cohort, name in ((renamed, "age"), (recoded, "site")):
        with pytest.raises(PrognosError, match=f"'B' lacks {name}.*`map`"):
            external([A, cohort], model=model)
    result = external([A, recoded], model=model, average_absent=True, adjust="age")
    assert "B: All patients were given the training average of site." in result.verdict.cautions
    assert (rows(result, "c_index")["low"] > 0.5).tolist() == [True, True, False]
    assert "better than chance in each of 2 cohorts" in result.verdict.answer


def test_what_cannot_be_allowed_for_is_refused(model):
    for analysis, settings in ((external, {"model": model}), (cross_cohort, {})):
        with pytest.raises(PrognosError, match="competing event"):
            analysis([A, with_competing(B)], **settings)
    unlike = replace(B, clinical=B.clinical.assign(site=B.clinical["site"].cat.rename_categories(list("xyz"))))
    with pytest.raises(PrognosError, match="`map`"):
        cross_cohort([A, unlike], models="ridge")


def test_a_cohorts_clock_keeps_its_order_and_has_no_unit():
    outcome = Survival(np.array([1.0, 2, 2, 4, 5]), np.array([False, True, False, True, False]))
    np.testing.assert_allclose(on_own_clock(outcome), np.array([0, 1 / 4, 1 / 4, 3 / 4, 3 / 4]) + 0.1)
    np.testing.assert_array_equal(on_own_clock(replace(outcome, time=outcome.time * 12)), on_own_clock(outcome))


def standardised(cohort, like):
    z = (cohort.expression - cohort.expression.mean()) / cohort.expression.std()
    return replace(cohort, expression=z * like.expression.std()).features()


def test_train_on_one_and_test_on_another_by_hand():
    moved = replace(C, expression=(C.expression * 3 - 20).copy())
    result = cross_cohort([A, B, moved], models=["ridge"])
    pairs = result.tables["pairs"].set_index(["model", "trained_on", "cohort"])["estimate"]
    assert len(pairs) == 2 * 6
    ridge = build_model("ridge", clinical=A.covariates).fit(standardised(A, A), A.target())
    assert pairs["ridge", "A", "C"] == pytest.approx(c_index(ridge.predict_risk(standardised(C, A)), C.outcome))
    metrics = result.tables["metrics"]
    assert list(metrics)[:6] == ["model", "cohort", "metric", "estimate", "low", "high"]
    assert list(metrics.query("model == 'ridge'")["cohort"]) == ["A", "B", "C", "pooled"]
    board = result.tables["leaderboard"].set_index("model")
    assert list(board.index) == ["ridge", "clinical"]
    assert board.loc["ridge", "gain_estimate"] > 0.05


def test_no_test_patient_informs_a_fit(monkeypatch):
    """Whatever becomes of C, the models that it tests are trained on the very same tables."""
    seen, fit = [], RiskModel.fit

    def watched(model, X, y):
        seen.append((X.to_numpy().tobytes(), y.content()))
        return fit(model, X, y)

    monkeypatch.setattr(RiskModel, "fit", watched)
    other = site("C", 8, 90)
    for third in (C, replace(other, expression=(other.expression * np.linspace(1, 9, 150)).copy())):
        cross_cohort([A, B, third], models="random", genes_only=True, jobs=1)
    first, second = seen[:6], seen[6:]
    # A, B, C, then A and B, A and C, B and C.
    assert [one == two for one, two in zip(first, second, strict=True)] == [True, True, False, True, False, False]


def test_a_patient_in_two_cohorts_never_tests_a_model_of_the_other():
    ids = [*B.samples, *(f"again {number}" for number in range(30))]
    outcome = {part: np.r_[getattr(B.outcome, part), getattr(A.outcome, part)[:30]] for part in ("time", "event")}
    tables = {
        name: pd.concat([getattr(B, name), getattr(A, name)[:30]]).set_axis(ids) for name in ("expression", "clinical")
    }
    mixed = replace(B, **tables, outcome=replace(B.outcome, **outcome))
    plain, result = (cross_cohort([A, second], models="ridge") for second in (B, mixed))
    pd.testing.assert_frame_equal(result.tables["metrics"], plain.tables["metrics"])


def test_classes_are_judged_by_the_auc():
    cohorts = [site(name, seed, 60, survival=False) for seed, name in enumerate("ABC")]
    metrics = cross_cohort(cohorts, models="ridge", genes_only=True).tables["metrics"]
    assert set(metrics["metric"]) == {"auc"}
    assert metrics["estimate"].iloc[-1] > 0.65


def test_a_pooled_gain_stays_within_what_a_difference_in_c_can_be():
    rows = pd.DataFrame({"cohort": ["a", "b"], "metric": "gain", "estimate": [-0.1, 0.2]})
    rows = rows.assign(low=rows["estimate"] - 0.05, high=rows["estimate"] + 0.05)
    pooled = with_pooled(rows, [], hartung_knapp=True).iloc[-1]
    assert pooled[["estimate", "low", "high"]].tolist() == pytest.approx([0.05, -1, 1])
