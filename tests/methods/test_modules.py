"""Modules of co-expressed genes, the model on them, and the evidence that the consensus weighs."""

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.special import expit
from scipy.stats import norm

from benchmarks.true_risk import CLINICAL, simulate
from prognos_core.data.outcome import Outcome
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.linear import CLINICAL_PENALTY
from prognos_core.methods.modules import log_odds_of_an_effect, single_effects
from prognos_core.stats.modules import module_loadings


def test_a_module_holds_genes_of_one_factor_each_with_its_sign():
    rng = np.random.default_rng(0)
    factors, signs = rng.normal(size=(200, 4)), rng.choice([-1, 1], 120)
    genes = factors.repeat(30, axis=1) * signs + rng.normal(size=(200, 120))
    genes = (genes - genes.mean(axis=0)) / genes.std(axis=0)
    loadings = module_loadings(genes).toarray()
    assert (genes @ loadings.T).std(axis=0) == pytest.approx(1)
    for first, weights in zip(range(0, 120, 10), loadings, strict=True):
        members = np.flatnonzero(weights)
        assert list(members // 30) == [first // 30] * 25
        assert list(np.sign(weights[members])) == list(signs[members] * signs[first])


def test_a_single_effect_is_near_the_exact_logistic_posterior():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    x = (x - x.mean()) / x.std()
    label = rng.random(400) < expit(0.25 * x)
    slopes, levels = np.linspace(-1, 1, 101), np.linspace(-0.8, 0.8, 41)
    links = slopes[:, None, None] * x + levels[:, None]
    likelihood = np.exp((label * links - np.logaddexp(0, links) + np.log(2)).sum(axis=2)).sum(axis=1)
    posterior = likelihood / likelihood[50] * norm.pdf(slopes, 0, CLINICAL_PENALTY**-0.5)
    evidence, slope = single_effects(x[:, None], np.empty((400, 0)), Outcome.of(label))
    assert evidence.item() == pytest.approx(np.log(trapezoid(posterior, slopes)), abs=0.15)
    assert slope.item() == pytest.approx(np.average(slopes, weights=posterior), rel=0.05)


@pytest.mark.slow
def test_the_evidence_finds_a_module_or_a_gene_and_not_useless_genes():
    def odds(truth):
        cohorts = (simulate(truth, 300, seed)[:2] for seed in range(3))
        model = build_model("modules", clinical=CLINICAL)
        return np.exp(np.median([log_odds_of_an_effect(*model.learn_design(*each)) for each in cohorts]))

    assert odds("useless") < 2
    assert min(odds("strong module"), odds("one gene")) > 50


def test_the_model_finds_a_strong_module_that_the_clinic_lacks():
    X, y, _ = simulate("strong module", 500, 0)
    fits = (build_model(name, clinical=CLINICAL).fit(X[:120], y[:120]) for name in ("clinical", "modules"))
    clinical, modules = (fit.score(X[120:], y[120:]) for fit in fits)
    assert modules > clinical + 0.04
