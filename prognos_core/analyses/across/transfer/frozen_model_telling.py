"""A frozen model in several cohorts, and its results pooled."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from prognos_core.analyses.across import external_measures_telling as words
from prognos_core.analyses.across.external_measures_telling import unlike_competing
from prognos_core.analyses.across.external_rivals_telling import RIVALS, add_rivals, rival_cautions, rival_table
from prognos_core.analyses.across.lined_up.analysis import across
from prognos_core.analyses.across.lined_up.lining_telling import listed
from prognos_core.analyses.across.transfer.frozen_model import FrozenAcrossSettings, at_time, compute
from prognos_core.analyses.across.transfer.pooled_rows import on_scale, with_pooled
from prognos_core.analyses.across.transfer.pooled_rows_telling import add_forest, cohort_names, pooling_methods
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.parts.citations import validation_citations
from prognos_core.analyses.parts.group_survival_telling import add_group_survival
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Numbers, Result, Verdict
from prognos_core.analyses.titles import model_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import counted, some
from prognos_core.data.labels import rule_column
from prognos_core.data.outcome import Outcome
from prognos_core.figures.estimates import lines_figure
from prognos_core.figures.survival.kaplan_meier import time_title
from prognos_core.frozen.card import Card, Validation
from prognos_core.frozen.file import stored_model
from prognos_core.frozen.model import FrozenRisk, with_cut
from prognos_core.methods.catalogue import citations
from prognos_core.stats.intervals import number_text
from prognos_core.stats.pooling import CITATIONS, pool

FORESTS, RISK_GROUPS = "Forest plots", "Risk groups"
_MUCH_HETEROGENEITY = 0.5
_HARMONISED = "Within each cohort, each gene was first given the training mean and SD, without use of the outcome."
# Each cohort's numbers, by the cohort of its judged patients.
type Judged = dict[Cohort, Numbers]


def _stacked(judged: Judged, tables: Iterable[pd.DataFrame | None]) -> pd.DataFrame:
    named = {cohort.name: table for cohort, table in zip(judged, tables, strict=True) if table is not None}
    return pd.concat(named, names=["cohort", None]).reset_index("cohort").reset_index(drop=True)


def _measures(card: Card, judged: Judged, hartung_knapp: bool) -> pd.DataFrame:
    """Which cohorts share the model's endpoint depends on what the events are called, so pooling waits until now."""
    table = _stacked(judged, (numbers["measures"] for numbers in judged.values()))
    other = [cohort.name for cohort in judged if not words.same_endpoint(card, cohort.target())]
    table = table[~(table["cohort"].isin(other) & (table["metric"] == "observed_expected"))]
    table = with_pooled(table, ["variable", "subgroup"], hartung_knapp)
    return table[~(table["pooled"] & (table["metric"] == "observed"))]


def _ratio_metric(pooled: pd.DataFrame) -> str:
    return "adjusted_ratio" if "adjusted_ratio" in set(pooled["metric"]) else "ratio"


def _verdict(table: pd.DataFrame, target: Outcome) -> Verdict:
    pooled = words.overall(table[table["pooled"]])
    if target.metric not in pooled.index:
        return Verdict("Fewer than two cohorts have enough events, so nothing could be pooled.")
    main, ratio = pooled.loc[target.metric], _ratio_metric(pooled.reset_index())
    ranks = "better than" if main["low"] > 0.5 else "worse than" if main["high"] < 0.5 else "not clearly better than"
    answer = f"Over {main['cohorts']:.0f} cohorts, the model ranks patients {ranks} chance."
    each = words.overall(table[~table["pooled"]]).loc[[target.metric], "low"].dropna()
    if not main["low"] > 0.5 and (each > 0.5).all():
        answer = f"The model ranks patients better than chance in each of {len(each)} cohorts, too few to say more."
    if ratio == "adjusted_ratio":
        answer += f" Pooled, its score {words.adds_text(pooled)}."
    shown = [metric for metric in (ratio, target.metric, "gain", "observed_expected") if metric in pooled.index]
    verdict = Verdict(answer, [words.measure_key(pooled, metric, target) for metric in shown])
    for at, metric in enumerate(shown):
        if (count := pooled.loc[metric, "cohorts"]) < main["cohorts"]:
            verdict.keys[at] = replace(key := verdict.keys[at], interval=f"{key.interval}; {count:.0f} cohorts")
    if unlike := [words.measure_titles(target)[m] for m in shown if pooled.loc[m, "i2"] > _MUCH_HETEROGENEITY]:
        verdict.cautions.append(
            f"The cohorts differ widely (I² over 50%), so the average may fit none: {listed(unlike)}."
        )
    return verdict


def _other_interval(result: Result, table: pd.DataFrame, other: pd.DataFrame, target: Outcome, name: str) -> None:
    first, second = (words.overall(each[each["pooled"]]) for each in (table, other))
    if (metric := _ratio_metric(first.reset_index())) not in first.index:
        return
    low, high = second.loc[metric, ["low", "high"]]
    text = f"The {name} interval of the {words.measure_titles(target)[metric].lower().removesuffix(' per sd')} is "
    text += f"{number_text(low)} to {number_text(high)}."
    if (low > 1) == (first.loc[metric, "low"] > 1):
        result.verdict.details.append(text)
    else:
        result.verdict.cautions.append(f"With so few cohorts, the answer depends on the kind of interval. {text}")


def _tell_cohort(verdict: Verdict, card: Card, cohort: Cohort, numbers: Numbers) -> None:
    """What was done to one cohort, or could not be."""
    cautions, details, rows = rival_cautions(numbers), [], words.overall(numbers["measures"])
    cautions += unlike_competing(card, cohort) + words.unstable_ratio(rows)
    if count := numbers["overlap"]["found"].sum():
        cautions.append(f"Left out, since the model learned from them: {counted(count, 'patient')}.")
    if not numbers["overlap"]["checked"]:
        cautions.append("Whether any are training patients could not be checked. Name the training cohort.")
    if numbers["unsuitable"]:
        cautions.append(f"Left out, since they did not suit the model: {counted(numbers['unsuitable'], 'sample')}.")
    if absent := some(map(card.label, numbers["absent"]), 20):
        cautions.append(f"All patients were given the training average of {absent}.")
    cautions += card.averaged(numbers["gaps"])
    if numbers["ungrouped"]:
        cautions.append(f"It has no column {some(numbers['ungrouped'])}, and is in none of those subgroups (`map`).")
    if "ratio" not in rows.index:
        cautions.append("Too few events to judge the model on.")
    if len(coverage := numbers["coverage"]):
        details.append(f"{coverage['share'].iloc[0]:.0%} of the model's genes are measured.")
    if "adjusted_ratio" in rows.index:
        variables = some(map(cohort.label, numbers["adjusted_for"]), 20) or "nothing, since no variable varies"
        details.append(
            f"The ratio is adjusted for {variables}, in {rows.loc['adjusted_ratio', 'patients']:,} patients."
        )
    else:
        details.append("It has no adjusted ratio, for want of clinical variables.")
    verdict.cautions += [f"{cohort.name}: {text}" for text in cautions]
    verdict.details.append(f"{cohort.name}: {' '.join(details)}")


def _interaction(rows: pd.DataFrame, metric: str, hartung_knapp: bool) -> float:
    """From the difference between two subgroups within each cohort, which no difference between cohorts can mimic."""
    pairs = (on_scale(pair.sort_values("subgroup"), metric) for _, pair in rows.groupby("cohort") if len(pair) == 2)
    differences = [(np.diff(estimates)[0], np.hypot(*errors)) for estimates, errors in pairs]
    if not differences or rows["subgroup"].nunique() != 2:
        return np.nan
    estimates, errors = np.transpose(differences)
    return float(pool(estimates, errors, hartung_knapp).p)


def _add_subgroups(result: Result, table: pd.DataFrame, cohorts: Cohorts, target: Outcome, hartung_knapp: bool) -> None:
    if (parts := table[table["variable"] != ""]).empty:
        return
    metric, names = _ratio_metric(table[table["pooled"]]), words.subgroup_names(parts, cohorts)
    ratios, title = parts[parts["metric"] == metric].assign(heading=names), words.measure_titles(target)[metric]
    add_forest(result, "subgroups", ratios, title, f"{title}, by subgroup", words.SUBGROUPS)
    if len(pooled := parts[parts["pooled"]]):
        shown = words.side_by_side(pooled, names[pooled.index], words.measure_titles(target))
        result.add_table("subgroups", pooled, "Pooled within subgroups", words.MEASURES_READING, words.SUBGROUPS, shown)
    for variable, rows in parts[~parts["pooled"]].groupby("variable", sort=False):
        label = cohorts.label(str(variable))
        if rows.groupby("cohort")["subgroup"].agg(frozenset).nunique() > 1:
            result.verdict.cautions.append(
                f"The cohorts have different values of {label}. Those that are written alike were pooled: check that "
                "they mean the same (`map`)."
            )
        else:
            p = _interaction(rows[rows["metric"] == metric], metric, hartung_knapp)
            words.add_interaction(result.verdict, label, p, target)


def _add_rivals(result: Result, judged: Judged, target: Outcome, hartung_knapp: bool) -> None:
    if not (rivals := [rival for numbers in judged.values() for rival in numbers["rivals"]]):
        return
    table = _stacked(judged, (rival_table(numbers) if numbers["rivals"] else None for numbers in judged.values()))
    table, titles = with_pooled(table, ["rival"], hartung_knapp), {rival["name"]: rival["title"] for rival in rivals}
    beside = table[table["metric"] == "mine_beside"]
    beside = beside.assign(heading=[f"Adjusted for {titles[name]}" for name in beside["rival"]])
    axis = f"{target.ratio.capitalize()} ratio per SD of this model's score"
    add_forest(result, "rivals", beside, axis, "This model, adjusted for each rival and the clinical variables", RIVALS)
    add_rivals(result, table, table[table["pooled"]], rivals, target)


def _add_over_time(result: Result, judged: Judged, target: Outcome, hartung_knapp: bool) -> None:
    table = _stacked(judged, (numbers["auc_over_time"] for numbers in judged.values())).assign(metric="auc")
    if table["time"].nunique() < 2:
        return
    table = with_pooled(table.sort_values("time", kind="stable"), ["time"], hartung_knapp)
    lines = table[["time", "estimate"]].assign(model=cohort_names(table))
    draw = partial(lines_figure, lines, "time", time_title(target), "AUC", 0.5)
    reading = "Events by each time against patients still without one. Dotted is chance. The table has the intervals."
    result.add_figure("auc_over_time", draw, words.OVER_TIME, reading, FORESTS)
    result.add_table("auc_over_time", table.drop(columns="metric"), words.OVER_TIME, target.unit_note)


def _entries(card: Card, judged: Judged, table: pd.DataFrame, rules: tuple[str, ...]) -> list[Validation]:
    entries = [words.validation_entry(card, cohort, numbers, rules) for cohort, numbers in judged.items()]
    if card.metric in (pooled := words.overall(table[table["pooled"]])).index:
        caveats = [text for each in entries for text in each.caveats]
        caveats = [text if caveats.count(text) == len(entries) else f"in part {text}" for text in caveats]
        caveats += ["in part another endpoint"] if any(each.observed for each in entries) else []
        entries.append(
            Validation(
                f"Pooled over {listed([each.cohort for each in entries])}",
                tuple(key for each in entries for key in each.keys),
                sum(each.patients for each in entries),
                sum(each.events for each in entries),
                words.card_measures(pooled),
                entries[0].time,
                caveats=tuple(dict.fromkeys(caveats)),
            )
        )
    return entries


def _methods(card: Card, judged: Judged, target: Outcome, settings: FrozenAcrossSettings) -> str:
    texts = [
        f"The frozen model {card.identity} ({model_title(card.model)}), trained on {card.trained_on()}, was applied to "
        f"{len(judged)} cohorts with its coefficients and calibration unchanged, and without any training patient "
        "who was recognised.",
        _HARMONISED if any(numbers["harmonised"] for numbers in judged.values()) else "",
        words.MEASURES_METHODS.format(ratio=target.ratio),
        "Intervals of C and the AUC came from a bootstrap of patients.",
        pooling_methods(settings.interval),
        *(f"In {cohort.name}, {rival['methods']}" for cohort, numbers in judged.items() for rival in numbers["rivals"]),
    ]
    return " ".join(filter(None, texts))


@across("external-across", "A frozen model in several cohorts", FrozenAcrossSettings, compute)
def external_across(numbers: Numbers, cohorts: Cohorts, settings: FrozenAcrossSettings) -> Result:
    """Test a frozen model, unchanged, in each of several cohorts, and pool the results. `external` does this too.

    Tables: `measures`, with each cohort's rows and then those of the cohort 'pooled'; `auc_over_time`, `predictions`,
    and if asked for `subgroups` and `rivals`. `result.model` is the model with these results on its card.
    """
    frozen = cast(FrozenRisk, with_cut(stored_model(numbers["model"]), settings.cut))
    card, knapp = frozen.card, settings.interval == "hartung-knapp"
    judged = {at_time(cohorts[at].take(own["kept"]), frozen, settings.at): own for at, own in numbers["each"].items()}
    target, table = next(iter(judged)).target(), _measures(card, judged, knapp)
    verdict, titles = _verdict(table, target), words.measure_titles(target)
    result = Result(verdict, methods=_methods(card, judged, target, settings))
    result.citations = [*citations([card.model]), *validation_citations(target), *CITATIONS]
    _other_interval(result, table, _measures(card, judged, not knapp), target, "normal" if knapp else "Hartung-Knapp")
    # A filter that may pick out patients stays out of the model's file.
    plain = identifiers(cohorts).is_plain
    rules = tuple(cohorts.rule(rule) if plain(rule_column(rule)) else "a subgroup" for rule in settings.only)
    entries = _entries(card, judged, table, rules)
    verdict.cautions += replace(card, validations=tuple(entries)).warnings()
    if other := [cohort.name for cohort in judged if not words.same_endpoint(card, cohort.target())]:
        verdict.cautions.append(
            f"The model predicts {card.predicted(target.horizon)}, so its risks are not judged in: {listed(other)}."
        )
    verdict.cautions += [f"{cohorts.names[at]} is left out. {why}" for at, why in numbers["left_out"].items()]
    whole = table[table["variable"] == ""]
    shown = words.side_by_side(whole, cohort_names(whole), titles)
    ratio = _ratio_metric(whole[whole["pooled"]])
    add_forest(result, ratio, whole[whole["metric"] == ratio], titles[ratio], titles[ratio], words.SUMMARY)
    result.add_table("measures", table, "Each cohort, and all pooled", words.MEASURES_READING, words.SUMMARY, shown)
    _add_subgroups(result, table, cohorts, target, knapp)
    _add_rivals(result, judged, target, knapp)
    for metric in (target.metric, "gain", "observed_expected", "calibration_slope"):
        add_forest(result, metric, whole[whole["metric"] == metric], titles[metric], titles[metric], FORESTS)
    if target.horizon:
        _add_over_time(result, judged, target, knapp)
    for place, (cohort, own) in enumerate(judged.items(), 1):
        _tell_cohort(verdict, card, cohort, own)
        if "survival" in own:
            name = f"risk_groups_{place}"
            cut, fixed = frozen.cut_text(own["at"]), not frozen.cut_is_typed
            add_group_survival(result, name, cohort.name, own["survival"], cohort, reading=cut, with_ratio=fixed)
            result.figure_captions[name] = replace(result.figure_captions[name], section=RISK_GROUPS)
    result.add_table("predictions", _stacked(judged, (own["predictions"] for own in judged.values())), "Predictions")
    words.attach(result, numbers["model"], entries)
    return of_models(result, cohorts[0])
