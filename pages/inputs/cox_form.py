"""The widgets of the Cox tab. All that a first model does not need is behind one button."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from pages.inputs.factor_input import FactorForm
from pages.inputs.form import list_or_typed
from pages.views.text import md
from prognos_core.analyses.cox.coding import OR, as_levels, has_levels
from prognos_core.analyses.cox.settings import FEWEST_IMPUTATIONS, USUAL_IMPUTATIONS, CoxSettings
from prognos_core.analyses.survival.factors import Factor, clinical_factors
from prognos_core.data.labels import level_text
from prognos_core.stats.regression.shapes import FEWEST_VALUES_FOR_A_SPLINE

_OPTIONS = CoxSettings.options()
_MOST_LEVELS_LISTED = 50


def _named(kind: str, names: list[str]) -> tuple[str, ...]:
    return tuple(f"{kind}:{name}" for name in names)


def _unpack_run(form: FactorForm) -> None:
    """The settings of an earlier run or of a remedy, under the names of the widgets that show them."""
    values = form.values

    def full(text: str) -> str:
        return ":".join(form.factors().parse(text.strip()))

    for setting in ("strata", "varying", "spline"):
        if setting in values:
            values[f"{setting}/chosen"] = list(map(full, values.pop(setting)))
    for setting in ("reference", "per", "merge"):
        for name, _, value in (pair.partition("=") for pair in values.pop(setting, ())):
            key = f"{setting}/{full(name)}"
            if setting == "merge":
                values[next(f"{key}/{at}" for at in range(99) if f"{key}/{at}" not in values)] = value.split("|")
            else:
                values[key] = float(value) if setting == "per" else value
    if count := values.pop("imputations", 0):
        values |= {"impute": True, "imputations/count": count}


def _ask(form: FactorForm, widget: Any, setting: str, name: str, default: Any, **arguments: Any) -> Any:
    return form.ask(widget, _OPTIONS[setting].title, name, default, help=md(_OPTIONS[setting].help), **arguments)


def _pick(form: FactorForm, setting: str, offered: dict[str, Factor]) -> tuple[str, ...]:
    names = {text: factor.labelled(form.cohort).name for text, factor in offered.items()}
    style = {"options": list(names), "format_func": names.get, "placeholder": "None", "wrap": True}
    return tuple(_ask(form, st.multiselect, setting, f"{setting}/chosen", [], **style))


def _shapes(form: FactorForm, factors: dict[str, Factor]) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        chosen: dict[str, Any] = {"varying": _pick(form, "varying", factors)}
        if chosen["varying"]:
            style = {"value": None, "min_value": 0.0, "step": 1.0, "format": "%g", "placeholder": "The median event"}
            chosen["change_at"] = _ask(form, st.number_input, "change_at", "change_at", None, **style)
    with right:
        numbers = {
            text: factor
            for text, factor in factors.items()
            if factor.numeric
            and factor.values.nunique() >= FEWEST_VALUES_FOR_A_SPLINE
            and text not in chosen["varying"]
        }
        chosen["spline"] = _pick(form, "spline", numbers)
        if chosen["spline"]:
            knots = _OPTIONS["knots"]
            bounds = {"min_value": knots.low, "max_value": knots.high}
            chosen["knots"] = _ask(form, st.number_input, "knots", "knots", knots.default, **bounds)
    return chosen


def _imputations(form: FactorForm) -> int:
    tip = "Multiple imputation: ratios from all patients, beside those from the patients who have every value."
    if not form.ask(st.checkbox, "Impute missing values", "impute", False, help=tip):
        return 0
    bounds = {"min_value": FEWEST_IMPUTATIONS, "max_value": _OPTIONS["imputations"].high, "step": 5}
    return form.ask(st.number_input, "Imputations", "imputations/count", USUAL_IMPUTATIONS, **bounds)


def _seen(form: FactorForm, factor: Factor, level: str) -> str:
    return OR.join(form.cohort.level(factor.name, part) for part in level.split(OR))


def _merges(form: FactorForm, text: str, factor: Factor) -> tuple[list[str], list[str]]:
    """The values of the setting, and the levels that result. After each group, another box offers what is left."""
    name, left = md(factor.labelled(form.cohort).name), list(as_levels(factor, "merge").values.cat.categories)
    groups: list[list[str]] = []
    while _MOST_LEVELS_LISTED >= len(left) > (1 if groups else 2):
        style = {"options": left, "format_func": partial(_seen, form, factor), "placeholder": "None", "wrap": True}
        label, key = f"{name}: merge {'more ' if groups else ''}levels", f"merge/{text}/{len(groups)}"
        if len(group := form.ask(st.multiselect, label, key, [], **style)) < 2:
            break
        groups.append([level for level in left if level in group])
        left = [level for level in left if level not in group]
    return [f"{text}={'|'.join(group)}" for group in groups], [*map(OR.join, groups), *left]


def _levels(form: FactorForm, text: str, factor: Factor, columns: Sequence[Any]) -> dict[str, list[str]]:
    with columns[1]:
        merges, levels = _merges(form, text, factor)
    unset = "No level: ratio per unit" if factor.numeric and not merges else "Automatic"
    with columns[0]:
        label = md(f"{factor.labelled(form.cohort).name}: compared with")
        style = {"options": ["", *levels], "format_func": lambda level: _seen(form, factor, level) or unset}
        reference = form.ask(st.selectbox, label, f"reference/{text}", "", **style)
    return {"merge": merges, "reference": [f"{text}={reference}"] if reference else []}


def _coding(form: FactorForm, factors: dict[str, Factor]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {"reference": [], "merge": [], "per": []}
    for text, factor in factors.items():
        own, columns = dict[str, list[str]](), st.columns(2)
        if has_levels(factor) and factor.values.nunique() <= _MOST_LEVELS_LISTED:
            own = _levels(form, text, factor, columns)
        many = not has_levels(factor) or factor.values.nunique() >= FEWEST_VALUES_FOR_A_SPLINE
        if factor.kind == "clinical" and factor.numeric and many and not any(own.values()):
            with columns[0]:
                label, style = md(f"{form.cohort.heading(factor.name)}: ratio per"), {"step": 1.0, "format": "%g"}
                step = form.ask(st.number_input, label, f"per/{text}", 1.0, min_value=0.0, **style)
            own["per"] = [] if step == 1 else [f"{text}={level_text(step)}"]
        for setting, pairs in own.items():
            chosen[setting] += pairs
    return chosen


def _scores(form: FactorForm) -> list[str]:
    """The published and own scores to adjust for."""
    form.own_scores()
    names = form.score_names()
    style = {"options": list(names), "format_func": names.get, "placeholder": "None"}
    return form.ask(st.multiselect, "Adjust for scores", "adjust_scores", [], **style)


def _more(form: FactorForm, chosen: dict[str, Any], adjust: tuple[str, ...]) -> dict[str, Any]:
    finder = form.factors()
    factors = {text: finder.get(text, chosen.get("signature")) for text in (chosen["by"], *adjust)}
    columns = [text for text in _named("clinical", clinical_factors(form.cohort)) if text != chosen["by"]]
    known = {
        text: Factor("clinical", name := text.partition(":")[2], form.cohort.clinical[name]) for text in columns
    } | {text: factors[text] for text in adjust if text != chosen["by"]}
    strata = _pick(form, "strata", {text: factor for text, factor in known.items() if has_levels(factor)})
    merges = [pair for text in strata for pair in _merges(form, text, known[text])[0]]
    factors = {text: factor for text, factor in factors.items() if text not in strata}
    more = {"strata": strata} | _shapes(form, factors)
    if any(factor.values.hasnans for factor in factors.values()):
        more["imputations"] = _imputations(form)
    coding = _coding(form, {text: factor for text, factor in factors.items() if text not in more["spline"]})
    return more | coding | {"merge": coding["merge"] + merges}


def cox_settings(form: FactorForm) -> CoxSettings:
    cohort, chosen = form.cohort, form.factor("Factor", models=False)
    _unpack_run(form)
    factors, labelled = clinical_factors(cohort), {"format_func": cohort.label, "placeholder": "None", "wrap": True}
    columns = [name for name in factors if f"clinical:{name}" != chosen["by"]]
    covariates = [name for name in factors if name in cohort.covariates]
    # Named by the covariates, so that it starts afresh from them when they change.
    first = form.values.pop("adjust", covariates)
    adjust = form.ask(st.multiselect, "Adjust for", f"adjust/{covariates}", first, options=factors, **labelled)
    offered = list_or_typed(sorted(cohort.genes), cohort)
    genes = form.ask(st.multiselect, "And for genes", "adjust_genes", [], **offered) if len(cohort.genes) else []
    subgroups = form.ask(st.multiselect, "Subgroups and interactions", "subgroups", [], options=columns, **labelled)
    with st.popover("More settings", type="tertiary"), st.container(width=560):
        scores = _scores(form) if len(cohort.genes) else []
        others = _named("clinical", adjust) + _named("gene", genes) + _named("score", scores)
        more = _more(form, chosen, others)
    more |= {"adjust": None if adjust == covariates and not genes and not scores else others}
    return CoxSettings(**chosen, **form.common(), **more, subgroups=_named("clinical", subgroups)).without_idle()
