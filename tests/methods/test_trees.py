from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from benchmarks.trees_simulation import recovered, trial
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.encoding import Variable
from prognos_core.methods.trees.forest import tree_weights
from prognos_core.methods.trees.growth import Grower
from prognos_core.methods.trees.leaves import BernoulliLeaves, WeibullLeaves, event_probability, weibull_shape
from prognos_core.methods.trees.splits import Splits
from prognos_core.stats.metrics import c_index
from prognos_core.stats.survival.curves import kaplan_meier
from tests.cohorts import make_cohort

TIME, EVENT = np.arange(1.0, 9), np.array([1, 1, 1, 0, 1, 0, 0, 0], bool)
CHECKED = WeibullLeaves(1.0, (TIME**1.5).sum() / 4, 1.5)


def fitted(cohort, as_published=False, y=None, **parameters):
    parameters = {"n_metagenes": 20, **parameters}
    model = build_model("trees", as_published, clinical=cohort.covariates, **parameters)
    return model.fit(cohort.features(), cohort.target().y if y is None else y)


def grower(values, target, leaves, depth=1, min_leaf=1, least=0.0, prior=0.5):
    splits = Splits.learn(values, ())
    return Grower(target, leaves, splits, splits.right(values), depth, min_leaf, least, prior)


def test_the_worked_example():
    assert pytest.approx(21.0123835) == CHECKED.b
    assert CHECKED.log_marginal(4, (TIME**1.5).sum()) == pytest.approx(-17.0495836)
    forest = grower((TIME > 4.0)[:, None] * 1.0, Survival(TIME, EVENT), CHECKED).best(1)
    assert forest.log_bf == pytest.approx([1.4218113])
    risk = event_probability(
        CHECKED, np.ones((1, 1)), forest.events[None, 1:2], forest.exposure[None, 1:2], TIME[3:4] ** 1.5
    )
    assert 1 - np.ravel(risk) == pytest.approx([0.4660115, 0.7951517, 0.1581916])


def test_the_prior_is_centred_on_the_cohort_and_the_shape_is_the_most_likely():
    leaves = WeibullLeaves.learn(TIME, EVENT, 2.0)
    shape, _, scale = stats.weibull_min.fit(stats.CensoredData.right_censored(TIME, ~EVENT), floc=0)
    assert leaves.shape == pytest.approx(shape, rel=1e-4)
    assert leaves.a / leaves.b == pytest.approx((leaves.unit / scale) ** shape, rel=1e-3)
    assert weibull_shape(np.ones(8), EVENT) == 5


@given(st.floats(0.8, 3), st.floats(0.5, 3), st.integers(1, 8))
def test_marginal_likelihoods_agree_with_quadrature(a, shape, count):
    time, event = TIME[:count] / 4, EVENT[:count]

    def weibull(rate):
        hazards = rate * shape * time[event] ** (shape - 1)
        return hazards.prod() * np.exp(-rate * (time**shape).sum()) * rate ** (a - 1) * np.exp(-2 * rate) * 2**a

    shared = np.log(shape * time[event] ** (shape - 1)).sum()
    ours = WeibullLeaves(a, 2.0, shape).log_marginal(event.sum(), (time**shape).sum()) + shared
    assert ours == pytest.approx(np.log(integrate.quad(weibull, 0, np.inf)[0] / special.gamma(a)), abs=1e-5)
    bernoulli = integrate.quad(lambda p: np.where(event, p, 1 - p).prod() * stats.beta.pdf(p, a, 2), 0, 1)[0]
    assert BernoulliLeaves(a, 2.0).log_marginal(event.sum(), count) == pytest.approx(np.log(bernoulli), abs=1e-5)


def test_a_mixtures_interval_and_conditional_curve_agree_with_a_direct_solution():
    weights, events, exposure = np.array([[0.7, 0.3]]), np.array([[2.0, 30]]), np.array([[200.0, 150]])
    a, b = 1 + events[0], CHECKED.b + exposure[0]
    plain = event_probability(CHECKED, weights, events, exposure, np.array([2.0, 5]) ** 1.5)
    for limit, tail in ((plain.low, 0.025), (plain.high, 0.975)):
        rate = optimize.brentq(lambda r, tail=tail: weights[0] @ stats.gamma.cdf(r, a, scale=1 / b) - tail, 0, 10)
        assert limit[0] == pytest.approx(1 - np.exp(-rate * np.array([2, 5]) ** 1.5))
    later = event_probability(CHECKED, weights, events, exposure, np.array([1.0, 5]) ** 1.5, survived=2**1.5)
    assert 1 - later.value[0] == pytest.approx([1, (1 - plain.value[0, 1]) / (1 - plain.value[0, 0])])
    rng = np.random.default_rng(0)
    leaf = rng.choice(2, 400_000, p=weights[0])
    rates = rng.gamma(a[leaf], 1 / b[leaf])
    rates = rates[rng.exponential(1 / rates) > 2**1.5]
    drawn = 1 - np.exp(-np.quantile(rates, [0.025, 0.975]) * (5**1.5 - 2**1.5))
    assert [later.low[0, 1], later.high[0, 1]] == pytest.approx(drawn, abs=0.003)


def every_tree(forest, node=0):
    trees = [(forest.log_stop[node], [], [node])]
    for fork in np.flatnonzero(forest.parent == node):
        for left, right in product(*(every_tree(forest, child) for child in forest.children(fork))):
            trees.append(
                (forest.log_weight[fork] + left[0] + right[0], [fork, *left[1], *right[1]], left[2] + right[2])
            )
    return trees


@pytest.mark.parametrize("prior", [0.5, None])
def test_sums_over_shared_nodes_equal_sums_over_every_tree(prior):
    cohort = make_cohort(60)
    target, values = cohort.target(), cohort.expression.to_numpy()[:, 8:12]
    leaves = WeibullLeaves.learn(target.time, target.event, 1.0)
    growing = grower(values, target, leaves, depth=3, min_leaf=4, prior=prior)
    forest = growing.best(3)
    trees = every_tree(forest)
    weights = np.exp([tree[0] for tree in trees])
    assert forest.log_evidence()[0] == pytest.approx(np.log(weights.sum()))
    expected = np.zeros(len(forest))
    for (_, _, ends), weight in zip(trees, weights / weights.sum(), strict=True):
        expected[ends] += weight
    assert forest.leaf_weights() == pytest.approx(expected)
    first = growing.splits.column[forest.split] == 0
    assert forest.weight_with(first) == pytest.approx(
        weights @ [first[tree[1]].any() for tree in trees] / weights.sum()
    )
    inside, exposure = forest.inside(growing.right), leaves.exposure(target)
    marginal = np.array([leaves.log_marginal(target.event[rows].sum(), exposure[rows].sum()) for rows in inside.T])
    assert forest.log_bf == pytest.approx(
        marginal[forest.children(np.arange(len(first)))].sum(0) - marginal[forest.parent]
    )
    assert inside.sum(axis=0).min() >= 4
    best = forest.best_trees(growing.right, 20)
    assert best[0].log_weight == pytest.approx(np.log(weights.max()))
    assert tree_weights(best).sum() == pytest.approx(1)


def test_trees_with_one_partition_count_once():
    values = np.array(list(product([0.0, 1], repeat=2))).repeat(10, axis=0)
    target = Classes.binary(np.arange(40) % 10 < np.repeat([1, 4, 6, 9], 10))
    growing = grower(np.c_[values, values], target, BernoulliLeaves(1, 1), depth=2, prior=None)
    assert [len(tree.leaves) for tree in growing.best(4).best_trees(growing.right, 50)] == [4]


def test_questions_for_numbers_ordered_levels_and_categories():
    variables = [Variable("size"), Variable("grade", ("I", "II", "III"), True), Variable("site", ("a", "b", "c"))]
    values = np.array([[1, 0, 0, 5], [2, 1, 1, 6], [2, 2, 2, 5], [np.nan, 2, 2, 5]])
    splits = Splits.learn(values, variables)
    rules = [splits.rule(index, True, variables[column]) for index, column in enumerate(splits.column[:-1])]
    assert rules == ["> 1.5", "= II or III", "= III", "= b", "= c", "= b or c"]
    assert splits.prior == pytest.approx([1 / 6, 1 / 12, 1 / 12, 1 / 18, 1 / 18, 1 / 18, 1 / 2])
    assert splits.right(np.full((1, 4), np.nan))[:, 0].tolist() == [True, True, False, False, False, True, False]


@pytest.mark.slow
@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("factor", [30.4375, 1 / 12])
def test_the_unit_of_time_changes_no_prediction(as_published, factor):
    cohort = make_cohort()
    time, event, X = np.r_[0, cohort.outcome.time[1:]], cohort.outcome.event, cohort.features()
    one, other = (fitted(cohort, as_published, Survival(time * by, event).y) for by in (1, factor))
    assert other.predict_risk(X) == pytest.approx(one.predict_risk(X), abs=1e-7)
    times = np.array([5.0, 40])
    assert np.array(other.predict_event(X, times * factor)) == pytest.approx(
        np.array(one.predict_event(X, times)), abs=1e-7
    )


def test_curves_rise_within_their_intervals_and_condition_as_a_ratio():
    cohort = make_cohort()
    model, X, times = fitted(cohort), cohort.features(), np.array([0, 10.0, 30, 60])
    value, low, high = model.predict_event(X, times)
    assert (value[:, 0] == 0).all()
    assert (np.diff([value, low, high]) > 0).all()
    assert ((low <= value) & (value <= high)).all()
    later = model.predict_event_given(X, times[1:], 10).value
    assert 1 - later == pytest.approx((1 - value[:, 1:]) / (1 - value[:, [1]]))


@pytest.mark.slow
@pytest.mark.parametrize("survival", [True, False])
def test_out_of_bag_scores_are_honest(survival):
    def held_out(effect, seed):
        cohort = make_cohort(survival=survival, gene_effect=effect, clinical_effect=effect, seed=seed)
        return c_index(fitted(cohort).trace_["held_out"], cohort.target())

    assert np.mean([held_out(0, seed) for seed in range(12)]) == pytest.approx(0.5, abs=0.045)
    assert np.mean([held_out(1, seed) for seed in range(4)]) > 0.65


def test_trees_that_cannot_split_score_everyone_alike():
    model = fitted(make_cohort(), min_leaf=60)
    assert not model.trace_["held_out"].any()


def test_each_kind_of_model_reads_only_its_predictors():
    cohort = make_cohort()
    X = cohort.features()
    older, shifted = X.assign(age=X["age"] + 20), pd.concat([cohort.expression + 1, cohort.clinical], axis=1)
    for kind, ignored, used in (("genomic", older, shifted), ("clinical", shifted, older)):
        model = fitted(cohort, predictors=kind)
        assert (model.predict_risk(ignored) == model.predict_risk(X)).all()
        assert model.predict_risk(used).mean() > model.predict_risk(X).mean()


@pytest.mark.slow
def test_a_planted_interaction_is_recovered():
    assert recovered(300, seed=0)


@pytest.mark.slow
def test_on_noise_the_default_stays_near_kaplan_meier_and_the_published_recipe_does_not():
    default, published = (
        np.mean([trial("noise", 150, seed, as_published=plain)["from Kaplan-Meier"] for seed in range(3)])
        for plain in (False, True)
    )
    assert default < 0.05 < published


def test_on_noise_the_curves_level_off_with_kaplan_meier():
    cohort, rng = make_cohort(200, gene_effect=0, clinical_effect=0), np.random.default_rng(1)
    time, censoring = np.where(rng.random(200) < 0.4, rng.gamma(4, 4, 200), np.inf), rng.uniform(20, 120, 200)
    time, event, times = np.minimum(time, censoring), time < censoring, np.array([5.0, 15, 30, 100])
    predicted = fitted(cohort, y=Survival(time, event).y).predict_event(make_cohort(seed=1).features(), times)
    assert 1 - predicted.value.mean(axis=0) == pytest.approx(kaplan_meier(Survival(time, event)).at(times), abs=0.03)


@pytest.mark.slow
def test_intervals_cover_the_truth():
    assert np.mean([trial(truth, 150, 0)["coverage"] for truth in ("one step", "interaction", "linear")]) >= 0.9


def test_a_column_of_text_that_is_not_named_clinical_is_refused():
    cohort = make_cohort()
    with pytest.raises(PrognosError, match="grade"):
        build_model("trees").fit(cohort.features(), cohort.target())
