"""The form that turns files into a cohort: it proposes, lets the user correct, and asks where it must."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.inputs.cohort.codes import with_words_for_codes
from pages.inputs.cohort.draft import OPTIONS, Draft, ask_or_refuse, controlled, given_answers, setting_input
from pages.inputs.cohort.files import first_steps, uploader, uploaders
from pages.inputs.cohort.preview import preview
from pages.state.session import current_tab, remembered
from pages.state.tab import Tab
from pages.state.workspace import free_name
from pages.views.text import md
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.readers.clinical.doubts import Reviewed, review
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.outcomes import understood
from prognos_core.readers.clinical.proposals import propose_time_unit
from prognos_core.readers.cohort import assemble, load_cohort
from prognos_core.readers.reopening import CLASS, SURVIVAL, reassembled
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.vocabulary import Names, time_unit_of

# A new cohort and a change to a loaded one are separate drafts, so that neither can be taken for the other.
NEW, CHANGE = "data/draft", "data/change"
_SETTINGS_OF = {"Survival": SURVIVAL, "Class": CLASS, "None": ()}
_MOST_MARKERS_LISTED = 300
_LATE_ENTRY = Names("entry|entered|enrol[a-z]*|tstart|trunc[a-z]*")
_SURVIVAL_COLUMNS = [4, 4, 4, 3, 3]


def _reading_options(draft: Draft, files: Files | None) -> None:
    """Shown even if reading failed, since one of them may be the remedy."""
    columns = iter(st.columns(3))
    if files and files.joined.id_columns:
        setting_input(draft, "id_column", files.joined.id_columns[0], next(columns), options=files.table_columns())
    elif draft.values.get("id_column"):
        next(columns).button("Recognise the id column again", on_click=draft.set, args=("id_column", None))
    if not draft.values.get("expression"):
        return
    layout = files and ("samples-in-rows" if files.transposed else "genes-in-rows")
    for name, recognised in (("scale", files and files.preparation.scale), ("layout", layout)):
        setting_input(draft, name, recognised, next(columns), options=OPTIONS[name].choices[1 if files else 0 :])
    if files and files.transposed and len(files.markers) <= _MOST_MARKERS_LISTED:
        numeric = [name for name, values in files.clinical.items() if values.dtype == float]
        setting_input(draft, "markers", files.markers, options=[*files.markers, *numeric])


def _more_options(draft: Draft) -> None:
    with st.expander("Probe map and more", type="compact"):
        left, right = st.columns(2)
        with left:
            uploader(draft, "probe_map")
        with right:
            setting_input(draft, "collapse")
            with st.container(horizontal=True):
                setting_input(draft, "strand")
                setting_input(draft, "decimal")


def _guessed_unit(draft: Draft, files: Files) -> str | None:
    values = draft.values
    if draft.kind != "Survival" or values.get("example") or "time_unit" in values or not values.get("time"):
        return None
    return propose_time_unit(files, values["time"])


def _survival_inputs(draft: Draft, files: Files, outcome: Any) -> None:
    names, values = list(files.columns), draft.values
    known = outcome if isinstance(outcome, Survival) else None
    levels = files.levels(values["event"]) if values.get("event") in names else []
    found: dict[str, Any] = understood(files, _settings(draft))
    guess = _guessed_unit(draft, files)
    places = iter(st.columns(_SURVIVAL_COLUMNS))

    def ask(name: str, shown: Any = None, placeholder: str = "Choose", **arguments: Any) -> None:
        setting_input(draft, name, shown or found.get(name), next(places), placeholder=placeholder, **arguments)

    named = known.unit if known else "days" if "start" in found else time_unit_of(values.get("time") or "")
    ask("time", options=names)
    ask("event", options=names)
    ask("event_value", options=levels[:100])
    ask("time_unit", guess or named or "unknown", options=OPTIONS["time_unit"].choices[1:])
    ask("horizon", placeholder=f"{known.horizon:g}" if known else "Default")
    time = values["time"] if values.get("time") in names else None
    if guess:
        longest = f"The longest follow-up, {files.clinical[time].max():.4g}"
        st.caption(f"The file names no time unit. {longest}, suggests {guess}: please check.")
    rest = [level for level in levels[:100] if level not in (found.get("event_value") or levels)]
    competing = values.get("competing_value")
    if len(rest) > 1 or competing:
        places = iter(st.columns(_SURVIVAL_COLUMNS))
        ask("competing_value", placeholder="None", options=rest or levels[:100])
        if competing:
            ask("competing_name", known and known.competing_name, "Not named")
    places = iter(st.columns(_SURVIVAL_COLUMNS))
    if (time and files.dated(time)) or values.get("start"):
        ask("start", options=names, clearable=True)
    if (time and files.clinical[time].isna().any()) or found.get("censor_time") or values.get("censor_time"):
        ask("censor_time", placeholder="None", options=names, clearable=True)
    if found.get("date_order") or values.get("date_order"):
        ask("date_order", options=OPTIONS["date_order"].choices[1:])
    likely = [name for name in names if name in _LATE_ENTRY and name not in (time, found.get("start"))]
    if likely or values.get("entry"):
        ask("entry", placeholder="None: followed from time 0", options=names, clearable=True)
    else:
        with st.expander("Delayed entry", type="compact"):
            setting_input(draft, "entry", placeholder="None", options=names, clearable=True, width=320)


def _outcome_inputs(draft: Draft, files: Files, outcome: Any) -> None:
    names = list(files.columns)
    kinds = list(_SETTINGS_OF)[: 2 if draft.values.get("example") else 3]
    left, middle, right = st.columns([4, 3, 7])
    with left:
        choose = partial(setattr, draft, "kind")
        controlled(st.segmented_control, "Outcome", draft.kind, choose, options=kinds, required=True)
    others = [name for name in names if name not in _outcome_columns(draft)]
    setting_input(draft, "covariates", place=right, options=others, placeholder="None")
    if draft.kind == "Survival":
        setting_input(draft, "event_name", getattr(outcome, "noun", None), middle, placeholder="Not named")
        _survival_inputs(draft, files, outcome)
    elif draft.kind == "Class":
        setting_input(draft, "label", place=middle, options=names)
        positive, levels = (outcome.positive, outcome.levels[:100]) if isinstance(outcome, Classes) else (None, [])
        below = st.columns([4, 3, 7])[0]
        setting_input(draft, "positive", positive, below, options=levels, placeholder="Choose, to fit models")


def _outcome_columns(draft: Draft) -> list[Any]:
    return [draft.values.get(name) for name in _SETTINGS_OF[draft.kind] if name in ("time", "event", "label")]


def _settings(draft: Draft) -> DataSettings:
    unused = {name for kind, names in _SETTINGS_OF.items() if kind != draft.kind for name in names}
    values = {name: value for name, value in draft.values.items() if name not in unused}
    covariates = [name for name in values.get("covariates") or () if name not in _outcome_columns(draft)]
    if not values.get("competing_value"):
        values.pop("competing_name", None)
        if values.get("example") and "competing_value" in values:  # or the example's own would come back
            values.setdefault("event_value", "1")
    return DataSettings().replace(
        **values | {"covariates": covariates if covariates or values.get("example") else None}
    )


def _cohort(draft: Draft, files: Files, reviewed: Reviewed) -> Cohort | PrognosError | None:
    """The cohort as it would be now; None while a column of the outcome is still to be chosen."""
    if not all(_outcome_columns(draft)) or (draft.kind == "Survival" and draft.values.get("event_value") == []):
        return None
    try:
        settings = _settings(draft)
        settings = settings.replace(time_unit=_guessed_unit(draft, reviewed.files) or settings.time_unit)
        if draft.base:
            return reassembled(draft.base, files, settings)
        return load_cohort(settings) if settings.example else assemble(files, settings)
    except PrognosError as error:
        return error


def _other_questions(draft: Draft, reviewed: Reviewed) -> None:
    """Columns in doubt that are not in use yet. An analysis that names one would stop."""
    if reviewed.questions:
        with st.expander(
            f"Other columns with a question, to answer before you use them ({len(reviewed.questions)})", type="compact"
        ):
            columns = list(reviewed.questions)
            name = remembered(st.selectbox, "Column", "data/doubt", columns[0], options=columns, width=320)
            ask_or_refuse(draft, reviewed.questions[name], "reply")


def accept(tab: Tab, draft: Draft, cohort: Cohort, changed: str) -> None:
    """A changed cohort keeps its display names. Another that has its name goes to the removed ones."""
    workspace = tab.workspace
    if earlier := workspace.cohorts.get(changed):
        new = cohort.labels_of(*cohort.clinical.columns.difference(earlier.clinical.columns))
        cohort = replace(cohort, labels=new | earlier.labels_of(*cohort.clinical))
    if cohort.name != changed:
        workspace.remove_cohort(cohort.name)
    tab.add_cohort(cohort, changed)
    if not (draft.base or draft.values.get("example")):
        given = {name: value for name, value in _settings(draft) if value != OPTIONS[name].default}
        workspace.sources[cohort.name] = given


def _confirm(draft: Draft, cohort: Cohort, slot: str) -> None:
    tab = current_tab()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = draft.name or free_name(cohort.name, tab.workspace.cohorts)
        controlled(
            st.text_input, "Name", name, lambda text: setattr(draft, "name", text.strip()), max_chars=80, width=320
        )
        if st.button("Use this cohort", type="primary", icon=":material/check:"):
            accept(tab, draft, replace(cohort, name=name), tab.state["data/changing"] if slot == CHANGE else "")
            tab.state["tabs/data"] = "This cohort"
            del tab.state[slot]
            st.rerun()
        if name in tab.workspace.cohorts:
            st.caption("It replaces the cohort of this name. To keep both, give it another.")


def _discard(slot: str) -> None:
    tab = current_tab()
    tab.state.pop(slot, None)
    tab.reset_widgets()


def _reviewed(draft: Draft, files: Files) -> Reviewed:
    """If a rule no longer fits the files, the cohort's error says so."""
    try:
        return review(files, _settings(draft))
    except PrognosError:
        return Reviewed(files, {}, [])


def _form(draft: Draft, slot: str) -> None:
    with st.container():  # so that the spinner does not shift what follows
        read = draft.files()
    files = read if isinstance(read, Files) else None
    cohort: Cohort | PrognosError | None = None
    if files:
        draft.propose(files)
        reviewed = _reviewed(draft, files)
        cohort = _cohort(draft, files, reviewed)
    with st.container(gap="xsmall"):
        if isinstance(read, PrognosError):
            ask_or_refuse(draft, read)
        if not (draft.values.get("example") or draft.base):
            _reading_options(draft, files)
        if draft.values.get("expression"):
            _more_options(draft)
        if files and files.columns:
            _outcome_inputs(draft, reviewed.files, getattr(cohort, "outcome", None))
        given_answers(draft)
        if isinstance(cohort, Cohort) and slot == NEW:
            cohort = with_words_for_codes(draft, cohort)
    if isinstance(cohort, Cohort):
        with preview(cohort):
            _confirm(draft, cohort, slot)
        _other_questions(draft, reviewed)
    elif cohort:
        ask_or_refuse(draft, cohort)
    elif files:
        st.info("Choose the columns of the outcome, or set the outcome to None.", icon=":material/info:")


def upload_form() -> None:
    draft = current_tab().state.setdefault(NEW, Draft())
    uploaders(draft)
    if not (draft.values.get("expression") or draft.values.get("clinical")):
        first_steps(draft)
        return
    _form(draft, NEW)
    st.button("Start again", type="tertiary", icon=":material/restart_alt:", on_click=_discard, args=(NEW,))


def change_form(draft: Draft, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Changing {md(name)}**", width="content")
        st.button("Cancel", type="tertiary", icon=":material/close:", on_click=_discard, args=(CHANGE,))
    if draft.base:
        st.caption("This cohort's files are not in the project. You can choose among the columns that it has.")
    elif not draft.values.get("example"):
        with st.expander("Change this cohort's files", type="compact"):
            uploaders(draft)
    _form(draft, CHANGE)
