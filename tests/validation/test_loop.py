from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.methods.boosting import model as boost_model
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.linear import ClinicalModel
from prognos_core.runtime import workers
from prognos_core.runtime.progress import Watcher, watching
from prognos_core.stats.intervals import mean_over_splits
from prognos_core.stats.metrics import c_index
from prognos_core.validation import loop
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.loop import validate
from prognos_core.validation.permutation import permutation_test
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort

COHORT = make_cohort()


def run(names=("clinical", "ridge"), cohort=COHORT, plan=None, **options):
    models = {name: build_model(name, clinical=cohort.covariates) for name in names}
    return validate(models, cohort.features(), cohort.target(), plan or Plan(), **options)


def test_the_loop_equals_fitting_by_hand():
    X, target = COHORT.features(), COHORT.target()
    values = []
    for split in Plan().draw(target):
        model = ClinicalModel(clinical=COHORT.covariates).fit(X.iloc[split.train], target[split.train].y)
        values.append(c_index(model.predict_risk(X.iloc[split.test]), target[split.test]))
    scores = Scores(run())
    assert scores.metric().loc["clinical", "estimate"] == pytest.approx(np.mean(values))
    brier = scores.spread("brier")["clinical"]
    margin = 2.2621572 * np.sqrt((1 / 10 + 2 * 16 / 80) * brier.var())
    assert scores.metric("brier").loc["clinical"].tolist() == pytest.approx(
        brier.mean() + np.array([0, -margin, margin])
    )


@pytest.mark.slow
def test_row_order_and_workers_change_no_number(monkeypatch):
    expected = run(("ridge", "boost")).predictions()
    monkeypatch.setattr(loop, "HEAVY_CELLS", 0)
    with workers.computing(jobs=2):
        shuffled = run(("ridge", "boost"), COHORT.take(np.random.default_rng(1).permutation(80))).predictions()
    pd.testing.assert_frame_equal(shuffled, expected, check_exact=True)


class NeedsFirstPatient(ClinicalModel):
    def fit(self, X, y):
        if "P0000" not in X.index:
            raise PrognosError("Lacks the first patient.")
        return super().fit(X, y)


def test_a_failed_split_is_reported_and_left_out_of_that_model_only():
    models = {
        "fragile": NeedsFirstPatient(clinical=COHORT.covariates),
        "clinical": ClinicalModel(clinical=COHORT.covariates),
    }
    held_out = validate(models, COHORT.features(), COHORT.target(), Plan())
    assert [(model, reason) for model, _, reason in held_out.failures] == [("fragile", "Lacks the first patient.")] * 2
    scores = Scores(held_out)
    assert scores.spread().isna().sum().tolist() == [2, 0]
    assert scores.difference("clinical").loc["fragile"].tolist() == pytest.approx([0, -3 / 80, 3 / 80], abs=1e-3)


def test_leave_one_out_is_pooled_only_as_published():
    cohort = make_cohort(30, survival=False)
    sound, pooled = (run(["clinical"], cohort, Plan("leave-one-out", pooled=flag)) for flag in (False, True))
    assert (len(sound.judged), len(pooled.judged)) == (10, 1)
    pd.testing.assert_frame_equal(sound.per_patient("clinical"), pooled.per_patient("clinical"))
    estimate, low, high = Scores(pooled).metric().loc["clinical"]
    assert low < estimate == pytest.approx(c_index(pooled.per_patient("clinical")["risk"].to_numpy(), cohort.target()))
    assert estimate < high


def test_the_table_of_predictions_gives_the_same_metrics():
    held_out = run()
    again = HeldOut.from_table(held_out.predictions(), COHORT.samples, COHORT.target())
    pd.testing.assert_frame_equal(Scores(again).table, Scores(held_out).table)


def test_the_mean_roc_curve_has_the_mean_area():
    scores = Scores(run())
    curve = scores.roc().query("model == 'ridge'")
    area = np.trapezoid(curve["estimate"], curve["false_positive_rate"])
    assert area == pytest.approx(scores.metric("auc")["estimate"]["ridge"], abs=0.01)


@pytest.mark.slow
def test_intervals_cover_chance_on_noise():
    covered = []
    for seed in range(120):
        cohort = make_cohort(60, 10, seed % 2 == 0, gene_effect=0, clinical_effect=0, seed=seed)
        _, low, high = Scores(run(["clinical"], cohort)).metric().loc["clinical"]
        covered.append(low <= 0.5 <= high)
    assert np.mean(covered) >= 0.9


def test_an_interval_needs_two_splits():
    estimate = mean_over_splits(np.array([[0.6, np.nan], [np.nan, np.nan]]), 0.2)
    assert estimate.value[0] == 0.6
    assert np.isnan([estimate.value[1], *estimate.low, *estimate.high]).all()


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "significant"), [(1.5, True), (0, False)])
def test_the_permutation_test(effect, significant):
    cohort, plan = make_cohort(clinical_effect=effect, gene_effect=0), Plan(repeats=1)
    models = {"clinical": ClinicalModel(clinical=cohort.covariates)}
    held_out = validate(models, cohort.features(), cohort.target(), plan)
    tests, null = permutation_test(held_out, models, cohort.features(), cohort.target(), plan, 24)
    assert tests["statistic"].tolist() == ["c_index", "log_rank"]
    assert (tests["p"] < 0.05).tolist() == [significant] * 2
    assert null.query("statistic == 'c_index'")["value"].mean() == pytest.approx(0.5, abs=0.04)


def test_quick_models_are_offered_while_the_others_run():
    seen = []
    with watching(Watcher()) as watcher:
        seconds = {"clinical": 0.01, "ridge": 0.09}
        run(seconds=seconds, on_model=lambda so_far: seen.append((so_far.models, watcher.done / watcher.total)))
    assert seen == [(["clinical"], 2 / 12), (["clinical", "ridge"], 1)]


@pytest.mark.parametrize("known_by", ["profile", "id"])
def test_one_patient_is_never_on_both_sides(known_by):
    twice = make_cohort(40, 300, survival=False, gene_effect=0, clinical_effect=0).take(np.arange(80) // 2)
    noise = np.random.default_rng(0).normal(0, 0.2 if known_by == "profile" else 9, twice.expression.shape)
    features = (twice.expression + noise).set_axis([f"{name}/{row % 2}" for row, name in enumerate(twice.samples)])
    target = replace(twice.outcome, patients=twice.samples.to_numpy() if known_by == "id" else None)

    class Recorder(ClinicalModel):
        def fit(self, X, y):
            self.seen_ = {name[:-2] for name in X.index}
            return super().fit(X, y)

    def overlap(model, test):
        return model.seen_ & {name[:-2] for name in test.index}

    held_out = validate({"model": Recorder()}, features, target, Plan(), inspect=overlap)
    assert list(held_out.details["model"].values()) == [set()] * 10
    assert "40 repeat samples" in held_out.notes[""]


@pytest.mark.slow
def test_models_share_their_common_steps_and_no_number_changes(monkeypatch):
    names, plan, calls = ("boost", "sum", "prevalidated", "ridge", "consensus"), Plan(folds=2, repeats=1), []
    alone = pd.concat([run([name], plan=plan).predictions() for name in names], ignore_index=True)
    boost = boost_model.boost
    monkeypatch.setattr(boost_model, "boost", lambda *arguments: calls.append(1) or boost(*arguments))
    pd.testing.assert_frame_equal(run(names, plan=plan).predictions(), alone, check_exact=True)
    assert len(calls) == 2
