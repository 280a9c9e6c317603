import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prognos_core.data.errors import PrognosError
from prognos_core.data.network import Network
from prognos_core.data.outcome import Survival
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.methods.netrank.contest import Contest, Entry, entries_held_out
from prognos_core.methods.netrank.marker_panel import MarkerPanel, median_cut
from prognos_core.methods.netrank.model import DAMPINGS, NetRank
from prognos_core.methods.svm import RadialSVM, Trial, trial_margins
from prognos_core.stats.metrics import c_index
from prognos_core.stats.networks.propagation import rewired
from prognos_core.validation.loop import validate
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort
from tests.reference.netrank_cases import LABEL, R, made

COHORT = make_cohort(60, 80)
NETWORK = Network.from_pairs("small", *np.random.default_rng(0).choice(COHORT.genes[:70], (2, 200)))


def fitted(cohort=COHORT, y=None, **parameters):
    model = NetRank(**{"network": NETWORK, "calibrate": False, "horizon": cohort.target().horizon} | parameters)
    return model.fit(cohort.expression, cohort.target().y if y is None else y)


@pytest.mark.parametrize("case", ["plain", "weighted"])
def test_svm_equals_e1071(case):
    x, weighted = made(40, 7), case == "weighted"
    assert RadialSVM.fit(x[:30], LABEL, weighted).margin(x[30:]) == pytest.approx(R["margins"][case], abs=2e-3)
    assert trial_margins([Trial(x[:30], LABEL, x[30:])], weighted)[0] == pytest.approx(R["margins"][case], abs=2e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_batched_machines_equal_libsvm_on_ragged_and_tied_data(weighted):
    rng, trials = np.random.default_rng(0), []
    for size, width in zip(rng.integers(2, 70, 70), rng.integers(1, 9, 70), strict=True):
        x = rng.normal(size=(size + 5, width))
        x = (x > 0) * 1.0 if size % 3 == 0 else x
        trials.append(Trial(x[:size], np.r_[True, False, x[2:size, 0] > rng.normal(size=size - 2)], x[size:]))
    for (x, label, test), margins in zip(trials, trial_margins(trials, weighted), strict=True):
        assert margins == pytest.approx(RadialSVM.fit(x, label, weighted).margin(test), abs=1.01e-4)


def test_rivals_equal_their_textbook_forms():
    x, target = COHORT.expression.sort_index(axis=1).to_numpy(), COHORT.target()
    poor, good = x[target.poor], x[target.labelled & ~target.poor]
    expected = {
        "fold_change": poor.mean(axis=0) - good.mean(axis=0),
        "t": stats.ttest_ind(poor, good).statistic,
        "pearson": [stats.pearsonr(gene, target.time).statistic for gene in x.T],
        "spearman": [stats.spearmanr(gene, target.time).statistic for gene in x.T],
    }
    for ranker, values in expected.items():
        assert fitted(ranker=ranker).trace_["scores"] == pytest.approx(np.abs(values))


def test_the_start_is_the_cox_score_only_under_censoring():
    complete = Survival(COHORT.outcome.time, np.ones(60, bool)).y
    for y, ranker in ((None, "cox"), (complete, "pearson")):
        assert fitted(y=y, damping=0).trace_["scores"] == pytest.approx(fitted(y=y, ranker=ranker).trace_["scores"])


def test_tuning_equals_a_naive_loop():
    model, target = fitted(damping=None), COHORT.target()
    margins = np.zeros((len(DAMPINGS), 60))
    for split in model.inner_splits(target):
        for at, damping in enumerate(DAMPINGS):
            inner = fitted(COHORT.take(split.train), damping=damping, horizon=target.horizon)
            margins[at, split.test] = inner.predict_risk(COHORT.expression.iloc[split.test])
    np.testing.assert_allclose(model.trace_["inner_margins"], margins, atol=5e-3)
    assert c_index(margins, target)[DAMPINGS.index(model.damping_)] > c_index(margins, target).max() - 0.005


@pytest.mark.parametrize("settings", [{"network": NETWORK}, {"coexpression": True, "damping": None}])
def test_contest_entries_equal_models_of_their_own_in_the_loop(settings):
    rivals = tuple(name for name in RANKER_TITLES if name not in ("netrank", "fixed"))
    entries = {Entry(rival): {"ranker": rival} for rival in rivals}
    entries |= {
        Entry("sam", "genes", 3): {"ranker": "sam", "n_genes": 3},
        Entry("netrank", "damping", 0.8): {"damping": 0.8},
    }
    hook = Contest(rivals, rewired(NETWORK, 0) if "network" in settings else None, sweep=True)
    study = COHORT.expression, COHORT.target(), Plan(folds=2, repeats=1)
    together = validate({"netrank": NetRank(calibrate=False, **settings)}, *study, inspect=hook)
    alone = validate({str(e): NetRank(calibrate=False, **settings | own) for e, own in entries.items()}, *study)
    for ours, theirs in zip(entries_held_out(together, list(entries)).parts, alone.parts, strict=True):
        np.testing.assert_allclose(ours.risk, theirs.risk, atol=5e-3)
    first, second = (each.signatures["random"] for each in together.details["netrank"].values())
    assert first != second


def test_a_filtered_hub_passes_scores_on_but_is_never_chosen():
    cohort = make_cohort(60, 30)
    cohort.expression.iloc[:, 29] = 8 + cohort.expression.iloc[:, 0] / 100
    star = Network.from_pairs("star", [cohort.genes[29]] * 5, cohort.genes[[0, 1, 2, 3, 20]])
    model = fitted(cohort, network=star, damping=0.9, n_genes=5, paper_filter=True)
    assert set(model.genes_used()) == set(cohort.genes[[0, 1, 2, 3, 20]])


def test_a_network_of_other_genes_is_refused():
    with pytest.raises(PrognosError, match=r"Only 0 of the 80 measured genes .* probe map"):
        fitted(network=Network.from_pairs("other", ["X"], ["Y"]))


@pytest.mark.parametrize(
    ("values", "cut"), [([1, 2, 3, 4], 2.5), ([0, 0, 0, 3], 0), ([0, 1, 3, 3, 3], 1), ([2, np.nan], 2)]
)
def test_the_median_cut_leaves_someone_on_each_side_if_it_can(values, cut):
    assert median_cut(np.array(values, float)) == cut


@pytest.mark.slow
@pytest.mark.parametrize("tune_by", ["concordance", "accuracy"])
def test_elimination_keeps_the_real_marker_and_sees_only_high_or_low(tune_by):
    sizes = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(100, 5)), columns=list("abcde"))
        model = MarkerPanel(clinical=tuple(table), markers=tuple(table), tune_by=tune_by, calibrate=False)
        assert model.fit(table, table["c"] > table["c"].median()).kept_ == ("c",)
        assert "c" in model.fit(table, table["c"] + rng.normal(size=100) / 2 > 0).kept_
        sizes.append(len(model.kept_))
    # In any one noisy cohort, chance can favour all five.
    assert np.mean(sizes) < 4
    assert model.cuts_ == pytest.approx(table.median())
    assert model.predict_risk(2 * table - table.median()) == pytest.approx(model.predict_risk(table))
