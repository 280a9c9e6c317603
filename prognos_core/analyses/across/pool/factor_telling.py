"""The result of pooling one factor over several cohorts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.analysis import across
from prognos_core.analyses.across.lined_up.lining_telling import listed
from prognos_core.analyses.across.pool.factor import ADJUSTED, CRUDE, PoolSettings, compute
from prognos_core.analyses.parts.citations import COX
from prognos_core.analyses.parts.group_survival_telling import add_group_survival
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.factors import Factor
from prognos_core.data.cohorts import Cohorts, endpoint
from prognos_core.data.errors import counted
from prognos_core.figures.survival.pooled_forest import READING, pooled_forest
from prognos_core.stats.intervals import p_text, ratio_interval
from prognos_core.stats.pooling import CITATIONS, METHOD, NORMAL_METHOD

FOREST, CURVES = "Forest plot", "Curves"
_COLUMNS = ["cohort", "log_ratio", "error", "term", "hazard_ratio", "low", "high", "p", "patients", "events", "weight"]
_POOLED_ONLY = ["tau2", "i2", "heterogeneity_p", "predicted_low", "predicted_high"]
_MUCH_HETEROGENEITY, _EVENTS_PER_TERM, _OTHER_UNIT = 0.5, 5, 5


def _table(numbers: Numbers, cohorts: Cohorts, model: str) -> pd.DataFrame:
    """For each term, its cohorts and then the row 'pooled'."""
    each, pooled = (rows[rows["model"] == model] for rows in (numbers["each"], numbers["pooled"]))
    ratios = {name: np.exp(pooled[name]) for name in ("low", "high", "predicted_low", "predicted_high")}
    pooled = pooled.assign(cohort="pooled", log_ratio=pooled["estimate"], hazard_ratio=np.exp(pooled["estimate"]))
    rows = [each.assign(cohort=[cohorts.names[at] for at in each["place"]]), pooled.assign(**ratios, note="")]
    table = pd.concat(rows, ignore_index=True)
    table = table[table["term"].isin(pooled["term"])]
    order = np.argsort(pd.factorize(table["term"])[0], kind="stable")
    return table.iloc[order][[*_COLUMNS, *_POOLED_ONLY, "note"]]


def _term(term: str, factor: Factor, cohorts: Cohorts) -> str:
    if factor.kind == "clinical":
        return cohorts.term(factor.name, term)
    return factor.labelled(cohorts).name + term.removeprefix(factor.name)


def _ratio(row: pd.Series) -> str:
    return ratio_interval(*np.exp(row[["estimate", "low", "high"]].to_numpy(float)))


def _finding(row: pd.Series, factor: Factor, cohorts: Cohorts) -> str:
    name = factor.labelled(cohorts).name
    risk = f"risk of {next(iter(cohorts.endpoints))}" if len(cohorts.endpoints) == 1 else "risk"
    if not row["p"] < 0.05:
        return f"{name} is not clearly related to the {risk}"
    side = "higher" if row["estimate"] > 0 else "lower"
    if factor.numeric:
        return f"higher {name} goes with a {side} {risk}"
    return f"the {risk} is {side} for {_term(row['term'], factor, cohorts).replace(':', '', 1)}"


def _answer(pooled: pd.DataFrame, factor: Factor, cohorts: Cohorts) -> str:
    """`pooled` has the crude rows first."""
    if pooled["term"].nunique() > 1:
        leading = pooled[pooled["model"] == pooled["model"].iloc[-1]]
        adjusted = ", after adjustment" if ADJUSTED in set(leading["model"]) else ""
        start = f"Over {leading['cohorts'].max()} cohorts{adjusted}"
        # With several levels, the clearest would pass by chance too often.
        if (best := leading.loc[leading["p"].idxmin()])["p"] * len(leading) < 0.05:
            return f"{start}, {_finding(best, factor, cohorts)}."
        return f"{start}, the levels of {factor.labelled(cohorts).name} do not clearly differ in risk."
    crude, last = pooled.iloc[0], pooled.iloc[-1]
    before, after = (_finding(row, factor, cohorts) for row in (crude, last))
    start = f"Over {crude['cohorts']} cohorts, {before}"
    if len(pooled) == 1:
        return f"{start}."
    fewer = "" if last["cohorts"] == crude["cohorts"] else f" in {last['cohorts']} of them"
    if before == after:
        return f"{start}, also after adjustment{fewer}."
    return f"{start}; after adjustment{fewer}, {after if last['p'] < 0.05 else 'that is no longer clear'}."


def _verdict(pooled: pd.DataFrame, factor: Factor, cohorts: Cohorts, settings: PoolSettings) -> Verdict:
    leading = pooled[pooled["model"] == (ADJUSTED if ADJUSTED in set(pooled["model"]) else CRUDE)]
    lead, several = leading.iloc[0], pooled["term"].nunique() > 1
    per = f" per {factor.unit}" if factor.numeric and factor.kind != "clinical" else ""
    keys = [
        Key.of(
            f"{row['model'].capitalize()} hazard ratio{per or ', ' + _term(row['term'], factor, cohorts)}",
            _ratio(row),
        )
        for _, row in (leading.head(4) if several else pooled[pooled["term"] == lead["term"]][::-1]).iterrows()
    ]
    verdict = Verdict(_answer(pooled, factor, cohorts), keys)
    if not several:
        keys.append(Key("Differences between cohorts, I²", f"{lead['i2']:.0%}", p_text(lead["heterogeneity_p"])))
        if np.isfinite(lead["predicted_low"]):
            ends = f"{np.exp(lead['predicted_low']):.2f} to {np.exp(lead['predicted_high']):.2f}"
            keys.append(Key("In a further cohort", ends, "95% prediction interval"))
        other = "Hartung-Knapp" if settings.interval == "normal" else "normal"
        ends = f"{np.exp(lead['other_low']):.2f} to {np.exp(lead['other_high']):.2f}"
        text = f"The {other} interval of the {lead['model']} ratio is {ends}."
        if (lead["other_low"] * lead["other_high"] > 0) != (lead["p"] < 0.05):
            verdict.cautions.append(f"With so few cohorts, the answer depends on the kind of interval. {text}")
        else:
            verdict.details.append(text)
    if leading["i2"].max() > _MUCH_HETEROGENEITY:
        verdict.cautions.append("The cohorts' ratios differ widely (I² over 50%), so their average may fit none.")
    return verdict


def _cautions(numbers: Numbers, cohorts: Cohorts, factors: dict[int, Factor]) -> list[str]:
    names, each = cohorts.names, numbers["each"]
    texts = [f"{names[at]} is left out. {why}" for at, why in numbers["absent"].items()]
    texts += [f"In {names[at]}: {text}" for at, found in numbers["cautions"].items() for text in found]
    texts += [f"In {names[at]}: {text}" for at, own in factors.items() for text in own.labelled(cohorts).cautions()]
    adjusted = each[each["model"] == ADJUSTED]
    if len(adjusted) and (bare := [names[at] for at in factors if at not in set(adjusted["place"])]):
        texts.append(f"Only in the crude estimate, for want of covariates with values: {listed(bare)}.")
    if len(failed := each[each["error"].isna()].drop_duplicates(["place", "model"])):
        which = listed([f"{names[row.place]} ({row.model})" for row in failed.itertuples()])
        texts.append(f"No finite ratio could be estimated, and so none was pooled, for {which}.")
    if len(thin := adjusted[adjusted["events"] < _EVENTS_PER_TERM * adjusted["terms"]]["place"].unique()):
        which = listed([names[at] for at in thin])
        texts.append(f"The adjusted ratio is rough, with under {_EVENTS_PER_TERM} events for each term, in {which}.")
    if (first := next(iter(factors.values()))).kind == "clinical" and first.numeric:
        spreads = [factor.values.std() for factor in factors.values()]
        if max(spreads) > _OTHER_UNIT * min(spreads):
            texts.append(
                f"{cohorts.label(first.name)} spreads {max(spreads) / min(spreads):.0f} times as widely in one cohort "
                "as in another. If its units differ, the pooled ratio means nothing: rescale it with `map`."
            )
    return texts


def _details(numbers: Numbers, cohorts: Cohorts, factors: dict[int, Factor]) -> list[str]:
    texts = []
    for at, others in numbers["adjusted_for"].items():
        seen = ", ".join(Factor(kind, name, pd.Series()).labelled(cohorts[at]).name for kind, name in others)
        counts = numbers["each"].loc[numbers["each"]["place"] == at, "patients"]
        fewer = f", in the {counts.min():,} patients with every value" if counts.min() < counts.max() else ""
        texts += [f"{cohorts.names[at]} was adjusted for {seen}{fewer}."] if others else []
    return texts


def _add_forest(result: Result, tables: dict[str, pd.DataFrame], factor: Factor, cohorts: Cohorts) -> None:
    table = pd.concat([rows.assign(model=model) for model, rows in tables.items()], ignore_index=True)
    pooled, terms = table["i2"].notna(), [_term(term, factor, cohorts) for term in table["term"]]
    differing = len(cohorts.endpoints) > 1
    kinds = {cohort.name: f"{endpoint(cohort)}, " if differing else "" for cohort in cohorts}
    labels = [
        f"Pooled (I² {row.i2:.0%})" if own else f"{row.cohort} ({kinds[row.cohort]}{counted(row.events, 'event')})"
        for row, own in zip(table.itertuples(), pooled, strict=True)
    ]
    several = len(set(terms)) > 1
    headings = table["model"].str.capitalize() + [f": {term}" if several else "" for term in terms]
    lines = table.assign(estimate=table["hazard_ratio"], label=labels, heading=headings, pooled=pooled)
    axis = "Hazard ratio" + ("" if several else f", {terms[0]}")
    result.add_figure("forest", partial(pooled_forest, lines, axis), "Each cohort, and all pooled", READING, FOREST)


def tell_hazards(result: Result, cohorts: Cohorts) -> None:
    """What kind of hazard was pooled, where a cohort has a competing event or delayed entry."""
    if competing := [cohort.name for cohort in cohorts if cohort.survival().causes is not None]:
        result.verdict.cautions.append(
            f"The ratios are of the cause-specific hazard: a competing event counts as censoring ({listed(competing)})."
        )
        result.methods += " Hazards were cause-specific: a competing event counted as censoring."
    if late := [cohort.name for cohort in cohorts if cohort.survival().entry is not None]:
        result.methods += f" In {listed(late)}, patients were at risk only after their entry (left truncation)."


def _add_curves(result: Result, numbers: Numbers, cohorts: Cohorts) -> None:
    for at, (division, survival) in numbers["curves"].items():
        seen, name = division.labelled(cohorts[at]), f"curves_{at + 1}"
        groups = seen.groups[division.rows][~survival.outcome.repeated]
        reading = "" if division.by_level else f"Patients are split {division.how}, for the picture only."
        add_group_survival(
            result, name, cohorts.names[at], replace(survival, groups=groups), cohorts[at], reading=reading
        )
        result.figure_captions[name] = replace(result.figure_captions[name], section=CURVES)
        if "incidence" in result.tables:
            for part in (result.tables, result.table_captions):
                part[f"{name}_incidence"] = part.pop("incidence")


@across("pool", "One factor in several cohorts", PoolSettings, compute)
def pool(numbers: Numbers, cohorts: Cohorts, settings: PoolSettings) -> Result:
    """Does a gene, a score or a clinical factor go with survival in every cohort? Pools their hazard ratios.

    The tables `pooled` (crude) and `pooled_adjusted` have each cohort's log_ratio and error, then the row 'pooled'.
    """
    factors = {at: division.factor for at, (division, _) in numbers["curves"].items()}
    factor, pooled = next(iter(factors.values())), numbers["pooled"]
    verdict = _verdict(pooled, factor, cohorts, settings)
    verdict.cautions += _cautions(numbers, cohorts, factors)
    verdict.details += (adjustments := _details(numbers, cohorts, factors))
    name = factor.labelled(cohorts).name
    scale = ", per standard deviation within that cohort" if factor.numeric and factor.kind != "clinical" else ""
    scores = {at: each.methods for at, each in factors.items() if each.methods}
    scoring = [f"In {cohorts.names[at]}: {text}" for at, text in scores.items()]
    verdict.details += scoring
    methods = [
        f"In each of {len(factors)} cohorts, a Cox model was fitted for {name}{scale}.",
        *scoring,
        *adjustments,
        f"Log hazard ratios {METHOD if settings.interval == 'hartung-knapp' else NORMAL_METHOD}.",
    ]
    result = Result(verdict, methods=" ".join(methods), citations=[*factor.citations, COX, *CITATIONS])
    result.notes += [
        f"{cohorts.names[at]}: {note}"
        for at, each in factors.items()
        for note in each.notes
        if note not in numbers["cautions"][at]
    ]
    tables = {model: _table(numbers, cohorts, model) for model in (CRUDE, ADJUSTED) if model in set(pooled["model"])}
    tell_hazards(result, cohorts)
    _add_forest(result, tables, factor, cohorts)
    _add_curves(result, numbers, cohorts)
    for model, table in tables.items():
        shown = table.drop(columns=["log_ratio", "error", "tau2"]).rename(columns={"i2": "I²"})
        shown = shown.assign(term=[_term(term, factor, cohorts) for term in table["term"]])
        key, title = "pooled" if model == CRUDE else "pooled_adjusted", f"{model.capitalize()} hazard ratios"
        result.add_table(key, table, title, "Weights and I² are shares, from 0 to 1.", shown=shown)
    result.tables = dict(sorted(result.tables.items(), key=lambda pair: pair[0].startswith("curves")))
    return result
