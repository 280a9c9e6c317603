import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prognos_core.analyses.trees.drawings import node_figures, personal_curve, rows_of, tree_diagram
from prognos_core.analyses.trees.forests_telling import trees
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.figures.trees.diagram import factor_text
from prognos_core.figures.trees.narrow_diagram import indented
from prognos_core.methods.catalogue import build_model
from tests.cohorts import make_cohort

QUICK = {"metagenes": 12, "subsamples": 20, "repeats": 1, "folds": 3, "jobs": 1}
COHORT = make_cohort(120, 60, gene_effect=1.3, clinical_effect=1.0)
COHORT = replace(COHORT, outcome=replace(COHORT.outcome, chosen_horizon=40.0))
MAIN = "combined trees"


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


@pytest.fixture(scope="module")
def result():
    sets = "\n".join("\t".join([name, "", *COHORT.genes[at : at + 10]]) for name, at in (("planted", 0), ("other", 20)))
    return trees(COHORT, gene_sets=Upload("sets.gmt", sets.encode()), **QUICK)


@pytest.mark.slow
def test_the_models_and_the_evidence_between_them(result):
    assert set(result.tables["metrics"]["model"]) == {
        MAIN,
        "genomic trees",
        "clinical trees",
        "ridge Cox",
        "clinical Cox",
    }
    assert (result.tables["evidence"]["in_favour_of_combined"][1:] > 0).all()
    planted = result.tables["metagenes"]["metagene"][0]
    assert {"age", planted} == set(rows_of(result, "importance", MAIN).nlargest(2, "weight_in_predictions")["variable"])


def test_the_diagram_counts_the_patients_that_its_rules_select(result):
    values = COHORT.clinical.join(result.tables["metagene_scores"].set_index("sample"))
    nodes = rows_of(result, "nodes", MAIN, 1).set_index("node")
    right = values[nodes.loc[1, "variable"]] > nodes.loc[1, "threshold"]
    assert nodes.loc[3, ["patients", "events"]].tolist() == [right.sum(), COHORT.outcome.event[right].sum()]
    figure = tree_diagram(result, COHORT, MAIN, 1)[0]()
    assert f"n {right.sum()}<br><b>{nodes.loc[3, 'event_free']:.0%}</b>" in trace(figure, "Nodes").text
    assert f"<i>BF {factor_text(nodes.loc[1, 'log_bayes_factor'])}</i>" in [
        each.text for each in figure.layout.annotations
    ]


def test_in_a_narrow_window_each_node_follows_its_parent_beside_its_own_rule(result):
    nodes = rows_of(result, "nodes", MAIN, 1).set_index("node")
    figure = indented(tree_diagram(result, COHORT, MAIN, 1)[0]())
    lines = dict(zip(nodes.index, trace(figure, "Nodes").y, strict=True))
    assert sorted(lines.values()) == list(range(len(nodes)))
    assert all(line == lines[node // 2] + 1 for node, line in lines.items() if node % 2 == 0)
    beside = {each.y: html.unescape(each.text.replace("<br>", " ")) for each in figure.layout.annotations}
    assert all(beside[lines[node]].startswith(nodes.loc[node, "rule"]) for node in (2, 3))


def test_each_node_shows_its_own_patients(result):
    nodes = rows_of(result, "nodes", MAIN, 1).set_index("node")
    assert (nodes.loc[nodes["level"] > 1, "kind"] != "").any()
    assert (nodes["kind"] == "metagene").any()
    for node, row in nodes[nodes["kind"] != ""].iterrows():
        figures = node_figures(result, COHORT, MAIN, 1, node)
        at_risk = [int(each.text[0]) for each in figures["node_outcomes"][0]().data if each.name.endswith("(at risk)")]
        assert at_risk == nodes.loc[[2 * node, 2 * node + 1], "patients"].tolist()
        if row["kind"] == "metagene":
            heatmap = figures["node_heatmap"][0]()
            scores = result.tables["metagene_scores"].set_index("sample").loc[list(heatmap.data[0].x), row["variable"]]
            assert len(scores) == row["patients"]
            assert scores.is_monotonic_increasing
            assert heatmap.layout.shapes[-1].x0 == at_risk[0] - 0.5


def test_the_map_marks_the_levels_of_the_top_tree(result):
    figure, root = result.figures["variable_map"], rows_of(result, "nodes", MAIN, 1).iloc[0]
    marks = trace(figure, root["kind"].capitalize())
    cells = {(name, tree): text for name, tree, text in zip(marks.hovertext, marks.y, marks.text, strict=True)}
    assert cells[root["variable"], 1].startswith("1")


def test_patients_have_their_held_out_probabilities_and_curves(result):
    patients = result.tables["patients"].set_index("sample")
    held_out = rows_of(result, "predictions", MAIN).set_index("sample")["probability"]
    assert patients["probability"].to_numpy() == pytest.approx(held_out[patients.index].to_numpy())
    early = patients[patients["state"] == "unknown"]
    assert (early["probability_given_follow_up"] < early["probability"]).all()
    assert list(trace(result.figures["patients"], "Censored earlier").y) == list(
        1 - early["probability_given_follow_up"]
    )
    horizon = COHORT.outcome.horizon
    figure = personal_curve(result, COHORT.outcome, "P0003", horizon)[0]()
    start, later = trace(figure, "From the start"), trace(figure, f"If event-free at {COHORT.outcome.at()}")
    free = 1 - patients.loc["P0003", "probability"]
    assert later.x[0] == horizon
    assert later.y == pytest.approx(start.y[start.x >= horizon] / free)


def test_the_planted_metagene_is_described(result):
    name = result.tables["metagenes"]["metagene"][0]
    assert result.tables["metagene_gene_sets"].query(f"metagene == '{name}'")["gene_set"].iloc[0] == "planted"
    scores = result.tables["metagene_scores"][name].to_numpy()
    ties = result.tables["metagene_clinical"].query(f"metagene == '{name}'").set_index("variable")[["statistic", "p"]]
    assert ties.loc["age"].tolist() == pytest.approx(list(stats.spearmanr(scores, COHORT.clinical["age"])))
    sites = [scores[COHORT.clinical["site"] == site] for site in ("left", "right", "both")]
    assert ties.loc["site"].tolist() == pytest.approx(list(stats.kruskal(*sites)))


@pytest.mark.slow
def test_leave_one_out_predicts_each_patient_from_the_others_whatever_the_row_order():
    cohort = make_cohort(24, 30)
    result, turned = (trees(each, leave_one_out=True, **QUICK) for each in (cohort, cohort.take(np.arange(24)[::-1])))
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(table, turned.tables[name])
    model = build_model(
        "trees", clinical=cohort.covariates, horizon=cohort.outcome.horizon, n_metagenes=12, subsamples=20
    )
    model.fit(cohort.features()[1:], cohort.target().y[1:])
    expected = np.ravel(model.predict_event(cohort.features()[:1]))
    assert result.tables["patients"].loc[0, ["probability", "low", "high"]].tolist() == pytest.approx(expected)


SMALL = make_cohort(40, 20)
AWKWARD = {
    "a class": make_cohort(40, 20, survival=False),
    "no covariates": replace(SMALL, covariates=()),
    "no genes": replace(SMALL, expression=SMALL.expression.iloc[:, :0]),
    "one gene": replace(SMALL, expression=SMALL.expression.iloc[:, :1], covariates=()),
    "eight patients": SMALL.take(np.arange(8)),
    "gaps": replace(
        SMALL,
        expression=SMALL.expression.mask(np.random.default_rng(0).random((40, 20)) < 0.3),
        clinical=SMALL.clinical.mask(np.random.default_rng(0).random((40, 3)) < 0.3),
    ),
    "a constant covariate": replace(SMALL, clinical=SMALL.clinical.assign(age=1.0), covariates=("age",)),
}


@pytest.mark.slow
@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_cohorts_give_everyone_a_probability(name, as_published):
    settings = QUICK | ({"as_published": True, "subsamples": 150} if as_published else {})
    patients = trees(AWKWARD[name], **settings).tables["patients"]
    assert len(patients) == len(AWKWARD[name])
    assert ((patients["low"] >= 0) & patients["probability"].between(patients["low"], patients["high"])).all()


def test_a_class_keeps_its_own_labels():
    cohort = AWKWARD["a class"]
    labels = np.where(cohort.outcome.y, "AML", "ALL")
    result = trees(replace(cohort, outcome=replace(cohort.outcome, labels=labels, positive="AML")), **QUICK)
    assert result.tables["patients"]["state"].tolist() == labels.tolist()
    assert len(trace(result.figures["patients"], "class = AML").y) == cohort.outcome.y.sum()


def test_with_nothing_to_split_on_it_says_so():
    with pytest.raises(PrognosError, match="genes or clinical covariates"):
        trees(replace(AWKWARD["no genes"], covariates=()))
    with pytest.raises(PrognosError, match="No gene varies"):
        trees(replace(SMALL, expression=SMALL.expression * 0), **QUICK)


def test_bayes_factors_of_any_size_can_be_written():
    assert [factor_text(value) for value in np.log([0.25, 4.14, 1234, 2.5e7])] == ["0.25", "4.1", "1,234", "2.5e7"]
    assert factor_text(2000).endswith("e868")


def test_new_names_reach_the_rules_and_figures_but_not_the_tables(result):
    renamed = result.renamed(event="relapse", variables={"age": "Years lived"})
    old, new = (rows_of(each, "nodes", "clinical trees") for each in (result, renamed))
    assert old["path"].str.contains("age .* and ").any()
    for column in ("variable", "rule", "path"):
        assert new[column].tolist() == old[column].str.replace(r"\bage\b", "Years lived", regex=True).tolist()
    pd.testing.assert_frame_equal(renamed.tables["nodes"], result.tables["nodes"])
    assert "Years lived" in renamed.methods
    assert "relapse" in renamed.table_captions["patients"].text
    assert all("Years lived" in renamed.figures[name].to_json() for name in ("variable_map", "importance"))
