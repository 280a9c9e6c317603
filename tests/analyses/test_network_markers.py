from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.network.markers_telling import markers
from prognos_core.analyses.network.panel import interactions
from prognos_core.analyses.network.panel_telling import added_value, panel
from prognos_core.analyses.network.rank_telling import gene_split, rank
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.sources.source import Upload
from prognos_core.stats.intervals import p_text
from tests.cohorts import make_cohort
from tests.reference.netrank_cases import R, made

COHORT = make_cohort(70, 60)
LINKS = sorted({tuple(pair) for pair in np.random.default_rng(0).choice(COHORT.genes, (70, 2)) if pair[0] != pair[1]})
NETWORK = Upload("links.tsv", "\n".join(map("\t".join, [("tf", "target"), *LINKS])).encode())
QUICK = {"network": NETWORK, "repeats": 1, "jobs": 1}


def stained(cohort, count=3):
    """Staining scores from 0 to 3 in the clinical table, and no matrix."""
    scores = np.clip(cohort.expression.iloc[:, :count].round() - 6.5, 0, 3).round().add_suffix(" score")
    return replace(cohort, expression=cohort.expression.iloc[:, :0], clinical=cohort.clinical.join(scores)), tuple(
        scores
    )


@pytest.fixture(scope="module")
def contest():
    return markers(COHORT, fixed_genes=Upload("list.txt", "\n".join(COHORT.genes[:4]).encode()), **QUICK)


def test_the_ranking_solves_the_papers_equation_and_the_exports_hold_the_links():
    cohort = make_cohort(40, 60, survival=False)
    result = rank(cohort, network=NETWORK, damping=0.5, known_genes=Upload("k.txt", "\n".join(cohort.genes).encode()))
    graph = nx.Graph(LINKS)
    graph.add_nodes_from(cohort.genes)
    links = nx.to_numpy_array(graph, cohort.genes)
    start = cohort.expression.corrwith(pd.Series(cohort.outcome.y * 1.0, cohort.samples))
    solved = np.linalg.solve(np.eye(60) - 0.5 * links / np.maximum(links.sum(axis=0), 1), 0.5 * start.abs())
    expected, ranking = pd.Series(solved, cohort.genes).sort_values(ascending=False), result.tables["ranking"]
    assert ranking["gene"].tolist() == expected.index.tolist()
    assert ranking["score"].to_numpy() == pytest.approx(expected.to_numpy())
    assert ranking["rank_without_network"].tolist() == start.abs().rank(ascending=False)[expected.index].tolist()
    assert (
        (ranking["direction"] == f"high in {cohort.outcome.positive}") == (start[expected.index] > 0).to_numpy()
    ).all()
    touching = {link for link in LINKS if set(link) & set(expected.index[:7])}
    assert set(nx.parse_graphml(result.files["neighbourhood.graphml"]).edges) == touching
    power = nx.parse_graphml(result.files["power_graph.graphml"])
    assert power.size("links") == len({frozenset(link) for link in touching})
    assert result.tables["neighbourhood"]["known"].all()
    assert not any(b"fingerprints" in content for content in result.files.values())


@pytest.mark.slow
def test_the_contest_has_every_rival_and_its_curves_meet_its_result(contest):
    metrics = contest.tables["metrics"].set_index(["model", "metric"])["estimate"]
    assert len(contest.tables["contest"]) == 13
    assert next(iter(contest.figures)) == "power_graph"
    assert metrics["netrank", "c_index"] > 0.6
    curves = contest.tables["curves"].query("metric == 'c_index'").set_index(["model", "varied", "value"])["estimate"]
    for point in (("patients", 56), ("genes", 7), ("damping", 0.3)):
        assert curves["netrank", *point] == pytest.approx(metrics["netrank", "c_index"], abs=0.01)
    assert curves["netrank", "damping", 0] == pytest.approx(metrics["cox", "c_index"])
    assert contest.tables["selection"].drop(columns="gene").sum().to_numpy() == pytest.approx(7)


@pytest.mark.slow
def test_row_and_column_order_change_nothing(contest):
    shuffled = COHORT.take(np.random.default_rng(0).permutation(70))
    shuffled = replace(shuffled, expression=shuffled.expression.iloc[:, ::-1])
    again = markers(shuffled, curves=False, **QUICK)
    for name in ("ranking", "selection", "hubs", "neighbourhood"):
        pd.testing.assert_frame_equal(again.tables[name], contest.tables[name])
    assert again.files["power_graph.svg"] == contest.files["power_graph.svg"]


@pytest.mark.slow
def test_noise_gives_chance_although_the_chosen_genes_fit_it():
    cohorts = [make_cohort(60, 500, False, 0, 0, seed) for seed in range(4)]
    results = [markers(c, network="coexpression", rivals=["t"], curves=False, repeats=1, n_genes=3) for c in cohorts]
    areas = [
        result.tables["metrics"].query("metric == 'auc' and model != 'clinical'")["estimate"] for result in results
    ]
    assert 0.38 < np.mean(areas) < 0.6


def test_a_clicked_gene_is_split_at_its_median_without_a_p_value():
    figure = gene_split(COHORT, COHORT.genes[0])
    assert [trace.text[0] for trace in figure.data if trace.name.endswith("(at risk)")] == ["35", "35"]
    assert not any("p =" in note.text or "p <" in note.text for note in figure.layout.annotations)
    assert gene_split(COHORT, "absent") is None


@pytest.mark.slow
def test_panels_work_on_staining_scores_per_subgroup():
    cohort, scores = stained(make_cohort(120, 5, gene_effect=1.5))
    cohort.clinical["therapy"] = pd.Categorical(["yes", "no"] * 58 + ["other"] * 4)
    result = panel(cohort.renamed(variables={"age": "Age"}), candidates=scores, subgroups="therapy", repeats=1, jobs=1)
    assert "clinical" not in set(result.shown["differences"]["model"])
    groups = result.tables["predictions"].groupby("subgroup")["sample"].nunique()
    assert groups.to_dict() == {"All patients": 120, "therapy = no": 58, "therapy = yes": 58}
    assert any("therapy = other has no panel" in note for note in result.notes)
    assert result.tables["metrics"].query("metric == 'c_index' and model == 'markers'")["estimate"].min() > 0.55
    assert len(result.tables["interactions"]) == 3 * 3 * 3

    p = result.tables["test"].groupby("subgroup")["p"].first()
    for group in ("therapy = no", "therapy = yes"):
        said = next(text for text in result.verdict.cautions if text.casefold().startswith(group))
        assert f"({p_text(min(2 * p[group], 1))})" in said
        assert "corrected for 2 subgroups" in said
    assert result.summary.count("corrected for") == 2


def test_interactions_equal_coxph():
    x, i = made(90, 3), np.arange(1, 91)
    clinical = pd.DataFrame({"marker": x[:, 1], "age": x[:, 0], "site": pd.Categorical((i % 3).astype(str))})
    outcome = Survival(np.round(20 * np.exp(x[:, 0] * (x[:, 1] > 0) + np.sin(i))), i % 4 > 0)
    table = interactions(Cohort("made", clinical[[]], clinical, outcome, tuple(clinical)), ["marker"]).set_index(
        "factor"
    )
    for factor, expected in R["interactions"].items():
        assert table.loc[factor, ["chi_square", "df", "p"]].tolist() == pytest.approx(expected, rel=1e-6)


def awkward(case):
    cohort = make_cohort(8 if case == "eight" else 30, 1 if case == "one gene" else 60)
    time, size, values = cohort.outcome.time, len(cohort), cohort.expression
    changes = {
        "eight": {"outcome": Classes(np.array(["a", "b"] * 4), positive="a")},
        "one event": {"outcome": Survival(time, np.arange(size) == 0)},
        "tied": {"outcome": Survival(np.full(size, 5.0), cohort.outcome.event)},
        "no outcome": {"outcome": None},
        "constant": {"expression": values * 0},
        "gaps": {"expression": values.mask(np.random.default_rng(0).random(values.shape) < 0.3), "covariates": ()},
    }
    return replace(cohort, **changes.get(case, {}))


@pytest.mark.slow
@pytest.mark.parametrize("case", ["eight", "one gene", "gaps"])
def test_awkward_cohorts_give_results(case):
    cohort, splits = awkward(case), {"folds": 4, "repeats": 1, "jobs": 1}
    network = "coexpression" if case == "one gene" else NETWORK
    for result in (
        markers(cohort, network=network, damping="tuned", **splits),
        panel(cohort, candidates=tuple(cohort.genes[:2]), **splits),
    ):
        assert np.isfinite(result.tables["predictions"]["risk"]).all()
        assert "nan" not in result.summary


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: markers(awkward("one event")), "4 events"),
        (lambda: markers(awkward("tied")), "horizon"),
        (lambda: rank(awkward("no outcome")), "needs an outcome"),
        (lambda: rank(awkward("constant")), "No gene varies"),
        (lambda: rank(stained(COHORT)[0]), "expression matrix"),
        (lambda: rank(awkward("eight"), method="cox"), "survival times"),
        (lambda: rank(COHORT, damping="1.5"), "from 0 to 1"),
        (lambda: markers(COHORT, training_sizes=[500]), "from 6 to 68"),
        (lambda: panel(COHORT), "Name from 1 to 30 markers"),
        (lambda: panel(COHORT, candidates=["site"]), "ordered levels"),
        (lambda: panel(COHORT, candidates=["grade"], subgroups="age"), "2 to 20 levels"),
    ],
)
def test_bad_input_is_named(run, message):
    with pytest.raises(PrognosError, match=message):
        run()


@pytest.mark.parametrize("column", ["months", "status"])
def test_the_outcome_is_neither_marker_nor_subgroup(column):
    outcome = replace(COHORT.outcome, name="status")
    status = pd.Categorical(np.where(outcome.event, "Dead", "Alive"))
    cohort = replace(COHORT, clinical=COHORT.clinical.assign(months=outcome.time, status=status), outcome=outcome)
    classes = replace(cohort, outcome=Classes(np.asarray(status), "status", "Dead"))
    for each in (cohort, classes) if column == "status" else (cohort,):
        with pytest.raises(PrognosError, match="outcome itself"):
            panel(each, candidates=[column])
        with pytest.raises(PrognosError, match="or an endpoint"):
            panel(each, candidates=[COHORT.genes[0]], subgroups=column)


def test_classes_go_by_their_names_and_not_as_good_or_poor():
    cohort = replace(COHORT, outcome=Classes(np.where(COHORT.outcome.event, "ALL", "AML"), positive="ALL"))
    result = markers(cohort, rivals=["pearson"], curves=False, **QUICK)
    signature = result.tables["signature"]
    assert list(signature["direction"]) == [f"high in {'ALL' if up > 0 else 'AML'}" for up in signature["association"]]
    key = next(trace.text for trace in result.figures["power_graph"].data if trace.name == "Legend")
    assert (key[0].split()[0], key[1].split()[1]) == ("AML", "ALL")
    names = {trace.name for trace in result.figures["heatmap"].data}
    assert names & {"ALL", "AML", "Poor", "High risk"} == {"ALL", "AML"}


def test_a_rival_that_cannot_run_on_a_class_is_refused_and_not_dropped():
    cohort = replace(COHORT, outcome=Classes(np.where(COHORT.outcome.event, "ALL", "AML"), positive="ALL"))
    with pytest.raises(PrognosError, match="Take it out of `rivals`"):
        markers(cohort, rivals=["t", "cox"], curves=False, **QUICK)


def test_beating_a_clinical_panel_that_is_below_chance_is_no_added_value():
    gain = pd.Series({"estimate": 0.17, "low": 0.05, "high": 0.29})
    metric = pd.DataFrame({"estimate": [0.35, 0.52], "low": [0.29, 0.42]}, ["clinical", "both"])
    evidence = {"tests": pd.DataFrame({"p": [0.01]})}
    doubted, clear = (added_value(evidence, each, gain, COHORT.outcome) for each in (metric, metric + 0.25))
    assert "uncertain gain" in doubted
    assert "inflated because the clinical factors alone score 0.35" in doubted
    assert clear.startswith("The markers are independently prognostic (p = 0.010), and improve prediction")


def test_an_ordered_factor_interacts_as_one_score():
    grade = pd.Categorical.from_codes(np.arange(70) % 3, ["I", "II", "III"], ordered=True)
    clinical = COHORT.clinical[["age"]].assign(grade=grade, score=grade.codes * 1.0, site=grade.as_unordered())
    table = interactions(replace(COHORT, clinical=clinical, covariates=tuple(clinical)), ["age"]).set_index("factor")
    assert table["df"].to_dict() == {"grade": 1, "score": 1, "site": 2}
    assert table.loc["grade", "p"] == pytest.approx(table.loc["score", "p"])


def test_the_contest_holds_numbers_and_shows_intervals(contest):
    table, shown = (each["contest"].set_index("ranking") for each in (contest.tables, contest.shown))
    lead = table.loc["Random genes"]
    assert lead["lead"] == pytest.approx(table.loc["NetRank", "c_index"] - lead["c_index"])
    assert lead["lead_low"] < lead["lead"] < lead["lead_high"]
    assert shown.loc["Random genes"].iloc[-1].startswith(f"{lead['lead']:+.3f}")


def test_renaming_fits_and_lays_out_nothing(contest, monkeypatch):
    monkeypatch.setattr("prognos_core.methods.netrank.model.NetRank.fit", None)
    monkeypatch.setattr("prognos_core.figures.power_graph.scene.lay_out", None)
    renamed = contest.renamed(event="relapse")
    assert "relapse within" in renamed.methods
    assert "relapse within" in renamed.figure_captions["heatmap"].text
    assert renamed.tables["contest"].equals(contest.tables["contest"])


def test_a_panel_says_the_new_names_and_its_tables_keep_the_columns():
    cohort = replace(COHORT, covariates=("grade",))
    cohort = replace(cohort, clinical=cohort.clinical.assign(arm=pd.Categorical(["a", "b"] * 35)))
    result = panel(cohort, candidates=["age"], subgroups="arm", folds=3, repeats=1, jobs=1)
    renamed = result.renamed(variables={"age": "Age at surgery", "arm": "Therapy"})
    assert "Markers (Age at surgery)" in renamed.methods
    assert "Therapy = a, " in renamed.summary
    assert renamed.figure_captions["panels_2"].title.startswith("Therapy = b.")
    assert renamed.shown["interactions"].iloc[1, :2].tolist() == ["Therapy = a", "Age at surgery"]
    assert renamed.tables["interactions"].equals(result.tables["interactions"])
