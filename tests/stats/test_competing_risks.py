"""Delayed entry and a competing event, against R's survival, cmprsk and riskRegression, and in simulation."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival
from prognos_core.methods.competing import hazards_of_terms
from prognos_core.stats import metrics
from prognos_core.stats.intervals import Z95
from prognos_core.stats.survival import curves
from prognos_core.stats.survival.cox_screen import cox_screen
from prognos_core.stats.survival.cut_points import candidate_cuts, search_cuts
from tests.reference.survival_cases import agree

STORED = json.loads((Path(__file__).parents[1] / "reference" / "competing_risks.json").read_text())


@pytest.fixture(params=["untied", "tied"])
def case(request):
    """R's numbers, the data, and the outcome with both entry and causes."""
    r = STORED[request.param]
    data = pd.DataFrame(r["data"], dtype=float)
    time, causes, entry = data[["time", "cause", "entry"]].to_numpy().T
    return r, data, Survival(time, causes == 1, chosen_horizon=r["horizon"], entry=entry, causes=causes.astype(int))


def test_kaplan_meier_and_log_rank_with_delayed_entry(case):
    r, data, outcome = case
    curve = curves.event_curve(outcome := replace(outcome, causes=None))
    for name, values in r["late"].items():
        agree(getattr(curve, name), values)
    assert curve.patients == len(data)
    times = np.linspace(0.5, 60, 18)[:, None]
    agree(curve.still_at_risk(times[:, 0]), ((outcome.entry < times) & (times <= outcome.time)).sum(axis=1))
    agree(curves.log_rank(outcome, data["grade"]).statistic, r["late_test"])


def test_aalen_johansen_with_its_interval_and_time_lost(case):
    r, _, outcome = case
    curve, theirs = curves.event_curve(replace(outcome, entry=None)), r["incidence"]
    table = curves.incidence_table({"all": curve}, curve.time)
    agree(
        table[["at_risk", "incidence", "competing_incidence"]].T, [theirs[n] for n in ("at_risk", "event", "competing")]
    )
    agree(curve.counts.error(), theirs["error"])
    begun = table["incidence"].to_numpy() > 0
    agree(table.loc[begun, ["low", "high"]], np.array([theirs["low"], theirs["high"]], float).T[begun])
    mean, error = curves.restricted_mean(curve, r["horizon"])
    agree([r["horizon"] - mean, error], theirs["lost"])


def test_aalen_johansen_with_delayed_entry(case):
    r, _, outcome = case
    curve, theirs = curves.event_curve(outcome), r["late_incidence"]
    agree([1 - curve.at(theirs["time"]), curve.competing_at(theirs["time"])], [theirs["event"], theirs["competing"]])


def test_grays_test(case):
    r, data, outcome = case
    test = curves.log_rank(replace(outcome, entry=None), data["grade"])
    agree([test.statistic, test.p, test.df], r["gray"])


def test_auc_and_brier(case):
    r, data, outcome = case
    risk, truth = data["risk"].to_numpy(), metrics.Truth.of(replace(outcome, entry=None))
    agree([metrics.auc(risk, truth), metrics.brier(risk, truth)], [r["auc"], r["brier"]])
    agree(truth.rate, 1 - curves.event_curve(truth.target).at(r["horizon"]))


def test_c_counts_earlier_competing_events_as_in_fine_and_grays_risk_sets(case):
    r, data, outcome = case
    risk, time, causes = data["risk"].to_numpy(), outcome.time, outcome.causes
    followed = curves.kaplan_meier(Survival(time, causes == 0)).at(time - 1e-9)
    first, later = (causes == 1)[:, None], (time > time[:, None]) | ((time == time[:, None]) & (causes != 1))
    weights = first * np.where(later, 1, (causes == 2) * followed[:, None] / followed)
    found = metrics.c_index(risk, replace(outcome, entry=None))
    agree(found, np.average(np.heaviside(risk[:, None] - risk, 0.5), weights=weights))
    # Where censoring ties with an event, survival's weights differ from cmprsk's, which these follow.
    if r is STORED["untied"]:
        agree(found, r["c_index"])


def test_the_screen_is_cause_specific_and_honours_entry(case):
    r, data, outcome = case
    fits = cox_screen(data[["gappy"]].to_numpy(), outcome, data[["age"]].to_numpy())
    agree([fits.coefficient[0], fits.error[0]], r["screen"], 1e-6)


def simulated(rng, effect, late, competing):
    """Patients with a high marker enter later, which looks like protection if entry is ignored."""
    marker = rng.normal(size=400)
    ends = np.array([rng.uniform(1, 4, 400), rng.exponential(2 / np.exp(effect * marker)), rng.exponential(3, 400)])
    ends = ends if competing else ends[:2]
    time, causes, entry = ends.min(axis=0), ends.argmin(axis=0), (rng.uniform(-0.7, 1, 400) + marker / 3).clip(0)
    outcome = Survival(time, causes == 1, entry=entry if late else None, causes=causes if competing else None)
    return (marker[entry < time], outcome[entry < time]) if late else (marker, outcome)


def by_median(marker, outcome):
    return curves.log_rank(outcome, marker > 0).p


def by_best_cut(marker, outcome):
    search = search_cuts(marker, outcome, candidate_cuts(marker), 99)
    return search.p(search.best)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "late", "competing"),
    [(by_median, True, False), (by_median, True, True), (by_best_cut, True, False), (by_best_cut, False, True)],
)
def test_size_and_power(test, late, competing):
    rng = np.random.default_rng(0)
    size, power = (
        np.mean([test(*simulated(rng, effect, late, competing)) <= 0.05 for _ in range(runs)])
        for effect, runs in ((0, 400), (0.5, 30))
    )
    assert size < 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 400)
    assert power > 0.8


def test_no_cut_is_searched_for_with_both():
    with pytest.raises(PrognosError, match="Split at the median"):
        by_best_cut(*simulated(np.random.default_rng(0), 0, True, True))


def test_absolute_risks_and_their_errors_are_those_of_risk_regression():
    r = STORED["absolute"]
    data = pd.DataFrame(r["data"])
    x, causes = data[["x", "age"]].to_numpy(), data["cause"].to_numpy()
    hazards = hazards_of_terms(x, Survival(data["time"].to_numpy(), causes == 1, causes=causes), penalty=0)
    risk, _, high = hazards.probability(np.column_stack([np.zeros(8), x[:8]]), np.array(r["times"]))
    assert risk == pytest.approx(np.array(r["risk"]), abs=0.002)
    # R takes its errors from each patient's influence, and these are the model's own.
    error = np.log(np.log1p(-high) / np.log1p(-risk)) / Z95 * -np.log1p(-risk) * (1 - risk)
    assert error == pytest.approx(np.array(r["error"]), rel=0.04)
