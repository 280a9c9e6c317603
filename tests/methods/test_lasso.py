from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.paths import ASSETS
from prognos_core.methods.catalogue import build_model
from prognos_core.reports.folder import result_files
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import QUICK, signature_of

GLMNET = pd.read_csv(Path(__file__).parents[1] / "reference" / "glmnet.tsv", sep="\t", comment="#")


@pytest.fixture(scope="module")
def vantveer():
    folder = ASSETS / "cohorts" / "breast_vantveer78"
    genes = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0, nrows=300).T
    clinical = pd.read_csv(folder / "clinical.tsv", sep="\t")
    event = clinical["event"].to_numpy() == 1
    outcomes = {
        "cox": Survival(np.ceil(clinical["time"].to_numpy()), event, "event", "years"),
        "binomial": Classes.binary(event),
    }
    return genes.assign(age=50 + 10 * np.sin(np.arange(1, 79))), outcomes


@pytest.mark.parametrize(("family", "alpha", "strength"), GLMNET.iloc[:, :3].drop_duplicates().to_numpy().tolist())
def test_coefficients_are_glmnets_at_equal_penalties(vantveer, family, alpha, strength):
    X, outcomes = vantveer
    model = build_model("lasso", clinical=["age"], l1_ratio=alpha, strength=strength, calibrate=False)
    encoder = model.fit(X, outcomes[family]).encoder_
    ours = pd.Series(model.slopes_ / encoder.genes.sd[model.chosen_], model.genes_used())
    ours["age"] = model.clinical_slopes_[0] / encoder.term_sd[0]
    expected = GLMNET[(GLMNET.iloc[:, :3] == [family, alpha, strength]).all(axis=1)].set_index("term")["beta"]
    assert ours[ours != 0].to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)


@pytest.mark.parametrize("survival", [True, False])
@pytest.mark.parametrize("distil", [True, False])
def test_the_genes_are_few_and_the_right_ones(survival, distil):
    cohort = make_cohort(200, 300, survival, gene_effect=1.5)
    model = build_model("lasso", clinical=cohort.covariates, n_genes=8, distil=distil, calibrate=False)
    chosen = model.fit(cohort.features(), cohort.target()).genes_used()
    assert 5 <= len(chosen) <= 8
    assert chosen.isin(cohort.genes[:10]).mean() > 0.8


def test_one_strong_gene_is_not_drowned_among_many():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 2000))).add_prefix("g")
    y = 2 * X["g7"].to_numpy() > rng.logistic(size=600)
    lasso, ridge = (build_model(name, calibrate=False).fit(X[:150], y[:150]) for name in ("lasso", "ridge"))
    assert len(lasso.genes_used()) == 30
    assert lasso.score(X[150:], y[150:]) > max(0.75, ridge.score(X[150:], y[150:]) + 0.1)


def test_the_result_shows_how_many_genes_are_needed_and_how_steady_they_are():
    cohort = replace(make_cohort(200, 100, gene_effect=1.5), covariates=())
    result = fit(cohort, model="lasso", **QUICK)
    sizes, chosen = result.tables["sizes"].set_index("genes"), result.tables["selection"].set_index("gene")
    metrics = result.tables["metrics"].set_index("metric")
    assert sizes.loc[30].to_dict() == pytest.approx(metrics.loc["c_index", ["estimate", "low", "high"]].to_dict())
    assert sizes["estimate"][10] > sizes["estimate"][1] + 0.03
    assert chosen["share"].sum() == pytest.approx(30)
    assert chosen["share"][cohort.genes[:10]].mean() > 0.7 > 0.5 > chosen["share"].drop(cohort.genes[:10]).mean()
    assert set(chosen.index[chosen["in_equation"]]) == set(result.tables["equation"]["term"])
    assert all(result.figures[name].data for name in ("sizes", "selection"))


@pytest.mark.slow
def test_a_list_of_the_users_is_kept_whole_unless_fewer_are_asked_for():
    cohort = make_cohort(60, 60)

    def genes(**settings):
        table = fit(cohort, model="lasso", **QUICK, **settings).tables["equation"]
        return set(table["term"][table["kind"] == "gene"])

    assert genes(candidates=[name.lower() for name in cohort.genes[5:40]]) == set(cohort.genes[5:40])
    assert len(few := genes(signature=signature_of(cohort), set=["lasso.n_genes=4"])) == 4
    assert few < set(cohort.genes[:20])
    with pytest.raises(PrognosError, match="not measured in this cohort: XYZ123"):
        genes(candidates=["XYZ123", cohort.genes[0]])


@pytest.mark.parametrize("patients", [3, 40])
def test_an_inner_fold_without_an_event_does_not_stop_the_fit(patients):
    genes = make_cohort(40, 30).expression.iloc[:patients]
    target = Survival(np.arange(1.0, patients + 1), np.arange(patients) == 0)
    assert np.isfinite(build_model("lasso").fit(genes, target).predict_proba(genes)).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "parameter", ["n_genes=1", "n_genes=500", "strength=50", "distil=False n_genes=3", "l1_ratio=1"]
)
def test_extreme_settings_on_a_small_cohort_of_noise_give_a_whole_result(parameter):
    cohort = replace(make_cohort(24, 30, gene_effect=0), covariates=())
    result = fit(cohort, model="lasso", set=[f"lasso.{each}" for each in parameter.split()], **QUICK)
    assert list(result.tables["equation"]["term"]) == list(result.model.parts.genes)
    assert result.tables["baseline"]["survival"].is_monotonic_decreasing
    assert "report.html" in dict(result_files(result))
