"""The figures that a reader can steer. They come from a result's tables, which is all that an old project has."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from prognos_core.analyses.parts.performance_telling import patients_heatmap
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.figures.estimates import bars_figure
from prognos_core.figures.survival.kaplan_meier import free_title, kaplan_meier_figure, time_title
from prognos_core.figures.theme import BLUE, ORANGE, RED
from prognos_core.figures.trees.diagram import factor_text, tree_figure, variable_map_figure
from prognos_core.figures.trees.predictions import curves_figure, patients_figure
from prognos_core.stats.survival.curves import curves_by_group, kaplan_meier

TREES, VARIABLES, PATIENTS, METAGENES = "Trees", "Variables", "Patients", "Metagenes"
# What draws a figure, its title and how to read it.
Drawn = tuple[Callable[[], go.Figure], str, str]


def rows_of(result: Result, table: str, model: str, tree: int | None = None) -> pd.DataFrame:
    """As a reader sees them."""
    rows = result.shown.get(table, result.tables[table])
    rows = rows[rows["model"] == model]
    return rows if tree is None else rows[rows["tree"] == tree]


def first_split_tree(result: Result, model: str) -> int:
    trees = rows_of(result, "trees", model)
    return int(next(iter(trees.loc[trees["leaves"] > 1, "tree"]), 1))


def tree_diagram(result: Result, cohort: Cohort, model: str, tree: int, chosen: int | None = None) -> Drawn:
    shown, meaning = "probability", f"probability of {cohort.predicted()}"
    if isinstance(outcome := cohort.outcome, Survival):
        shown, meaning = "event_free", f"probability of being {free_title(outcome).lower()} at {outcome.at()}"
    trees = rows_of(result, "trees", model).set_index("tree")
    unsplit = "".join(f" 'No split' has weight {weight:.2g}." for weight in trees.loc[trees["leaves"] == 1, "weight"])
    return (
        partial(tree_figure, rows_of(result, "nodes", model, tree), shown, meaning.capitalize(), chosen),
        f"{model.capitalize()}: tree {tree}, weight {trees.loc[tree, 'weight']:.2g}",
        f"A box gives its patients and the model's {meaning}; BF is the Bayes factor of its split. The tree was "
        f"picked to fit these patients, so both flatter it.{unsplit}",
    )


def _sides_figure(outcome: Survival, sides: pd.Categorical, line: str, colours: dict[str, str]) -> go.Figure:
    return kaplan_meier_figure(curves_by_group(outcome, sides), outcome, line, colours)


def node_figures(result: Result, cohort: Cohort, model: str, tree: int, node: int) -> dict[str, Drawn]:
    """The outcomes on the two sides of a node's split, and the heatmap if a metagene splits it."""
    nodes = rows_of(result, "nodes", model, tree).set_index("node")
    if 2 * node not in nodes.index:
        return {}
    row, sides = nodes.loc[node], nodes.loc[[2 * node, 2 * node + 1]]
    leaves = result.tables["leaves"].set_index("sample")[f"{model} {tree}"].loc[cohort.samples].to_numpy()
    side = np.array([leaf >> max(leaf.bit_length() - row["level"] - 1, 0) for leaf in leaves.tolist()]) - 2 * node
    side[(side < 0) | (side > 1)] = -1
    colours = dict(zip(sides.sort_values("probability")["rule"], (BLUE, RED), strict=True))
    reading = "The split was the best of many, so the gap is exaggerated and no p-value is shown."
    if isinstance(outcome := cohort.outcome, Survival):
        line = f"Bayes factor {factor_text(row['log_bayes_factor'])}"
        draw = partial(_sides_figure, outcome, pd.Categorical.from_codes(side, sides["rule"]), line, colours)
    else:
        shares = (sides["events"] / sides["patients"]).set_axis(sides["rule"])
        draw = partial(bars_figure, shares, f"Share with {cohort.predicted()}", list(shares.index.map(colours)))
    drawn: dict[str, Drawn] = {"node_outcomes": (draw, f"{row['path']}, split by {row['variable']}", reading)}
    if row["kind"] == "metagene":
        inside = cohort.samples[side >= 0]
        drawn["node_heatmap"] = metagene_heatmap(result, cohort, row["variable"], inside, row["threshold"])
    return drawn


def variable_figures(result: Result, model: str) -> dict[str, Drawn]:
    nodes, trees, importance = (rows_of(result, table, model) for table in ("nodes", "trees", "importance"))
    best = importance.nlargest(12, "weight_in_predictions")
    weights = best.set_index("variable")["weight_in_predictions"]
    colours = np.where(best["kind"] == "clinical", ORANGE, BLUE)
    return {
        "variable_map": (
            partial(variable_map_figure, nodes, trees, importance),
            f"{model.capitalize()}: which variable splits where",
            "A box gives the levels at which a variable splits that tree; 1 is the root. Where many trees have "
            "similar weights, the data do not single one out.",
        ),
        "importance": (
            partial(bars_figure, weights, "Weight of the trees that use the variable", colours),
            "Importance in the forests that predict",
            "Correlated metagenes stand in for each other and share their weight. Clinical variables, in orange, "
            "are few and are offered more often, so compare within a colour.",
        ),
    }


def patients_overview(result: Result, cohort: Cohort, chosen: str | None = None) -> Drawn:
    table, outcome = result.tables["patients"], cohort.outcome
    title = "Each patient, predicted by trees that did not see them"
    reading = "Bars are 95% intervals, which include the disagreement between trees."
    if not isinstance(outcome, Survival):
        table = table.assign(x=table["probability"].rank(method="first"), estimate=table["probability"])
        table["state"] = np.where(table["sample"].isin(cohort.samples[cohort.target().event]), "poor", "good")
        names = {"poor": cohort.predicted(), "good": "The others"}
        x, y = "Patients, by predicted probability", f"Probability of {cohort.predicted()}"
        return partial(patients_figure, table, names, x, y, None, chosen), title, reading
    risk, low, high = (table[f"{name}_given_follow_up"].fillna(table[name]) for name in ("probability", "low", "high"))
    table = table.assign(x=table["time"], estimate=1 - risk, low=1 - high, high=1 - low)
    names = {"poor": "Event by then", "good": "Event-free then", "unknown": "Censored earlier"}
    x, y = f"Observed {time_title(outcome).lower()}", f"{free_title(outcome)} at {outcome.at()}"
    reading += " Good predictions put red low and blue high. Grey patients are predicted given their follow-up so far."
    return partial(patients_figure, table, names, x, y, outcome.horizon, chosen), title, reading


def personal_curve(result: Result, outcome: Survival, sample: str, given: float = 0.0) -> Drawn:
    curves = result.tables["curves"]
    curves = curves[(curves["sample"] == sample) & curves["given"].isin([0, given])]
    names = np.where(curves["given"] > 0, f"If event-free at {outcome.at(given)}", "From the start")
    curves = curves.assign(model=names, estimate=curves["event_free"])
    titles = time_title(outcome), free_title(outcome)
    draw = partial(curves_figure, curves, kaplan_meier(outcome), *titles, outcome.horizon)
    row = result.tables["patients"].set_index("sample").loc[sample]
    seen = outcome.noun if row["event"] else "event-free when last seen,"
    reading = (
        f"{free_title(outcome)} at {outcome.at()}: predicted {1 - row['probability']:.0%} (95% interval "
        f"{1 - row['high']:.0%} to {1 - row['low']:.0%}). Observed: {seen} at {outcome.about(row['time'])}."
    )
    return draw, f"The curve of {sample}", reading


def metagene_heatmap(
    result: Result, cohort: Cohort, metagene: str, samples: pd.Index | None = None, threshold: float | None = None
) -> Drawn:
    members = result.tables["metagene_genes"]
    genes = members.loc[members["metagene"] == metagene, "gene"]
    scores = result.tables["metagene_scores"].set_index("sample")[metagene]
    scores = (scores if samples is None else scores[scores.index.isin(samples)]).sort_values(kind="stable")
    dividers = [] if threshold is None else [int((scores <= threshold).sum())]
    line = "" if threshold is None else f" The line is the threshold, {threshold:.3g}."
    reading = f"Genes run from the highest loading down, and patients from the lowest score to the highest.{line}"
    draw = partial(patients_heatmap, cohort, genes, metagene, scores, dividers=dividers)
    return draw, f"The genes of {metagene}", reading
