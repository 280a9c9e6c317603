"""The form that turns files into a cohort: it proposes, lets the user correct, and asks where it must."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.widgets.data_draft import OPTIONS, Draft, ask_or_refuse, controlled, current_draft, setting_input
from pages.widgets.file_input import MOST_MEGABYTES
from pages.widgets.result_view import download
from pages.widgets.session import current_workspace
from pages.widgets.text import md, page_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.source import Upload, source_name
from prognos_core.readers.cohort import assemble, load_cohort
from prognos_core.readers.dates import holds_dates
from prognos_core.readers.events import event_levels
from prognos_core.readers.files import Files
from prognos_core.readers.proposals import propose_time_unit
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.templates import TEMPLATES
from prognos_core.readers.vocabulary import time_unit_of

_DERIVED_TIME = ("start", "censor_time", "date_order")
_SETTINGS_OF = {
    "Survival": ("time", "event", "event_value", "event_name", "time_unit", "horizon", *_DERIVED_TIME),
    "Class": ("label", "positive"),
    "None": (),
}
_FORMATS = {
    "expression": "CSV, TSV, Excel, Parquet, GCT, GEO series matrix, cBioPortal, Xena, STAR, featureCounts or h5ad.",
    "clinical": "One row for each patient: a table, cBioPortal files, CLS, SPSS, SAS or Stata. Optional.",
    "probe_map": "Needed only if the rows are probes.",
}
_MOST_MARKERS_LISTED = 300


def _uploader(draft: Draft, name: str) -> None:
    option, key = OPTIONS[name], f"{current_workspace().generation}/data/{name}"

    def keep() -> None:
        files = st.session_state[key]
        uploads = tuple(Upload(file.name, file.getvalue()) for file in (files if option.many else [files]) if file)
        draft.set(name, uploads if option.many else next(iter(uploads), None))

    shown = st.file_uploader(
        option.title, key=key, on_change=keep, accept_multiple_files=option.many, max_upload_size=MOST_MEGABYTES
    )
    # A page switch empties the widget, but the files are still here.
    if not shown and (kept := list(DataSettings().replace(**{name: draft.values.get(name)}).sources())):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(md(f"In use: {some(map(source_name, kept))}"), width="content")
            st.button("Remove", f"remove/{name}", type="tertiary", on_click=draft.set, args=(name, None))
    elif not shown:
        st.caption(_FORMATS[name])


def _templates() -> None:
    st.markdown(
        "Files are taken as they come: any delimiter, gzipped or not, with symbols, Entrez, Ensembl, mouse or "
        "rat ids, as counts or on a log scale. Nothing leaves this machine. To see the plainest layout, "
        "download a template:"
    )
    with st.container(horizontal=True):
        for name, text in TEMPLATES.items():
            download(name, text.encode, name)


def _reading_options(draft: Draft, files: Files | None) -> None:
    """Shown even if reading failed, since one of them may be the remedy."""
    columns = iter(st.columns(3))
    if files and files.joined.id_columns:
        with next(columns):
            setting_input(draft, "id_column", files.joined.id_columns[0], options=files.table_columns())
    elif draft.values.get("id_column"):
        next(columns).button("Recognise the id column again", on_click=draft.set, args=("id_column", None))
    if not draft.values.get("expression"):
        return
    with next(columns):
        setting_input(
            draft, "scale", files and files.preparation.scale, options=OPTIONS["scale"].choices[bool(files) :]
        )
    with next(columns):
        layout = files and ("samples-in-rows" if files.transposed else "genes-in-rows")
        setting_input(draft, "layout", layout, options=OPTIONS["layout"].choices[bool(files) :])
    if files and files.transposed and len(files.markers) <= _MOST_MARKERS_LISTED:
        numeric = [name for name, values in files.clinical.items() if values.dtype == float]
        setting_input(draft, "markers", files.markers, options=[*files.markers, *numeric])


def _more_options(draft: Draft) -> None:
    with st.expander("Probe map and more", type="compact"):
        left, right = st.columns(2)
        with left:
            _uploader(draft, "probe_map")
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
    try:
        events = event_levels(values.get("event") or "", levels) if levels else None
    except PrognosError:
        events = None  # asked below
    guess = _guessed_unit(draft, files)
    time, event, value, unit, horizon = st.columns([4, 4, 4, 3, 3])
    with time:
        setting_input(draft, "time", options=names)
    with event:
        setting_input(draft, "event", options=names)
    with value:
        setting_input(draft, "event_value", events, options=levels[:100], placeholder="Choose")
    with unit:
        understood = guess or (known.unit if known else time_unit_of(values.get("time") or "")) or "unknown"
        setting_input(draft, "time_unit", understood, options=OPTIONS["time_unit"].choices[1:])
    with horizon:
        setting_input(draft, "horizon", placeholder=f"{known.horizon:g}" if known else "Default")
    if guess:
        longest = files.clinical[values["time"]].max()
        st.caption(
            f"The file names no time unit. The longest follow-up, {longest:.4g}, suggests {guess}: please check."
        )
    dated = values.get("time") in names and holds_dates(files.joined.frame[values["time"]])
    if (
        dated
        or values.get("censor_time")
        or (values.get("time") in names and files.clinical[values["time"]].isna().mean() > 0.2)
    ):
        with st.container(horizontal=True):
            if dated:
                setting_input(draft, "start", options=names, placeholder="Recognise", clearable=True)
                setting_input(draft, "date_order")
            setting_input(draft, "censor_time", options=names, placeholder="Recognise", clearable=True)


def _outcome_inputs(draft: Draft, files: Files, outcome: Any) -> None:
    names = list(files.columns)
    kinds = list(_SETTINGS_OF)[: 2 if draft.values.get("example") else 3]
    left, middle, right = st.columns([4, 3, 7])
    with left:
        controlled(
            st.segmented_control,
            "Outcome",
            draft.kind,
            lambda kind: setattr(draft, "kind", kind),
            options=kinds,
            required=True,
        )
    with right:
        setting_input(
            draft, "covariates", options=[n for n in names if n not in _outcome_columns(draft)], placeholder="None"
        )
    if draft.kind == "Survival":
        with middle:
            setting_input(draft, "event_name", getattr(outcome, "noun", None), placeholder="Not named")
        _survival_inputs(draft, files, outcome)
    elif draft.kind == "Class":
        with middle:
            setting_input(draft, "label", options=names)
        with st.columns([4, 3, 7])[0]:
            classes = outcome if isinstance(outcome, Classes) else None
            levels = classes.levels[:100] if classes else []
            setting_input(
                draft, "positive", classes and classes.positive, options=levels, placeholder="Choose, to fit models"
            )


def _outcome_columns(draft: Draft) -> list[Any]:
    return [draft.values.get(name) for name in _SETTINGS_OF[draft.kind] if name in ("time", "event", "label")]


def _settings(draft: Draft) -> DataSettings:
    unused = {name for kind, names in _SETTINGS_OF.items() if kind != draft.kind for name in names}
    values = {name: value for name, value in draft.values.items() if name not in unused}
    covariates = [name for name in values.get("covariates") or () if name not in _outcome_columns(draft)]
    return DataSettings().replace(
        **values | {"covariates": covariates if covariates or values.get("example") else None}
    )


def _cohort(draft: Draft, files: Files) -> Cohort | PrognosError | None:
    """The cohort as it would be now; None while a column of the outcome is still to be chosen."""
    if not all(_outcome_columns(draft)) or (draft.kind == "Survival" and draft.values.get("event_value") == []):
        return None
    try:
        settings = _settings(draft)
        settings = settings.replace(time_unit=_guessed_unit(draft, files) or settings.time_unit)
        return load_cohort(settings) if settings.example else assemble(files, settings)
    except PrognosError as error:
        return error


def _free_name(wanted: str) -> str:
    taken = current_workspace().cohorts
    return next(name for n in range(1, len(taken) + 2) if (name := f"{wanted} {n}" if n > 1 else wanted) not in taken)


def show_notes(cohort: Cohort) -> None:
    lines = [
        f"- **{note.topic}**{f' ({note.count:,})' if note.count else ''}: {md(page_words(note.message))}"
        for note in cohort.notes
    ]
    st.markdown("\n".join(lines) or "Nothing needed repair.")


def _confirm(draft: Draft, cohort: Cohort) -> None:
    workspace = current_workspace()
    left_out = [f"{step.excluded:,} ({step.reason})" for step in cohort.flow if step.excluded]
    st.success(
        md(f"{cohort.describe()}." + (f" Excluded: {some(left_out)}." if left_out else "")), icon=":material/check:"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = draft.name or _free_name(cohort.name)
        controlled(
            st.text_input, "Name", name, lambda text: setattr(draft, "name", text.strip()), max_chars=80, width=320
        )
        if st.button("Use this cohort", type="primary", icon=":material/check:"):
            workspace.add_cohort(replace(cohort, name=name))
            workspace.state |= {f"data/of/{name}": replace(draft, name=name), "tabs/data": "This cohort"}
            del workspace.state["data/draft"]
            st.rerun()
        if name in workspace.cohorts:
            st.caption("It replaces the cohort of this name.")
    for note in cohort.notes:
        if "--probe-map" in note.message or note.topic == "Covariates":
            st.warning(md(page_words(note.message)), icon=":material/warning:")
    if cohort.notes:
        with st.expander(f"What was understood and repaired ({len(cohort.notes)})", type="compact"):
            show_notes(cohort)


def _start_again() -> None:
    workspace = current_workspace()
    workspace.state.pop("data/draft", None)
    workspace.reset_widgets()


def upload_form() -> None:
    draft = current_draft()
    example = draft.values.get("example")
    if draft.name in current_workspace().cohorts:
        st.markdown(md(f"You are changing '{draft.name}'. To keep it as it is too, give the result another name."))
    if not example:
        for column, name in zip(st.columns(2), ("expression", "clinical"), strict=True):
            with column:
                _uploader(draft, name)
    if not (example or draft.values.get("expression") or draft.values.get("clinical")):
        _templates()
        return
    with st.container():  # so that the spinner does not shift what follows
        read = draft.files()
    files = read if isinstance(read, Files) else None
    if files:
        draft.propose(files)
    cohort = _cohort(draft, files) if files else read
    with st.container(gap="xsmall"):
        if isinstance(read, PrognosError):
            ask_or_refuse(draft, read)
        if not example:
            _reading_options(draft, files)
        if draft.values.get("expression"):
            _more_options(draft)
        if files and files.columns:
            _outcome_inputs(draft, files, getattr(cohort, "outcome", None))
    if isinstance(cohort, Cohort):
        _confirm(draft, cohort)
    elif cohort is None:
        st.info("Complete the outcome, or set the outcome to None.", icon=":material/info:")
    elif files and isinstance(cohort, PrognosError):
        ask_or_refuse(draft, cohort)
    st.button("Start again", type="tertiary", icon=":material/restart_alt:", on_click=_start_again)
