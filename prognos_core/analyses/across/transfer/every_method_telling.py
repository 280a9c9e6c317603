"""The leaderboard of methods that were tested in cohorts which they were not trained on."""

from functools import partial

import pandas as pd

from prognos_core.analyses.across.external_measures import ESTIMATE
from prognos_core.analyses.across.lined_up.analysis import across
from prognos_core.analyses.across.lined_up.lining_telling import listed
from prognos_core.analyses.across.transfer.every_method import MOST_GENES, CrossCohortSettings, compute
from prognos_core.analyses.across.transfer.pooled_rows import with_pooled
from prognos_core.analyses.across.transfer.pooled_rows_telling import cohort_names, pooling_methods
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import model_title
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import some
from prognos_core.figures.estimates import interval_figure
from prognos_core.methods.catalogue import MODELS, citations
from prognos_core.stats.intervals import interval_text
from prognos_core.stats.pooling import CITATIONS
from prognos_core.validation.scoring import METRIC_TITLES

BOARD, LEFT_OUT, PAIRS = "Leaderboard", "Each cohort left out", "Train on one, test on another"


def _cell(row: pd.Series, form: str = ".2f", prefix: str = "") -> str:
    estimate, low, high = (row[prefix + name] for name in ESTIMATE)
    return "" if pd.isna(estimate) else interval_text(estimate, low, high, form, label="")


def _leaderboard(metrics: pd.DataFrame, leads: pd.DataFrame, pairs: pd.DataFrame, cohorts: int) -> pd.DataFrame:
    """Best first. A model that failed somewhere comes last, since its cohorts may be the easier ones."""
    board = metrics[metrics["pooled"]].set_index("model")[[*ESTIMATE, "i2", "cohorts"]]
    board = board.assign(whole=board["cohorts"] == cohorts).sort_values(
        ["whole", "estimate"], ascending=False, kind="stable"
    )
    leads = leads[leads["pooled"]]
    for prefix, reference in (("behind_", board.index[:1]), ("gain_", board.index.intersection(["clinical"]))):
        if len(reference):
            board = board.join(leads[leads["less"] == reference[0]].set_index("model")[ESTIMATE].add_prefix(prefix))
    board = board.join(pairs.groupby("model")["estimate"].mean().rename("mean_of_pairs"))
    return board.drop(columns="whole").reset_index()


def _verdict(board: pd.DataFrame, titles: dict[str, str], metric: str, cohorts: Cohorts) -> Verdict:
    if board.empty:
        return Verdict("No model could be judged in two cohorts. The notes say why.")
    best, rest = board.iloc[0], board.iloc[1:]
    answer = f"With each of {len(cohorts)} cohorts left out in turn, “{titles[best['model']]}” does best"
    if not best["low"] > 0.5:
        answer += ", but not clearly better than chance"
    elif len(rest):
        close = int((~(rest["behind_high"] < 0)).sum())
        others = "any other" if close == len(rest) else f"{close} of the {len(rest)} others"
        answer += f", but is not clearly ahead of {others}" if close else ", and clearly so"
    shown = board[(board.index < 3) | (board["model"] == "clinical")]
    keys = [Key.of(f"{titles[row['model']]}, {metric}", interval_text(*row[ESTIMATE])) for _, row in shown.iterrows()]
    verdict = Verdict(f"{answer}.", keys)
    if len(rest):
        verdict.details.append("The leader's figure flatters a little, since it is picked after the fact.")
    return verdict


def _add_board(result: Result, board: pd.DataFrame, titles: dict[str, str], metric: str) -> None:
    named = board.set_index(board["model"].map(titles))
    reading = (
        f"{metric} in a cohort that was left out of training, pooled over the cohorts, with its 95% interval. Dotted "
        "is chance. The differences in the table are paired, and tell models apart better than these bars."
    )
    result.add_figure("leaderboard", partial(interval_figure, named, f"Pooled {metric}", 0.5), BOARD, reading, BOARD)
    shown = pd.DataFrame({"Model": named.index, metric: board.apply(_cell, axis=1)})
    for prefix, title in (("behind_", "Less the leader"), ("gain_", "Less clinical only")):
        if f"{prefix}low" in board:
            shown[title] = [_cell(row, "+.3f", prefix) for _, row in board.iterrows()]
    shown = shown.assign(**{"I²": board["i2"].map("{:.0%}".format), "Trained on one cohort": board["mean_of_pairs"]})
    text = "The last column is the mean over all pairs of a training and a test cohort."
    result.add_table("leaderboard", board, "Pooled over the cohorts that were left out", text, BOARD, shown)


def _wide(table: pd.DataFrame, rows: dict[str, pd.Series], columns: pd.Series) -> pd.DataFrame:
    """A column for each test cohort, with all in their first order."""
    cells = table.assign(**rows, column=columns, cell=table.apply(_cell, axis=1))
    wide = cells.pivot_table("cell", list(rows), "column", "first", sort=False).fillna("")
    return wide.rename_axis(columns=None).reset_index(allow_duplicates=True)


def _methods(numbers: Numbers, cohorts: Cohorts, settings: CrossCohortSettings) -> str:
    variables = some(map(cohorts.label, numbers["variables"]), 20)
    text = (
        "Each method was trained on each cohort and tested on each other one, and then on all cohorts but one and "
        f"tested on that (seed {settings.seed}). "
    )
    if numbers["genes"]:
        text += (
            f"It was given up to {MOST_GENES:,} of the {numbers['genes']:,} genes that all cohorts share, those most "
            "variable in the training cohorts, standardised within each cohort without use of the outcome. "
        )
    text += f"The clinical variables were {variables}. " if variables else "No clinical variable was used. "
    if cohorts[0].target().horizon and len(cohorts) > 2:
        text += (
            "Where several cohorts trained a model, each one's times were replaced by its cumulative hazard, so that "
            "each kept a baseline of its own. "
        )
    text += "Intervals came from a bootstrap of the test patients, and leave out the chance in training. "
    return text + pooling_methods(settings.interval)


def _tell_inputs(result: Result, numbers: Numbers, cohorts: Cohorts, settings: CrossCohortSettings) -> None:
    verdict = result.verdict
    unused = dict.fromkeys(n for cohort in cohorts for n in cohort.covariates if n not in numbers["variables"])
    if unused and not settings.genes_only:
        names = some(map(cohorts.label, unused), 20)
        verdict.cautions.append(f"No model uses {names}: not every cohort has them, with two or more values (`map`).")
    if numbers["genes"]:
        verdict.details.append(f"The cohorts share {numbers['genes']:,} genes.")
    for model, trainers, why in numbers["failures"]:
        trained = listed([cohorts.names[at] for at in trainers])
        result.notes.append(f"“{model_title(model)}” could not be trained on {trained}. {why}")
    if failed := dict.fromkeys(f"“{model_title(model)}”" for model, *_ in numbers["failures"]):
        verdict.cautions.append(f"Judged in fewer cohorts or pairs, since a fit failed: {some(failed, 20)}.")
    for name, scores in zip(cohorts.names, numbers["scores"], strict=True):
        verdict.cautions += [f"In {name}: {text}" for score in scores for text in score["cautions"]]
        result.methods += "".join(f" In {name}, {score['methods']}" for score in scores)
        result.notes += [note for score in scores for note in score["notes"]]
        result.citations += [score["citation"] for score in scores if score["citation"]]


@across("cross-cohort", "Every method across cohorts", CrossCohortSettings, compute)
def cross_cohort(numbers: Numbers, cohorts: Cohorts, settings: CrossCohortSettings) -> Result:
    """Train each method on some cohorts and test it on another: the fair leaderboard.

    Tables: `metrics`, with each cohort left out in turn and then the cohort 'pooled'; `pairs`, trained on one cohort
    and tested on each other; `leaderboard` and `differences`.
    """
    names, metric = dict(enumerate(cohorts.names)), METRIC_TITLES[cohorts[0].target().metric]
    table = numbers["left_out"].sort_values("tested", kind="stable")
    table = table.assign(cohort=table["tested"].map(names))[
        ["model", "less", "cohort", "metric", *ESTIMATE, "patients", "events"]
    ]
    table = with_pooled(table, ["model", "less"], settings.interval == "hartung-knapp")
    metrics, leads = table[table["less"] == ""].drop(columns="less"), table[table["less"] != ""]
    pairs = numbers["pairs"].sort_values(["trained", "tested"])
    pairs = pairs.assign(trained_on=pairs["trained"].map(names), cohort=pairs["tested"].map(names))
    pairs = pairs[["model", "trained_on", "cohort", "metric", *ESTIMATE]]
    titles = {name: model_title(name) for name in (*metrics["model"], *pairs["model"])}
    titles |= {score["name"]: score["title"] for score in numbers["scores"][0]}
    board = _leaderboard(metrics, leads, pairs, len(cohorts))
    result = Result(_verdict(board, titles, metric, cohorts), methods=_methods(numbers, cohorts, settings))
    result.citations = [*citations([name for name in titles if name in MODELS]), *CITATIONS]
    _tell_inputs(result, numbers, cohorts, settings)
    if len(board):
        _add_board(result, board, titles, metric)
    models = metrics["model"].map(titles)
    shown = _wide(metrics, {"Model": models}, cohort_names(metrics))
    text = f"{metric} with its 95% interval. Each column's cohort is tested by a model of all the others."
    result.add_table("metrics", metrics, LEFT_OUT, text, LEFT_OUT, shown)
    if len(pairs):
        order = pairs.iloc[pd.factorize(pairs["model"])[0].argsort(kind="stable")]
        shown = _wide(order, {"Model": order["model"].map(titles), "Trained on": order["trained_on"]}, order["cohort"])
        shown = shown[["Model", "Trained on", *(name for name in cohorts.names if name in shown)]]
        result.add_table(
            "pairs", order, PAIRS, f"{metric} with its 95% interval, in each column's cohort.", PAIRS, shown
        )
    result.add_table("differences", leads, "Paired differences, with each cohort left out")
    return of_models(result, cohorts[0])
