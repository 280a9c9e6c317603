"""Borrowing from other cohorts: what it gains, whom it never learns from, and what a frozen model keeps of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import prognos_core as prognos
from benchmarks.borrowing import shuffled
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from prognos_core.analyses.borrowing.lenders import borrow
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.cli import main
from prognos_core.data.errors import PrognosError
from prognos_core.methods.borrowing import SLOPE_SD, USUAL_SLOPE, allowing_unrelated
from prognos_core.methods.catalogue import build_model
from prognos_core.store.cohort_file import cohort_bytes, read_cohort
from tests.cohorts import make_cohort, with_competing
from tests.project.test_project import reopened

QUICK = {"folds": 3, "repeats": 1, "jobs": 1}


def study(name, patients, seed, **options):
    cohort = make_cohort(patients, 300, seed=seed, **options)
    ids = pd.Index([f"{name}-{sample}" for sample in cohort.samples], name="sample")
    return replace(
        cohort, name=name, expression=cohort.expression.set_axis(ids), clinical=cohort.clinical.set_axis(ids)
    )


OWN, NEW = study("Own", 50, 0), study("New", 400, 1)
LENDERS = [study("North", 200, 2), study("South", 150, 3)]


def fitted(name, lenders, cohort=OWN):
    model = build_model(name, clinical=cohort.covariates)
    borrow(cohort, lenders, {name: model})
    return model.fit(cohort.features(), cohort.target())


def c_index(model, cohort=NEW):
    return model.score(cohort.features(), cohort.outcome.y)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ridge", "lasso", "consensus"])
def test_like_cohorts_help_and_shuffled_ones_change_next_to_nothing(name):
    noise = [shuffled(each, np.random.default_rng(0)) for each in LENDERS]
    alone, helped, misled = (c_index(fitted(name, lenders)) for lenders in ([], LENDERS, noise))
    assert helped > alone + 0.015
    assert misled == pytest.approx(alone, abs=0.005)


@pytest.mark.slow
def test_the_consensus_takes_all_that_a_strong_loan_changes_in_ridge_and_under_half_of_its_own_departure():
    def departure(lenders):
        return np.subtract(*(fitted(name, lenders).predict_risk(NEW.features()) for name in ("consensus", "ridge")))

    alone, borrowing = departure([]), departure(LENDERS)
    kept = borrowing @ alone / (alone @ alone)
    assert 0.4 < kept < 0.5
    assert borrowing == pytest.approx(kept * alone, abs=1e-8)


def test_a_class_borrows_too():
    own, new, lender = (
        study(name, count, count, survival=False) for name, count in (("A", 40), ("B", 400), ("C", 300))
    )
    assert c_index(fitted("ridge", [lender], own), new) > c_index(fitted("ridge", [], own), new) + 0.015


def test_lenders_whose_genes_work_the_other_way_round_are_overruled():
    own, contrary = study("Own", 150, 5), [study("Contrary", 300, 6, gene_effect=-1)]
    assert c_index(fitted("ridge", contrary, own)) > c_index(fitted("ridge", [], own)) - 0.02


def test_the_mixture_of_priors_is_that_of_a_normal_model_solved_by_hand():
    observed, error = 0.4, 0.3
    precision = error**-2 + SLOPE_SD**-2
    mean = (observed / error**2 + USUAL_SLOPE / SLOPE_SD**2) / precision
    related, unrelated = norm.pdf(observed, USUAL_SLOPE, np.hypot(error, SLOPE_SD)), norm.pdf(observed, 0, error)
    beta, change = allowing_unrelated(np.array([mean]), np.array([[precision]]))
    assert np.exp(change) == pytest.approx((0.9 * related + 0.1 * unrelated) / related)
    assert beta == pytest.approx([mean * 0.9 / np.exp(change)])


def with_own_patients(times):
    """North, and 20 of the borrower's patients under other ids and on another scale."""
    north, copies = LENDERS[0], OWN.take(np.arange(20))
    ids = pd.Index([*north.samples, *(f"X{number}" for number in range(20))], name="sample")
    noise = np.random.default_rng(0).normal(0, 0.1, copies.expression.shape)
    outcome = replace(
        north.outcome, time=np.r_[north.outcome.time, times], event=np.r_[north.outcome.event, copies.outcome.event]
    )
    expression = 2 * pd.concat([north.expression, copies.expression + noise]).set_axis(ids) - 3
    clinical = pd.concat([north.clinical, copies.clinical]).set_axis(ids)
    return replace(north, expression=expression, clinical=clinical, outcome=outcome)


@pytest.mark.slow
def test_a_patient_who_is_also_in_a_lender_informs_no_fit():
    first, second = (
        prognos.validate(OWN, models=["ridge"], borrow=[with_own_patients(times)], **QUICK)
        for times in (OWN.outcome.time[:20], np.arange(1.0, 21))
    )
    assert first.tables["lenders"][["patients", "left_out"]].to_numpy().tolist() == [[200, 20]]
    pd.testing.assert_frame_equal(first.tables["predictions"], second.tables["predictions"])


def test_the_loan_owes_nothing_to_the_borrowers_values_or_to_the_order_of_rows():
    other = fitted("ridge", [LENDERS[0].take(np.arange(200)[::-1])], study("Other", 60, 9)).loan
    assert fitted("ridge", LENDERS[:1]).loan.weights == pytest.approx(other.weights)


def test_a_patient_in_two_lenders_counts_once():
    overlapping = [LENDERS[0].take(np.arange(150)), LENDERS[0].take(np.arange(100, 200))]
    table = borrow(OWN, overlapping, {"ridge": build_model("ridge")}).numbers["lenders"]
    assert list(table["patients"]) == [150, 50]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"borrow": [OWN]}, "0 events to lend.*50 are in this cohort"),
        ({"borrow": [replace(NEW, expression=NEW.expression.iloc[:, :40])]}, "shares 40 genes"),
        ({"borrow": [replace(NEW, outcome=None)]}, "has no survival times"),
        ({"borrow": ["nowhere"]}, "neither an example nor a folder"),
        ({"borrow": NEW.expression}, "cohorts with their outcomes"),
        ({"borrow": LENDERS, "models": ["trees"]}, "no effect"),
        ({"borrow": LENDERS, "models": ["lasso"], "set": ["lasso.distil=False"]}, "no effect"),
    ],
)
def test_what_cannot_be_borrowed_is_refused(settings, message):
    with pytest.raises(PrognosError, match=message):
        prognos.validate(OWN, **{"models": ["ridge"]} | settings)


def test_a_lender_of_the_opposite_class_is_refused():
    own, lender = (study(name, 60, seed, survival=False) for seed, name in enumerate(["Own", "North"]))
    with pytest.raises(PrognosError, match="same `positive`"):
        fitted("ridge", [replace(lender, outcome=replace(lender.outcome, positive="good"))], own)


@pytest.fixture(scope="module")
def frozen():
    return prognos.fit(OWN, model="ridge", borrow=LENDERS, **QUICK)


@pytest.mark.slow
def test_the_frozen_model_names_its_lenders_and_its_equation_gives_one_patients_score(frozen):
    card = frozen.tables["card"].set_index("item")["value"]
    assert "North (200 patients" in card["Also learned from"]
    assert "South (150 patients" in card["Also learned from"]
    patient, genes = NEW.take(np.arange(1)), frozen.tables["equation"].query("kind == 'gene'").set_index("term")
    other = replace(patient, expression=NEW.expression.iloc[[1]].set_axis(patient.samples))
    risks = [frozen.model.predict(each)["risk"].item() for each in (patient, other)]
    change = (patient.expression - other.expression).iloc[0] * genes["coefficient"] / genes["scale"]
    assert risks[0] - risks[1] == pytest.approx(change.sum())
    assert risks[0] == pytest.approx(fitted("ridge", LENDERS).predict_risk(patient.features()).item())


@pytest.mark.slow
def test_borrowed_patients_never_validate_the_model(frozen):
    south = LENDERS[1].take(np.arange(30))
    mixed = study("New", 110, 1)
    expression = mixed.expression.copy()
    expression.iloc[:30] = south.expression.to_numpy()
    result = prognos.external(replace(mixed, expression=expression), model=frozen.model)
    assert set(result.tables["predictions"]["sample"]) == set(mixed.samples[30:])
    assert "trained on this sample" in frozen.model.predict(south.take(np.arange(1)))["note"].item()


@pytest.mark.slow
def test_the_command_borrows_from_cohort_files(tmp_path):
    paths = [tmp_path / f"{each.name}.prognos-cohort" for each in (OWN, *LENDERS)]
    for path, cohort in zip(paths, (OWN, *LENDERS), strict=True):
        path.write_bytes(cohort_bytes(cohort))
    words = f"compare --models ridge --repeats 1 --jobs 1 --cohort {paths[0]} --borrow {paths[1]} --borrow {paths[2]}"
    assert main([*words.split(), "--out", str(tmp_path / "out")]) == 0
    expected = prognos.compare(OWN, models=["ridge"], borrow=LENDERS, repeats=1, jobs=1).tables["leaderboard"]
    board = pd.read_csv(tmp_path / "out" / "leaderboard.tsv", sep="\t")
    assert board["c_index"].to_numpy() == pytest.approx(expected["c_index"], abs=1e-5)


@pytest.mark.slow
def test_a_consensus_that_borrows_beside_a_competing_event_comes_back_from_a_project_for_one_patient():
    own, lender = with_competing(study("Own", 90, 0)), with_competing(LENDERS[0])
    analysis, tab = load_analysis("fit"), Tab(Workspace())
    settings = analysis.settings(borrow=[lender], folds=2, repeats=1)
    tab.add_cohort(own)
    tab.record((own.name, "fit"), settings, before := analysis(own, settings, jobs=1))
    (run,) = reopened(tab).runs.values()
    assert run.result.summary == before.summary
    assert list(run.result.tables["lenders"]["events"]) == [(lender.outcome.causes == 1).sum()]
    assert [read_cohort(each).digest for each in run.settings.borrow] == [lender.digest]
    patient = NEW.take(np.arange(1))
    borrowing, alone = (fitted("consensus", each, own).predict_all(patient.features()) for each in ([lender], []))
    assert run.result.model.predict(patient)["probability"].item() == pytest.approx(borrowing.probability.item())
    assert borrowing.risk != pytest.approx(alone.risk, abs=0.01)
