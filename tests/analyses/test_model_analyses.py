"""Validation, Clinical + genes, Compare and its two checks."""

import numpy as np
import pytest

from prognos_core.analyses.evaluation.added_value_telling import added_value
from prognos_core.analyses.evaluation.compare_telling import compare
from prognos_core.analyses.evaluation.overfitting_telling import overfitting
from prognos_core.analyses.evaluation.random_signatures_telling import random_signatures
from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.analyses.parts.performance import roc_at
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.methods.catalogue import build_model
from prognos_core.readers.cohort import load_cohort
from prognos_core.stats.metrics import Truth, sensitivity
from tests.cohorts import make_cohort

STRONG = make_cohort(160, gene_effect=1.5, clinical_effect=0.4)
QUICK = {"steps": 80, "genes": 20, "gene_counts": (5,), "jobs": 1}


@pytest.fixture(scope="module")
def added():
    return added_value(STRONG, **QUICK)


@pytest.mark.slow
def test_genes_that_matter_are_said_to_add(added):
    assert added.verdict.answer == "The genes are independently prognostic, and improve prediction."
    assert set(added.figures["frequency"].data[0].y[:3]) <= set(STRONG.genes[:10])
    assert added.tables["gene_counts"]["auc"].between(0.5, 1).all()
    assert list(added.shown["gene_counts"]) == ["model", "no genes", "5 genes", "20 genes"]
    assert added.tables["weights"]["genes"].min() > 0.5


def test_the_paths_pass_through_the_final_coefficients(added):
    stop = int(np.argmin(added.figures["stopping"].data[0].y)) + 1
    at_stop = {
        t.name: t.y[np.searchsorted(t.x, stop, "right") - 1] for t in added.figures["paths"].data if t.x[1] <= stop
    }
    assert at_stop == pytest.approx(added.tables["genes"].set_index("gene")["coefficient_per_sd"].to_dict())


def test_the_heatmap_is_ordered_by_held_out_risk(added):
    risk = added.tables["predictions"].query("model == 'boost'").groupby("sample")["risk"].mean()
    assert risk[list(added.figures["heatmap"].data[0].x)].is_monotonic_increasing


def test_the_threshold_slider_shows_the_held_out_sensitivity(added):
    (step,) = (step for step in added.figures["roc"].layout.sliders[0].steps if step.label == "40%")
    truth = Truth.of(STRONG.target())
    rates = [
        sensitivity((rows["probability"] >= 0.4).to_numpy(), truth[STRONG.samples.get_indexer(rows["sample"])])
        for _, rows in added.tables["predictions"].query("model == 'clinical'").groupby("split")
    ]
    assert step.args[0]["y"][0][0] == pytest.approx(np.mean(rates))


def test_another_horizon_needs_no_refit(added):
    predictions, shown = added.tables["predictions"], added.figures["roc"].data[2].y
    same, other = (roc_at(predictions, STRONG, at, ["clinical"]).roc() for at in (STRONG.outcome.horizon, 10))
    assert same["estimate"].to_numpy() == pytest.approx(shown[-len(same) :])
    assert other["estimate"].to_numpy() != pytest.approx(same["estimate"].to_numpy())


def test_risk_groups_get_a_p_value_only_by_permutation(added):
    def line(result, model):
        return result.figures[f"risk_groups_{model}"].layout.annotations[1].text

    assert "p =" not in line(added, "clinical")
    assert "p" not in added.tables["risk_groups_clinical"]
    shuffled = validate(STRONG, models=("voting",), permutations=9, repeats=1, jobs=1)
    assert line(shuffled, "voting") == "Log-rank, by permutation: p = 0.10"


@pytest.mark.slow
def test_no_winner_is_crowned_between_equals():
    result = compare(STRONG, models=("ridge", "voting", "ntp", "knn"), jobs=1)
    assert result.summary.startswith("The genes are independently prognostic, and improve prediction")
    assert "there is no winner" in result.summary
    board = result.tables["leaderboard"].set_index("model")
    assert board["c_index"].is_monotonic_decreasing
    assert board["gain"]["ridge"] == pytest.approx(board["c_index"]["ridge"] - board["c_index"]["clinical"])
    assert result.tables["agreement"]["calls"].sum() == 2 * STRONG.target().labelled.sum()


def test_a_clear_winner_is_named():
    assert "clearly ahead" in compare(STRONG, models=("ridge",), jobs=1).summary


@pytest.mark.slow
def test_overfitting_on_noise_is_exposed():
    result = overfitting(make_cohort(60, gene_effect=0, clinical_effect=0), model="voting", permutations=19, jobs=1)
    training, held_out, shuffled = result.tables["overfitting"]["estimate"]
    assert training > 0.75 > 0.62 > max(held_out, shuffled)
    assert "a signal is not shown" in result.summary


@pytest.mark.parametrize(("first", "answer"), [(0, "Yes"), (50, "No")])
def test_only_the_planted_signature_beats_random_genes(first, answer):
    signature = Upload("list.txt", "\n".join(STRONG.genes[first : first + 10]).encode())
    assert random_signatures(STRONG, signature=signature, draws=200, jobs=1).summary.startswith(answer)


def test_model_parameters_reach_the_model():
    one, many = (validate(STRONG, models=("voting",), set=(f"voting.n_genes={n}",), jobs=1).summary for n in (1, 10))
    assert one != many
    with pytest.raises(PrognosError, match="PARAMETER=VALUE"):
        validate(STRONG, models=("voting",), set=("knn.n_genes=1",))


def test_the_papers_table_3(external):
    folder = external / "breast_vantveer78"
    covariates = ("age", "size_mm", "grade", "angioinvasion", "er_pct", "pr_pct")
    cohort = load_cohort(
        expression=folder / "expression.tsv.gz", clinical=folder / "clinical.tsv", label="class", covariates=covariates
    )
    paper = {"clinical": 0.82, "boost": 0.65, "sum": 0.78, "prevalidated": 0.82}
    metrics = validate(cohort, models=tuple(paper), splits=30, as_published=True, jobs=1).tables["metrics"]
    assert metrics.query("metric == 'auc'").set_index("model")["estimate"].to_dict() == pytest.approx(paper, abs=0.06)


def test_the_clinical_model_survives_separation():
    cohort = make_cohort(survival=False)
    X = cohort.features().assign(age=cohort.outcome.y * 1.0)
    for as_published in (False, True):
        model = build_model("clinical", as_published, clinical=cohort.covariates).fit(X, cohort.outcome.y)
        assert 0.8 < model.predict_proba(X)[:, 1].max() < 0.999


def test_a_signature_is_not_validated_on_the_patients_it_came_from():
    with pytest.raises(PrognosError, match="these very patients"):
        compare(load_cohort(example="breast_vantveer78"), models="ntp", signature="vantveer_metastasis")


def test_new_names_reach_the_words(added):
    renamed = added.renamed(event="relapse", variables={"age": "Years lived"})
    assert "Years lived" in renamed.methods
    assert "relapse" in renamed.figure_captions["roc"].title
    assert renamed.numbers is added.numbers
