"""Mapping the cohorts' columns and levels onto each other, and choosing a subgroup of them all."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.state.session import current_tab, remembered
from pages.state.tab import MAP
from pages.views.text import guarded, md
from prognos_core.analyses.across.lined_up.lining import AcrossSettings, made_alike
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.readers.clinical.levels import levels_of
from prognos_core.readers.several.mapping import MISSING, Change, change_text, mapped, read_rules
from prognos_core.readers.several.proposals import propose

ONLY = "across/only"
_MOST_LEVELS = 12


def _rules(cohorts: Cohorts) -> list[str]:
    """Those that fit these cohorts. The rest wait until theirs is chosen again."""
    fitting: list[str] = []
    for rule in current_tab().state.get(MAP, ()):
        try:
            read_rules([rule], cohorts.members)
        except PrognosError:
            continue
        fitting.append(rule)
    return fitting


def _change(cohorts: Cohorts, wanted: dict[tuple[int, str], Change | None]) -> None:
    """Replace or remove what is done to these columns, by their cohorts' places. Refuses what cannot be applied."""
    state, fitting = current_tab().state, _rules(cohorts)
    now = {(at, each.column): each for at, own in enumerate(read_rules(fitting, cohorts.members)) for each in own}
    rules = [rule for (at, _), each in (now | wanted).items() if each for rule in each.rules(f"{cohorts[at].name}/")]
    made_alike(cohorts, AcrossSettings(map=tuple(rules)))
    state[MAP] = [*(rule for rule in state.get(MAP, ()) if rule not in fitting), *rules]
    st.rerun()


def _wording(alike: Cohorts) -> str:
    """For widget keys. A box that takes new options would keep an old label as if it had been typed."""
    return str(hash((*(name for cohort in alike for name in cohort.clinical), *alike.display_names.items())))


def _line(cohorts: Cohorts, at: int, change: Change, action: str, **looks: Any) -> bool:
    cohort = cohorts[at]
    text = change_text(change, cohort, mapped(cohort, [change], cohorts.members), "is")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"**{md(cohort.name)}:** {md(text)}.", width="stretch")
        return st.button(action, f"across/{action}/{at}/{change.column}", **looks)


def _own_change(cohorts: Cohorts, alike: Cohorts) -> None:
    first, second, third = st.columns(3)
    with first:
        name = remembered(st.selectbox, "In the cohort", "across/own/cohort", cohorts.names[0], options=cohorts.names)
    cohort = cohorts[at := cohorts.names.index(name)]
    if not (columns := [column for column in clinical_factors(cohort) if column not in cohort.doubts]):
        st.caption("This cohort has no clinical variable.")
        return
    scope = f"across/own/{name}"
    with second:
        column = remembered(st.selectbox, "The column", scope, columns[0], options=columns, format_func=cohort.label)
    others = [each for each in alike if each.name != name]
    targets = [each for other in others for each in clinical_factors(other) if each not in cohort.clinical]
    with third:
        style: dict[str, Any] = {"options": list(dict.fromkeys([column, *targets])), "format_func": alike.label}
        hint = "Type a new name if none fits, such as that of a model's variable."
        target = remembered(
            st.selectbox,
            "Is read as",
            f"{scope}/{column}",
            column,
            accept_new_options=True,
            help=hint,
            scope=_wording(alike),
            **style,
        )
    change, scope = Change(column, target or column), f"{scope}/{column}/{target}"
    theirs = [level for each in others if target in each.clinical for level in levels_of(each.clinical[target])]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(levels := levels_of(cohort.clinical[column])) <= _MOST_LEVELS:
            for level in levels:
                choices = list(dict.fromkeys([level, *theirs[: _MOST_LEVELS * 3], MISSING]))
                new = remembered(
                    st.selectbox,
                    md(f"{cohort.level(column, level)} becomes"),
                    f"{scope}/{level}",
                    level,
                    options=choices,
                    format_func=lambda value: "missing" if value == MISSING else alike.level(change.target, value),
                    accept_new_options=True,
                    scope=_wording(alike),
                    width=150,
                )
                change.levels |= {level: new} if new and new != level else {}
        elif cohort.clinical[column].dtype == float:
            style = {"min_value": 1e-6, "format": "%g", "width": 150, "help": "0.1 turns mm into cm."}
            change = replace(change, factor=remembered(st.number_input, "Times", f"{scope}/times", 1.0, **style))
        apply = st.button("Apply", "across/own/apply", disabled=not change.rules())
    if apply:
        _change(cohorts, {(at, column): change})


def _mapping(cohorts: Cohorts, rules: list[str], alike: Cohorts) -> None:
    made = {(at, each.column): each for at, own in enumerate(read_rules(rules, cohorts.members)) for each in own}
    offered = {(p.place, p.change.column): p.change for p in propose(cohorts) if (p.place, p.change.column) not in made}
    counts = [f"{len(found)} {word}" for word, found in (("applied", made), ("suggested", offered)) if found]
    # A new title makes a new expander, which must not fold up under the user's hand.
    state, title = current_tab().state, "Match columns and levels" + (f" ({', '.join(counts)})" if counts else "")
    box = st.expander(title, state.get("across/matching", False), key=f"across/{title}", on_change="rerun")
    state["across/matching"] = box.open
    if not box.open:
        return
    with box, guarded("line-up"):
        for (at, column), change in made.items():
            if _line(cohorts, at, change, "Undo", type="tertiary", icon=":material/undo:"):
                _change(cohorts, {(at, column): None})
        if offered:
            st.caption("Suggested from names and values. None is used until you accept it.")
        for (at, column), change in offered.items():
            if _line(cohorts, at, change, "Accept", icon=":material/check:"):
                _change(cohorts, {(at, column): change})
        st.caption("Or match a column yourself.")
        _own_change(cohorts, alike)


def _subgroup(alike: Cohorts) -> tuple[str, ...]:
    """Several values of one column mean any of them."""
    choices: dict[str, Any] = {}
    for name in dict.fromkeys(name for cohort in alike for name in clinical_factors(cohort)):
        levels = [levels_of(cohort.clinical[name]) for cohort in alike if name in cohort.clinical]
        if len(levels) > 1 and max(map(len, levels)) <= _MOST_LEVELS:
            choices |= {f"{name}={level}": name for level in levels[0] if sum(level in own for own in levels) > 1}
    chosen = remembered(
        st.multiselect,
        "Only patients with",
        ONLY,
        [],
        scope=_wording(alike),
        options=list(choices),
        format_func=alike.rule,
        accept_new_options=True,
        placeholder="All patients. Choose, or type age>=50",
        label_visibility="collapsed",
    )
    rules: dict[str, str] = {}
    for rule in chosen:
        column = choices.get(rule, rule)
        rules[column] = f"{rules[column]}|{rule.removeprefix(f'{column}=')}" if column in rules else rule
    return tuple(rules.values())


def match_cohorts(cohorts: Cohorts) -> tuple[AcrossSettings, Cohorts]:
    """The mapping and the subgroup, which every tab shares; and the cohorts with their columns mapped."""
    rules = _rules(cohorts)
    try:
        alike = made_alike(cohorts, AcrossSettings(map=tuple(rules)))
    except PrognosError:
        # A cohort was changed or added since, and two columns now clash.
        current_tab().state[MAP], rules, alike = [], [], cohorts
        st.warning("The mapping no longer fits these cohorts, and was undone.", icon=":material/warning:")
    _mapping(cohorts, rules, alike)
    return AcrossSettings(map=tuple(rules), only=_subgroup(alike)), alike
