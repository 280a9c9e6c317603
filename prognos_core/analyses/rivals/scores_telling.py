"""The result of comparing fixed scores."""

from functools import partial

import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.circularity import Independence
from prognos_core.analyses.circularity_telling import tell_origin
from prognos_core.analyses.parts.gene_evidence_telling import gain_key
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.rivals.adjusted import ALL, NOTHING
from prognos_core.analyses.rivals.as_models_telling import add_scores
from prognos_core.analyses.rivals.scores import ScoresSettings, compute
from prognos_core.analyses.titles import distinct
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted, some
from prognos_core.figures.performance.scores import correlation_figure, paired_figure, ratio_figure
from prognos_core.readers.genes.published_scores import PROLIFERATION, PUBLISHED
from prognos_core.stats.intervals import interval_text
from prognos_core.validation.scoring import METRIC_TITLES

_SECTION = "Scores"
_EVENTS_PER_TERM = 5


def _key(label: str, row: pd.Series, estimate: str = "estimate") -> Key:
    return Key.of(label, interval_text(*row[[estimate, "low", "high"]]))


def _adjustments(table: pd.DataFrame, titles: dict[str, str]) -> list[str]:
    def words(name: str, with_clinical: bool) -> str:
        if name == NOTHING:
            return "Clinical variables" if with_clinical else "Nothing"
        return (titles | {ALL: "All their scores"})[name] + (" and clinical" if with_clinical else "")

    return list(map(words, table["adjusted_for"], table["with_clinical"], strict=True))


def _mine_verdict(numbers: Numbers, cohort: Cohort, titles: dict[str, str]) -> Verdict:
    """To have something of its own, it must outlast every adjustment. That needs no correction for their number."""
    table, mine, ratio = numbers["adjusted"], f"“{titles[numbers['mine']]}”", cohort.target().ratio
    crude, full, clinic = table.iloc[0], table.iloc[-1], ["the clinical variables"] if numbers["covariates"] else []
    theirs = [f"“{title}”" for name, title in titles.items() if name != numbers["mine"]]
    others = " and ".join(([f"the {len(theirs)} other scores"] if len(theirs) > 1 else theirs) + clinic)
    hardest = table[table["with_clinical"] == bool(clinic)]
    direction = "higher" if full["ratio"] > 1 else "lower"
    if pd.isna(full["ratio"]):
        answer = f"The effect of {mine} cannot be estimated{f' beside {others}' if others else ''}: {full['note']}."
    elif (hardest["low"] > 1).all() or (hardest["high"] < 1).all():
        answer = f"A higher {mine} goes with a {direction} risk{f', even beside {others}' if others else ''}."
    elif crude["p"] < 0.05:
        answer = f"{mine} goes with the outcome, but there is no clear evidence that it adds to {others}."
    else:
        adds = f", or adds to {others}" if others else ""
        answer = f"There is no clear evidence that {mine} goes with the outcome{adds}."
    rows = {"unadjusted": crude} | ({"adjusted for all": full} if others else {})
    keys = [
        _key(f"{ratio.capitalize()} ratio per SD, {name}", row, "ratio")
        for name, row in rows.items()
        if pd.notna(row["ratio"])
    ]
    verdict = Verdict(answer, keys)
    if numbers["gain"]:
        metric = METRIC_TITLES[numbers["performance"]["metric"].iloc[0]]
        keys.append(gain_key(f"Held-out gain in {metric} from adding it", pd.Series(numbers["gain"])))
    if full["events"] < _EVENTS_PER_TERM * full["terms"]:
        verdict.cautions.append(
            f"The fullest model has {full['terms']:.0f} terms for {counted(int(full['events']), 'event')}, so its "
            "ratio is unsteady. The rows with one rival each are safer."
        )
    if PROLIFERATION in numbers["skipped"]:
        verdict.cautions.append("It could not be adjusted for proliferation, too few of whose genes are measured.")
    return verdict


def _ranking_verdict(numbers: Numbers, titles: dict[str, str]) -> Verdict:
    """Every interval is one of several, so the answer only counts them."""
    table = numbers["performance"].dropna(subset="estimate")
    alone, metric = table[~table["with_clinical"]], METRIC_TITLES[table["metric"].iloc[0]]
    best, good = alone.loc[alone["estimate"].idxmax()], (alone["low"] > 0.5).sum()
    title, several = f"“{titles[best['score']]}”", len(alone) > 1
    if several:
        count = "All" if good == len(alone) else f"{good or 'None'} of the"
        answer = f"{count} {len(alone)} scores {'predicts' if good < 2 else 'predict'}"
    else:
        answer = f"{title} {'predicts' if good else 'does not predict'}"
    answer += " clearly better than chance"
    keys = [_key(f"{metric} of {title}{', the highest' if several else ''}", best)]
    if numbers["covariates"]:
        adding = (table["gain_low"] > 0).sum()
        if several:
            answer += f", and {adding or 'none'} clearly add{'s' if adding < 2 else ''} to the clinical variables"
        else:
            answer += f"; it {'clearly adds' if adding else 'does not clearly add'} to the clinical variables"
        for _, row in table[table["score"] == "clinical"].iterrows():
            keys.append(_key(f"{metric} of the clinical variables", row))
    details = ["The intervals are not widened for the number of scores."] if several else []
    return Verdict(f"{answer}.", keys, details=details)


def _verdict(numbers: Numbers, cohort: Cohort, titles: dict[str, str]) -> Verdict:
    if "adjusted" in numbers:
        return _mine_verdict(numbers, cohort, titles)
    if "performance" in numbers:
        return _ranking_verdict(numbers, titles)
    answer = f"{counted(len(titles), 'score')} computed. To judge {'them' if titles.keys() - [*titles][:1] else 'it'}"
    return Verdict(f"{answer}, choose an outcome.", [Key("Scores", str(len(titles)))])


def _cell(table: pd.DataFrame, columns: list[str], form: str = ".2f") -> list[str]:
    rows = table[columns].to_numpy(float)
    return ["" if pd.isna(x) else interval_text(x, low, high, form, label="") for x, low, high in rows]


def _add_adjusted(result: Result, numbers: Numbers, cohort: Cohort, titles: dict[str, str]) -> None:
    table, heading = numbers["adjusted"], f"{cohort.target().ratio.capitalize()} ratio per SD"
    words = _adjustments(table, titles)
    points = table.rename(columns={"ratio": "estimate"}).set_axis(words).dropna(subset="estimate")
    title = f"“{titles[numbers['mine']]}”, adjusted for theirs"
    reading = "Each row adjusts for what it names. A ratio that falls towards 1 was that rival's information."
    result.add_figure("adjusted", partial(ratio_figure, points, heading), title, reading, _SECTION)
    shown = pd.DataFrame({"Adjusted for": words, f"{heading} (95% CI)": _cell(table, ["ratio", "low", "high"])})
    shown = shown.join(table[["p", "patients", "events", *(["note"] if table["note"].any() else [])]])
    result.add_table("adjusted", table, title, "On the patients who have every value in the row.", shown=shown)
    model = "Cox" if cohort.target().ratio == "hazard" else "logistic"
    result.methods += f" Ratios per SD came from {model} regression on complete cases, with Wald intervals."


def _add_performance(result: Result, numbers: Numbers, settings: ScoresSettings, titles: dict[str, str]) -> None:
    table = numbers["performance"]
    metric, named = METRIC_TITLES[table["metric"].iloc[0]], titles | {"clinical": "Clinical only"}
    seen = table.assign(score=table["score"].map(named))
    seen["kind"] = seen["with_clinical"].map({False: "Alone", True: "With the clinical variables"})
    baseline = seen.loc[table["score"] == "clinical", "estimate"]
    draw = partial(paired_figure, seen, f"Held-out {metric}", [0.5, *baseline.dropna()])
    lines, beside = ("chance and clinical only", " and with the clinic") if len(baseline) else ("chance", "")
    reading = f"Means over splits with 95% intervals. The lines mark {lines}."
    result.add_figure("performance", draw, f"{metric}, alone{beside}", reading, _SECTION)
    shown = seen.assign(cell=_cell(seen, ["estimate", "low", "high"])).pivot(
        index="score", columns="kind", values="cell"
    )
    if len(baseline):
        gains = seen[seen["with_clinical"]].set_index("score")
        shown["Gain over clinical"] = pd.Series(_cell(gains, ["gain", "gain_low", "gain_high"], "+.2f"), gains.index)
    shown = shown.loc[seen["score"].unique()].fillna("").rename_axis(columns=None).reset_index()
    result.add_table("performance", table, f"Held-out {metric}", "With 95% intervals.", _SECTION, shown)
    result.methods += (
        f" {metric} came from {settings.plan().describe()} (seed {settings.seed}). Genes were centred and scaled, and "
        "the weights of scores and clinical variables learned, on the training side of each split."
    )
    result.notes += [f"A model could not be fitted in some splits. {reason}" for reason in numbers["failures"]]


@analysis("scores", "Published scores", ScoresSettings, compute)
def scores(numbers: Numbers, cohort: Cohort, settings: ScoresSettings) -> Result:
    """Compute published scores and your own, judge each alone and with the clinic, and adjust `mine` for the others.

    The main tables are scores, coverage, correlations, performance and adjusted.
    """
    words = {each["name"]: each["title"] for each in numbers["described"]}
    titles = distinct(words, lambda name: cohort.label(name) if name in numbers["columns"] else words[name])
    result = Result(_verdict(numbers, cohort, titles))
    add_scores(result, numbers["described"])
    result.methods = result.methods.strip()
    if "adjusted" in numbers:
        _add_adjusted(result, numbers, cohort, titles)
    if "performance" in numbers:
        _add_performance(result, numbers, settings, titles)
    correlations = numbers["correlations"].set_index("score").rename(index=titles, columns=titles)
    if len(titles) > 1:
        reading = "Spearman's correlations. Scores that agree closely can add little to each other."
        result.add_figure("correlations", partial(correlation_figure, correlations), "Correlations", reading, _SECTION)
    result.add_table("correlations", numbers["correlations"], "Correlations", shown=correlations.reset_index())
    coverage = numbers["coverage"]
    sources = [PUBLISHED[name].patients or "no patients" if name in PUBLISHED else "" for name in titles]
    measured = [
        f"{row.measured:,} of {row.genes:,} ({row.share:.0%})" if row.genes else "" for row in coverage.itertuples()
    ]
    shown = {"Score": [*titles.values()], "Genes measured": measured, "Samples scored": coverage["samples"]}
    shown = pd.DataFrame(shown | {"Derived from": sources})
    result.add_table("coverage", coverage, "Coverage", "A score with genes missing is a weaker rival.", _SECTION, shown)
    table = numbers["scores"]
    result.add_table(
        "scores", table, "Each sample's scores", "Higher is a higher risk.", shown=table.rename(columns=titles)
    )
    for check in numbers.get("checks", ()):
        tell_origin(result, Independence(**check))
    if skipped := numbers["skipped"]:
        result.verdict.details.append(
            f"Left out: {some([PUBLISHED[name].title for name in skipped])}. The notes say why."
        )
    result.notes += [*skipped.values(), *numbers.get("notes", ())]
    return of_models(result, cohort)
