"""A frozen score's ratios, gain and subgroups in words, and its results as an entry on the model's card."""

from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.across.external_measures import ESTIMATE
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.event_names import event_words
from prognos_core.data.labels import Labelled
from prognos_core.data.outcome import Outcome
from prognos_core.data.sources.source import Upload
from prognos_core.figures.estimates import lines_figure
from prognos_core.figures.survival.kaplan_meier import time_title
from prognos_core.figures.survival.pooled_forest import pooled_forest
from prognos_core.frozen.card import Card, Validation
from prognos_core.frozen.file import MODEL_FILE, load_model, model_bytes
from prognos_core.frozen.model import with_card
from prognos_core.frozen.origin import public_origin
from prognos_core.stats.intervals import interval_text, p_text, ratio_interval
from prognos_core.validation.scoring import METRIC_TITLES

SUMMARY, SUBGROUPS, OVER_TIME = "Summary", "Subgroups", "AUC over time"
EVERYONE = "All patients"
MEASURES_READING = (
    "With 95% intervals. Ratios are per SD of the score in the whole cohort. Observed over expected and the slope are "
    "1 for perfect probabilities: below 1, the risks are too high, or too far apart. The clinical variables are "
    "weighted in the cohort itself, so the rows with them, and the gain, are cross-validated there."
)
MEASURES_METHODS = (
    "The score's {ratio} ratio per SD was estimated alone and beside the clinical variables, in patients without "
    "gaps. Its gain over those variables came from 2 repeats of 5-fold cross-validation within the cohort, which "
    "refitted only the weights of the variables and of the whole score."
)
_FORMS = {"expected": ".0%", "observed": ".0%", "gain": "+.3f", "lead": "+.3f"}


def same_endpoint(card: Card, outcome: Outcome) -> bool:
    """By the training cohort's name for it, or by what the model's maker called it."""
    return event_words(outcome.name).casefold() in (event_words(card.endpoint).casefold(), card.event.casefold())


def measure_titles(target: Outcome) -> dict[str, str]:
    """In the order of a table."""
    main, by = METRIC_TITLES[target.metric], f" at {target.at()}" if target.horizon else ""
    return {
        "patients": "Patients (events)",
        "ratio": f"{target.ratio.capitalize()} ratio per SD",
        "adjusted_ratio": f"Adjusted {target.ratio} ratio per SD",
        target.metric: main,
        "clinical_c": f"{main}, clinical variables",
        "combined_c": f"{main}, clinical and score",
        "gain": f"Gain in {main}",
        "auc": f"AUC{by}",
        "expected": f"Predicted risk{by}",
        "observed": f"Observed risk{by}",
        "observed_expected": "Observed over expected",
        "calibration_slope": "Calibration slope",
    }


def measure_text(metric: str, estimate: float, low: float, high: float) -> str:
    if metric.endswith("ratio") and 0 < low < 0.01:
        return ratio_interval(estimate, low, high)
    return "not estimable" if np.isnan(estimate) else interval_text(estimate, low, high, _FORMS.get(metric, ".2f"))


def side_by_side(table: pd.DataFrame, columns: pd.Series, titles: dict[str, str]) -> pd.DataFrame:
    """As a paper prints it: a row for each of the measures in `titles`, and a column for each value of `columns`."""
    shown = {}
    for name, rows in table.groupby(columns, sort=False):
        cells = rows[["metric", *ESTIMATE]].itertuples(index=False)
        shown[name] = {row[0]: measure_text(*row).replace("95% CI ", "") for row in cells}
        shown[name]["patients"] = f"{rows['patients'].max():,.0f} ({rows['events'].max():,.0f})"
    seen = pd.DataFrame(shown).reindex(list(titles)).dropna(how="all").rename(index=titles)
    return seen.fillna("").reset_index(names="Measure", allow_duplicates=True)


def subgroup_names(table: pd.DataFrame, names: Labelled) -> pd.Series:
    pairs = zip(table["variable"], table["subgroup"], strict=True)
    return pd.Series(
        [f"{names.label(v)} {names.level(v, level)}" if v else EVERYONE for v, level in pairs], table.index
    )


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of all patients, by metric."""
    return table[table["variable"] == ""].set_index("metric")


def measure_key(rows: pd.DataFrame, metric: str, target: Outcome) -> Key:
    return Key.of(measure_titles(target)[metric], measure_text(metric, *rows.loc[metric, ESTIMATE]))


def adds_text(rows: pd.DataFrame) -> str:
    """What the adjusted ratio says of a score. Only the gain can say that it predicts better."""
    ratio = rows.loc["adjusted_ratio"]
    if ratio["high"] < 1:
        return "points the wrong way beside the clinical variables"
    if not ratio["low"] > 1:
        return "does not clearly add to the clinical variables"
    if "gain" not in rows.index or pd.isna(gain := rows.loc["gain", "low"]):
        return "is independently prognostic"
    return "is independently prognostic, " + (
        "and improves prediction" if gain > 0 else "with no clear gain in prediction"
    )


def add_interaction(verdict: Verdict, variable: str, p: float, target: Outcome) -> None:
    if not np.isnan(p):
        said, differs = (verdict.cautions, "differs") if p < 0.05 else (verdict.details, "does not clearly differ")
        said.append(f"The score's {target.ratio} ratio {differs} by {variable} (interaction {p_text(p)}).")


def unstable_ratio(rows: pd.DataFrame) -> list[str]:
    """A caution where adjusting widens the interval threefold: about 90% of the score is then the clinic's."""
    ratios = rows.reindex(["ratio", "adjusted_ratio"])
    with np.errstate(divide="ignore", invalid="ignore"):
        crude, adjusted = np.log(ratios["high"].to_numpy(float) / ratios["low"].to_numpy(float))
    if not adjusted > 3 * crude:
        return []
    return [
        "The score largely repeats the clinical variables, so its adjusted ratio per SD is unstable and may be "
        "extreme. Judge it by the gain in prediction, or validate a model of the genes alone."
    ]


def _tell_ratio(result: Result, cohort: Cohort, rows: pd.DataFrame, adjusted_for: list[str]) -> None:
    verdict, target = result.verdict, cohort.target()
    adjusted = "adjusted_ratio" in rows.index and pd.notna(rows.loc["adjusted_ratio", "estimate"])
    if (metric := "adjusted_ratio" if adjusted else "ratio") not in rows.index:
        return
    # After the model's own figures, unless that would push the observed risk out of view.
    verdict.keys.insert(1 if len(verdict.keys) < 4 else 4, measure_key(rows, metric, target))
    if adjusted:
        ratio = rows.loc[metric]
        verdict.answer += f" Its score {adds_text(rows)}."
        verdict.cautions += unstable_ratio(rows)
        verdict.details.append(
            f"The ratio is adjusted for {some(map(cohort.label, adjusted_for), 20)}, in the {ratio['patients']:,} "
            "patients without gaps."
        )
    elif adjusted_for:
        verdict.details.append("The score has no adjusted ratio: it repeats the clinical variables, or events are few.")
    if "gain" in rows.index:
        verdict.details.append(measure_key(rows, "gain", target).text)


def add_measures(result: Result, cohort: Cohort, numbers: Numbers) -> None:
    """`cohort` has the patients who were judged, with their outcome in the model's terms."""
    table, target = numbers["measures"], cohort.target()
    _tell_ratio(result, cohort, overall(table), numbers["adjusted_for"])
    if numbers["adjusted_for"]:
        result.methods += f" {MEASURES_METHODS.format(ratio=target.ratio)}"
    names = subgroup_names(table, cohort)
    ratios = table.assign(label=names, heading=table["metric"].map(measure_titles(target)), pooled=False)
    if (ratios := ratios[ratios["metric"].isin(("ratio", "adjusted_ratio"))])["estimate"].notna().any():
        title, reading = measure_titles(target)["ratio"], "Right of the dotted line, a higher score is a higher risk."
        result.add_figure("ratios", partial(pooled_forest, ratios, title), title, reading, SUMMARY)
    shown = side_by_side(table, names, measure_titles(target))
    result.add_table("measures", table, "The model in this cohort", MEASURES_READING, SUMMARY, shown)
    for variable, rows in table[table["variable"] != ""].groupby("variable", sort=False):
        add_interaction(result.verdict, cohort.label(str(variable)), rows["interaction_p"].iloc[0], target)
    if len(course := numbers.get("auc_over_time", ())) > 1:
        draw = partial(lines_figure, course.assign(model="AUC"), "time", time_title(target), "AUC", 0.5)
        reading = "Events by each time against patients still without one, with 95% intervals. Dotted is chance."
        result.add_figure("auc_over_time", lambda: draw().update_layout(showlegend=False), OVER_TIME, reading)
        result.add_table("auc_over_time", course, OVER_TIME, target.unit_note)


def card_measures(rows: pd.DataFrame) -> dict[str, tuple[float, float, float]]:
    known = rows[ESTIMATE].dropna(subset="estimate").astype(float).round(6)
    return {metric: (estimate, low, high) for metric, estimate, low, high in known.itertuples()}


def validation_entry(card: Card, cohort: Cohort, numbers: Numbers, rules: tuple[str, ...] = ()) -> Validation:
    """For the card. `rules` are any filters that the cohort's name does not tell of."""
    target, rows = cohort.target(), overall(numbers["measures"])
    absent = some(map(card.label, numbers["absent"]), 20)
    caveats = {
        f"only {' and '.join(rules)}": rules,
        "another platform, standardised": numbers["harmonised"],
        f"without {absent}": absent,
        "not checked for training patients": not numbers["overlap"]["checked"],
    }
    return Validation(
        public_origin(cohort)[0],
        (numbers["key"],),
        int(rows["patients"].max()),
        int(rows["events"].max()),
        card_measures(rows),
        numbers["at"],
        "" if same_endpoint(card, target) else cohort.predicted(),
        tuple(text for text, holds in caveats.items() if holds),
    )


def attach(result: Result, model: bytes, entries: list[Validation]) -> None:
    """Offers the model's file with these results on its card."""

    def content() -> bytes:
        # Opened with its trial, so that a later version cannot save it again with other predictions.
        frozen = load_model(Upload(MODEL_FILE, model)).parts
        return model_bytes(with_card(frozen, validations=frozen.card.with_validations(entries).validations))

    result.files[MODEL_FILE] = content


def unlike_competing(card: Card, cohort: Cohort) -> list[str]:
    """Where only one of model and cohort has a competing event, predicted and observed risks mean different things."""
    if card.horizon is None or bool(card.competing) == (cohort.survival().causes is not None):
        return []
    if not card.competing:
        return ["The model was trained without a competing event, so it will tend to overstate this cohort's risks."]
    return [
        f"The model allows for {card.competing}, and this cohort has no competing event. If any were censored, its "
        "observed risks are too high: name them (`competing_value`)."
    ]
