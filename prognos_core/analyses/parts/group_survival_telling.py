"""Survival by group, as a figure and a table of any result."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.parts.group_survival import GroupSurvival, name_of_ratio, name_of_test
from prognos_core.analyses.result import Key, Result
from prognos_core.analyses.titles import classes_seen
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.event_names import event_verb
from prognos_core.data.outcome import Survival
from prognos_core.figures.survival.kaplan_meier import curve_reading, kaplan_meier_figure
from prognos_core.figures.theme import group_colours
from prognos_core.stats.intervals import p_text, ratio_interval
from prognos_core.stats.survival.curves import KaplanMeier, curves_by_group, incidence_table, log_rank

SECTION = "Kaplan-Meier"
INCIDENCE = "Cumulative incidence"
_FEW_AT_RISK = 10
_LATE_START = 0.1  # of the median time
MOST_RATIOS_DRAWN = 3
_SHORT_CONTRAST = 12


def _compared(outcome: Survival) -> str:
    return f"{'Time to' if outcome.causes is None else 'The incidence of'} {outcome.noun}"


def curve_methods(outcome: Survival) -> str:
    text = "Curves are Kaplan-Meier estimates, with 95% intervals from Greenwood's variance on the log scale."
    if outcome.causes is not None:
        other = f", with {outcome.competing_name} as a competing event" if outcome.competing_name else ""
        text = (
            f"Curves are Aalen-Johansen estimates of cumulative incidence{other}, and have 95% intervals from the "
            "delta method on the log scale."
        )
    return text + ("" if outcome.entry is None else " Patients were at risk only after their entry (left truncation).")


def _thin_start(curves: dict[str, KaplanMeier]) -> list[str]:
    """With delayed entry, an early event among very few pulls the whole curve down."""
    cautions = []
    for name, curve in curves.items():
        thin = (curve.events > 0) & (curve.at_risk < _FEW_AT_RISK) & (curve.time <= curve.entries.max(initial=-1))
        if (thin := thin & (curve.time < np.median(curve.time))).any():
            cautions.append(
                f"In “{name}”, only {curve.at_risk[thin].min()} had entered and were at risk at an early event, which "
                "moves all of the curve after it. Hazard ratios and tests are hardly affected."
            )
    return cautions


def _unseen_start(curves: dict[str, KaplanMeier], outcome: Survival) -> list[str]:
    """A curve stays level until its first patient enters, as if nothing could have happened before."""
    starts = [
        f"{outcome.about(curve.entries[0])} in “{name}”"
        for name, curve in curves.items()
        if len(curve.entries) == curve.patients and curve.entries[0] > _LATE_START * np.median(curve.time)
    ]
    text = (
        f"Nobody was followed before {some(starts)}. Such a curve, its median and its restricted mean hold only for "
        "patients who got that far, so they flatter a group that starts later. Hazard ratios and tests allow for this."
    )
    return [text] if starts else []


def who_fares_worse(
    outcome: Survival, groups: pd.Categorical, p: float, by: str, whom: str = "in the group “{}”"
) -> str:
    """One sentence, with its direction if `p` is small: the worst group has the most events for those expected."""
    if not p < 0.05:
        return f"{_compared(outcome)} does not clearly differ by {by}."
    observed = pd.Series(outcome.event).groupby(groups, observed=True).sum()
    worst = (observed / (observed - log_rank(outcome, groups).excess)).idxmax()
    when = "sooner" if len(observed) == 2 else "soonest"
    if outcome.causes is not None:
        when = "more often" if len(observed) == 2 else "most often"
    return f"Patients {whom.format(worst)} {event_verb(outcome.noun)} {when}."


def add_class_survival(result: Result, survival: GroupSurvival, cohort: Cohort) -> None:
    """To a verdict on a signature's calls."""
    if pd.notna(survival.p):
        outcome = replace(survival.outcome, name=cohort.survival().name)
        result.verdict.answer += f" {who_fares_worse(outcome, classes_seen(survival.groups), survival.p, 'class')}"
        test = "log-rank test" if outcome.causes is None else name_of_test(outcome)
        result.verdict.keys.append(Key(f"{_compared(outcome)} by class, {test}", p_text(survival.p)))


def contrast_lines(ratios: pd.DataFrame, outcome: Survival) -> list[str]:
    """For the corner of a figure, from a row for each contrast between its curves. Many would hide the curves."""
    if len(ratios) > MOST_RATIOS_DRAWN:
        return []
    lines, name = [], name_of_ratio(outcome)
    for row in ratios.dropna(subset="hazard_ratio").itertuples():
        gap = " " if len(row.term) <= _SHORT_CONTRAST or len(ratios) > 1 else "\n"
        lines.append(f"{row.term}:{gap}{name} {ratio_interval(row.hazard_ratio, row.low, row.high)}")
    return lines


def add_group_survival(
    result: Result,
    name: str,
    title: str,
    survival: GroupSurvival,
    cohort: Cohort,
    *,
    test: str | None = None,
    reading: str = "",
    colours: dict[str, str] | None = None,
    with_ratio: bool = True,
) -> None:
    """Groups that were fixed beforehand get their hazard ratios and the log-rank test. For others, give the lines to
    show as `test`. Turn `with_ratio` off where the cut may have been chosen after a look at the curves."""
    outcome = cohort.survival()
    # With delayed entry, Fine and Gray's ratio needs a caution that a corner has no room for.
    with_ratio = with_ratio and test is None and pd.notna(survival.p) and not outcome.demands >= {"entry", "causes"}
    line = f"{name_of_test(outcome)} {p_text(survival.p)}" if test is None else test
    if with_ratio:
        line = "\n".join([*contrast_lines(survival.ratios(), outcome), line])
    colours = colours or group_colours(survival.groups.categories)
    curves = curves_by_group(survival.outcome, survival.groups)
    draw, competing = partial(kaplan_meier_figure, curves, outcome, line, colours), outcome.causes is not None
    reading = f"{curve_reading(outcome)} {reading}".strip()
    result.add_figure(name, draw, title, reading, INCIDENCE if competing else SECTION)
    cautions = (*_unseen_start(curves, outcome), *_thin_start(curves))
    result.verdict.cautions += [caution for caution in cautions if caution not in result.verdict.cautions]
    shown, medians = survival.medians.assign(group=list(curves)), f"{title}: {median_title(outcome).lower()}"
    text = f"An empty median was not reached. {outcome.unit_note}".strip()
    result.add_table(name, survival.medians, medians, text, "", shown)
    if competing and "incidence" not in result.tables:
        text = f"With 95% intervals, at each event. The competing incidence is of {outcome.competing_noun}."
        shown = incidence_table(curves)
        table = shown.replace({"group": dict(zip(curves, survival.medians["group"], strict=True))})
        result.add_table("incidence", table, f"{title}: cumulative incidence", text, "", shown)


def median_title(outcome: Survival) -> str:
    return "Median survival" if outcome.causes is None else "Time to an incidence of one half"
