"""The result of Cox models."""

from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.cox.models import CoxSettings, compute
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.survival.group_comparison_telling import (
    in_sentence,
    ratio_key,
    relabel,
    with_labels,
)
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import VERBS
from prognos_core.figures.survival.diagnostics import residuals_figure
from prognos_core.figures.survival.forest import READING, forest_figure
from prognos_core.stats.intervals import p_text

GRAMBSCH = (
    "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 81(3): 515-526."
)
_EVENTS_PER_TERM = 5
_HAZARDS = "Proportional hazards"


def _add_subgroups(result: Result, numbers: Numbers, cohort: Cohort) -> None:
    factor, divisions = numbers["factors"][0], [division.labelled(cohort) for division in numbers["divisions"]]
    name = factor.labelled(cohort).name
    labels = {term: relabel(term, factor, cohort) for term in numbers["subgroups"]["term"]}
    for named, seen in zip(numbers["divisions"], divisions, strict=True):
        labels[named.factor.name] = seen.factor.name
        labels.update(zip(named.groups.categories, seen.groups.categories, strict=True))
    table = with_labels(numbers["subgroups"], labels)
    # The last model of each variable is the adjusted one, if there is any.
    tests = table.drop_duplicates("variable", keep="last").set_index("variable")
    headings = {
        row.Index: f"{row.Index}: {row.model} interaction {p_text(row.interaction_p)}" for row in tests.itertuples()
    }
    cuts = "".join(f" Subgroups of {d.factor.name} were split {d.how}." for d in divisions if d.factor.numeric)
    one_term = table["term"].nunique() == 1
    rows = table["subgroup"] + ("" if one_term else ", " + table["term"])
    result.add_figure(
        "subgroups",
        partial(forest_figure, table.assign(label=rows, heading=table["variable"].map(headings))),
        f"{table['term'][0] if one_term else name} within subgroups",
        "Judge a difference between subgroups by the interaction test, and not by which intervals cross 1." + cuts,
        "Subgroups",
    )
    result.add_table("subgroups", numbers["subgroups"], "Hazard ratios within subgroups", shown=table)
    if left_out := [group for d in divisions for group in d.groups.categories if group not in set(table["subgroup"])]:
        result.notes.append(f"Subgroups without events, or in which {name} does not vary: {some(left_out)}.")
    if len(tested := tests["interaction_p"].dropna()):
        p = min(tested.min() * len(tested), 1)
        test = f"interaction {p_text(p)}" + (f", corrected for {len(tested)} tests" if len(tested) > 1 else "")
        verdict = f"differs by {tested.idxmin()}" if p < 0.05 else "does not clearly differ between subgroups"
        result.verdict.keys.insert(2, Key("Its effect", verdict, test))
    result.methods += cuts
    result.methods += " Interactions were tested by likelihood ratio; the smallest p-value was corrected by Bonferroni."


def _add_hazards_check(result: Result, numbers: Numbers, cohort: Cohort, labels: dict[str, str]) -> None:
    table, worst, p = numbers["proportional_hazards"], labels[numbers["worst"]["variable"]], numbers["worst"]["p"]
    residuals = numbers["residuals"].rename(columns=labels)
    result.add_figure(
        "residuals",
        partial(residuals_figure, residuals, numbers["event_times"], numbers["progress"], cohort.survival()),
        f"{worst} over time: the variable with the smallest p",
        "Each point is one event's scaled Schoenfeld residual. The line is level if the hazard ratio is constant.",
        _HAZARDS,
    )
    text = "A small p says that a hazard ratio changes over time, so the one shown is an average."
    shown = with_labels(table, labels)
    result.add_table("proportional_hazards", table, "Tests of proportional hazards", text, _HAZARDS, shown)
    if (overall := table["p"].iloc[-1]) < 0.05:
        result.verdict.cautions.append(
            f"The ratios change over time ({p_text(overall)}), most clearly that of {worst}."
        )
    elif p < 0.05:
        result.notes.append(f"The ratio of {worst} may change over time ({p_text(p)}).")
    result.methods += " Proportional hazards were checked by score tests against Kaplan-Meier time."
    result.citations.append(GRAMBSCH)


def _verdict(rows: pd.DataFrame, p: float, noun: str, factor: Factor, *others: Factor) -> Verdict:
    """`rows` are the ratios of `factor`, and `p` its test in the fullest model."""
    fullest, name = rows[rows["model"] == rows["model"].iloc[-1]], in_sentence(factor)
    adjusted = f", adjusted for {some(map(in_sentence, others), 6)}" if others else ""
    if len(fullest) == 1:
        keys = [ratio_key(row, f"{row['model'].capitalize()} hazard") for _, row in rows.iterrows()]
        # The answer must agree with the interval beside it. A term that has none keeps the likelihood-ratio test.
        p = fullest["p"].fillna(p).iloc[0]
    else:
        keys = [Key(f"Test of {name} as a whole", p_text(p))]
        keys += [ratio_key(row, f"{row['model'].capitalize()} hazard") for _, row in fullest.iterrows()]
    ratio = fullest["hazard_ratio"].iloc[0]
    if not p < 0.05:
        return Verdict(f"Time to {noun} does not clearly differ by {name}{adjusted}.", keys)
    if len(fullest) > 1 or np.isnan(ratio):
        return Verdict(f"Time to {noun} differs by {name}{adjusted}.", keys)
    verb = VERBS.get(noun, f"have {noun}")
    if factor.numeric:
        whom = f"with {'a ' if factor.kind == 'signature' else ''}{'higher' if ratio > 1 else 'lower'} {name}"
    else:
        levels = fullest["term"].iloc[0].removeprefix(f"{factor.name}: ").split(" vs ")
        whom = f"in the group “{factor.name} {levels[0 if ratio > 1 else -1]}”"
    return Verdict(f"Patients {whom} {verb} sooner{adjusted}.", keys)


@analysis("cox", "Cox models", CoxSettings, compute, once=True)
def cox(numbers: Numbers, cohort: Cohort, settings: CoxSettings) -> Result:
    """Crude and adjusted hazard ratios of a factor: do they hold over time, and in every subgroup?

    Tables: `hazard_ratios`, `proportional_hazards` and, if asked for, `subgroups` with the tests of interaction.
    """
    ratios, patients, events, terms = (numbers[key] for key in ("hazard_ratios", "patients", "events", "terms"))
    owners = {factor.column().name: factor for factor in numbers["factors"]}
    pairs = ratios[["variable", "term"]].to_numpy()
    labels = {text: relabel(text, owners[pair[0]], cohort) for pair in pairs for text in pair}
    table, factors = with_labels(ratios, labels), [factor.labelled(cohort) for factor in numbers["factors"]]
    own = table[(ratios["variable"] == numbers["factors"][0].column().name).to_numpy()]
    result = Result(
        _verdict(own, numbers["p"], cohort.survival().noun, *factors),
        f"Cox models of {factors[0].name}",
        "".join(f"{text} " for text in dict.fromkeys(each.methods for each in factors) if text)
        + "Hazard ratios came from Cox models with Efron's method for ties and Wald intervals, on complete cases "
        f"({patients:,} patients and {events:,} events in the full model). Genes and scores were scaled to unit SD.",
        [citation for each in factors for citation in each.citations],
        [note for each in factors for note in each.notes],
    )
    if patients < len(cohort):
        result.verdict.cautions.append(f"{patients:,} of {len(cohort):,} patients have every value.")
    if events < _EVENTS_PER_TERM * terms:
        result.verdict.cautions.append(
            f"Events ({events}) are few for the terms ({terms}), so the ratios are unstable."
        )
    result.notes += [f"{row.term} ({row.model}): {row.note}." for row in table.itertuples() if row.note]
    draw = partial(forest_figure, table.assign(label=table["term"], heading=""))
    result.add_figure("forest", draw, f"Hazard ratios for {cohort.survival().noun}", READING, "Forest plot")
    text = "Each model uses the patients who have all its values."
    result.add_table("hazard_ratios", ratios, "Hazard ratios", text, shown=table)
    if "subgroups" in numbers:
        _add_subgroups(result, numbers, cohort)
    if "proportional_hazards" in numbers:
        _add_hazards_check(result, numbers, cohort, labels)
    return result
