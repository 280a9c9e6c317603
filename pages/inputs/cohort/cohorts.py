"""The loaded cohorts on the Data page: what each holds, its subgroups, and the patients that they share."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.inputs.cohort.draft import Draft, controlled
from pages.inputs.cohort.names import NAMING, names_form
from pages.inputs.cohort.preview import show_notes
from pages.inputs.cohort.upload import CHANGE, change_form
from pages.state.runs import Run
from pages.state.session import current_tab, remembered
from pages.state.tab import Tab
from pages.state.workspace import free_name
from pages.views.result import View, is_current, show_result, show_section, show_table
from pages.views.text import md
from prognos_core.analyses.cohort.inspect import InspectSettings, colour_columns, splitting_columns
from prognos_core.analyses.cohort.inspect_telling import inspect
from prognos_core.analyses.overlap import shared_patients
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted, some
from prognos_core.readers.clinical.subgroups import subgroup

_MOST_LISTED_VALUES = 12


def _shared(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The patients that each other cohort shares with this one, where there are any."""
    tab = current_tab()
    digests = {each.digest for each in tab.workspace.cohorts.values()}
    known = {pair: table for pair, table in tab.workspace.state.get("data/shared", {}).items() if set(pair) <= digests}
    tab.workspace.state["data/shared"] = known
    others = [other for other in tab.workspace.cohorts.values() if other is not cohort]
    for other in others:
        if (cohort.digest, other.digest) not in known:
            known[cohort.digest, other.digest] = shared_patients(cohort, other)
    return {other.name: table for other in others if len(table := known[cohort.digest, other.digest])}


def _open_for_editing(cohort: Cohort) -> None:
    tab = current_tab()
    tab.state |= {CHANGE: Draft.of(cohort, tab.workspace.sources.get(cohort.name)), "data/changing": cohort.name}
    tab.reset_widgets()


def overview(cohort: Cohort) -> None:
    tab, slot = current_tab(), (cohort.name, inspect.name)
    if CHANGE in tab.state and tab.state["data/changing"] == cohort.name:
        change_form(tab.state[CHANGE], cohort.name)
        return
    if tab.state.get(NAMING) == cohort.name:
        names_form(cohort)
        return
    chosen = tab.drafts.setdefault(slot, {})
    columns = [name for name in colour_columns(cohort) if name not in cohort.doubts]
    splitting = [name for name in splitting_columns(cohort) if name not in cohort.doubts]
    offered = {"colour_by": columns, "baseline_by": splitting}

    def wanted() -> InspectSettings:
        return InspectSettings(**{name: chosen[name] for name in offered if chosen.get(name) in offered[name]})

    def catch_up() -> None:
        """A choice inside the result's tabs redraws only those, but needs a new result."""
        if wanted() != settings:
            st.rerun()

    settings = wanted()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{md(cohort.name)}**", width="content")
        st.caption(md(f"Covariates: {', '.join(map(cohort.label, cohort.covariates)) or 'none'}"))
        edit = partial(st.button, type="tertiary")
        if len(cohort.clinical.columns) or cohort.name in tab.workspace.sources:
            edit("Change outcome or covariates", icon=":material/edit:", on_click=_open_for_editing, args=(cohort,))
        edit("Edit names", icon=":material/label:", on_click=tab.state.update, args=({NAMING: cohort.name},))
    with st.container(), st.spinner("Describing the cohort"):
        run = tab.runs.get(slot)
        if not run or run.settings != settings or not is_current(run.result, cohort):
            run = tab.runs[slot] = Run(settings, inspect(cohort, settings))
        shared = _shared(cohort)
    if shared:
        listed = "; ".join(f"{table['first'].nunique():,} with '{name}'" for name, table in shared.items())
        st.warning(
            md(f"Shared patients: {listed}. Neither cohort can validate the other on them."), icon=":material/group:"
        )

    def pca(result: Result) -> None:
        catch_up()
        figure, choice = st.columns([4, 1])
        with figure:
            show_section(result, "PCA")
        with choice:
            controlled(
                st.selectbox,
                "Colour by",
                settings.colour_by or "",
                lambda name: chosen.update(colour_by=name),
                options=["", *columns],
                format_func=lambda name: cohort.label(name) or ("The outcome" if cohort.outcome else "Nothing"),
            )
            outlying = result.tables["samples"].query("outlying != ''")["sample"]
            st.caption(md(f"Outlying samples: {some(outlying, 8) or 'none'}."))

    def patients(result: Result) -> None:
        catch_up()
        show_section(result, "Patients")
        if splitting:
            controlled(
                st.selectbox,
                InspectSettings.options()["baseline_by"].title,
                settings.baseline_by or "",
                lambda name: chosen.update(baseline_by=name),
                options=["", *splitting],
                format_func=lambda name: cohort.label(name) or "Nothing",
                width=320,
            )

    views: dict[str, View] = {"Repairs": lambda _: show_notes(cohort), "Patients": patients}
    show_result(run.result, views | ({"PCA": pca} if "pca" in run.result.figures else {}))


def _rules(cohort: Cohort, name: str) -> list[str]:
    values, scope = cohort.clinical[name], f"data/subgroup/{cohort.name}/{name}"
    if values.dtype != float or values.nunique() <= _MOST_LISTED_VALUES:
        levels = list(cohort.groups(name).cat.categories)
        kept = remembered(
            st.multiselect,
            md(f"{cohort.label(name)} is"),
            f"{scope}/is",
            [],
            options=levels,
            format_func=partial(cohort.level, name),
        )
        return [f"{name}={'|'.join(kept)}"] if kept else []
    rules = []
    ask = partial(remembered, st.number_input, value=None, step=1.0, format="%g")
    with st.container(horizontal=True):
        for words, sign, hint in (
            ("from", ">=", f"Lowest: {values.min():g}"),
            ("below", "<", f"Highest: {values.max():g}"),
        ):
            if (
                bound := ask(md(f"{cohort.heading(name)} {words}"), f"{scope}/{words}", None, placeholder=hint)
            ) is not None:
                rules.append(f"{name}{sign}{bound:.12g}")
    return rules


def add_subgroup(tab: Tab, cohort: Cohort, rules: list[str]) -> None:
    workspace, part = tab.workspace, subgroup(cohort, rules)
    tab.add_cohort(part.renamed(name := free_name(part.name, workspace.cohorts)))
    if source := workspace.sources.get(cohort.name):
        workspace.sources[name] = source | {"where": (*source.get("where", ()), *rules)}


def removed_cohorts() -> None:
    tab = current_tab()
    for removed in tab.workspace.removed[::-1]:
        with st.container(horizontal=True, vertical_alignment="center"):
            runs = sum(slot[1] != inspect.name for slot in removed.runs) + sum(map(len, removed.earlier.values()))
            st.markdown(f"Removed: **{md(removed.active)}**, with {counted(runs, 'result')}.", width="content")
            undone = st.button("Undo", f"undo/{id(removed)}", icon=":material/undo:")
            if st.button("Delete for good", f"purge/{id(removed)}", type="tertiary", icon=":material/delete_forever:"):
                tab.workspace.delete_for_good(removed)
                st.rerun()
        if undone:
            tab.workspace.bring_back(removed, tab)
            st.rerun()


def subgroup_form(cohort: Cohort) -> None:
    tab = current_tab()
    if not len(cohort.clinical.columns):
        st.info("A subgroup is chosen by clinical variables, and this cohort has none.", icon=":material/info:")
        return
    st.markdown(md(f"Keep the patients of '{cohort.name}' who meet every filter, as a cohort of their own."))
    names = remembered(
        st.multiselect,
        "Filter by",
        f"data/subgroup/{cohort.name}",
        [],
        options=list(cohort.clinical),
        placeholder="Choose clinical variables",
        format_func=cohort.label,
    )
    if not (rules := [rule for name in names for rule in _rules(cohort, name)]):
        return
    part = subgroup(cohort, rules)
    st.success(md(f"{part.describe()}."), icon=":material/check:")
    if st.button("Add this subgroup", type="primary"):
        add_subgroup(tab, cohort, rules)
        tab.state["tabs/data"] = "This cohort"
        st.rerun()


def cohort_list(cohort: Cohort) -> None:
    tab = current_tab()
    for name, each in tab.workspace.cohorts.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{md(name)}**  \n{md(each.describe())}", width="stretch")
            active = each is cohort
            st.button(
                "In use" if active else "Use",
                f"use/{name}",
                disabled=active,
                on_click=setattr,
                args=(tab, "active", name),
            )
            st.button(
                "Remove",
                f"remove/cohort/{name}",
                icon=":material/delete:",
                on_click=tab.workspace.remove_cohort,
                args=(name,),
            )
    removed_cohorts()
    shared = _shared(cohort)
    for number, (name, table) in enumerate(shared.items(), 1):
        text = "Found by equal ids that expression does not contradict, or by near-identical expression."
        named = table.rename(columns={"first": "here", "second": "there"})
        show_table(named, f"shared_patients_{number}", f"Patients of '{cohort.name}' who are also in '{name}'", text)
    if len(tab.workspace.cohorts) > 1 and not shared:
        st.caption(md(f"No patient of '{cohort.name}' was found in another cohort, by id or by expression."))
