"""The cohort being set up on the Data page: its settings so far, and widgets that show and change them."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from pages.state.session import current_tab
from pages.views.text import md, page_words, show_error
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.proposals import propose_covariates, propose_outcome
from prognos_core.readers.cohort import example_as_files
from prognos_core.readers.inputs import read_files
from prognos_core.readers.questions import Answer, Question
from prognos_core.readers.reopening import CHOICES, OPTIONS, files_of, given_values
from prognos_core.readers.settings import DataSettings

# The settings that need the files read again.
_READING = {"example", "expression", "clinical", "id_column", "scale", "layout", "markers", "probe_map"}
_READING |= {"collapse", "strand", "decimal", "sheet", "measure", "cls_order"}
# The settings that gather one answer after another.
_GATHERED = ("sheet", "read_as", "thousands", "accept")
# The settings that only a question sets.
_ANSWERS = ("read_as", "thousands", "disagreeing", "accept")
_CODING = ("event_value", "competing_value")
_MOST_BUTTONS = 6


@dataclass
class Draft:
    """Nothing here touches a loaded cohort until the user says so."""

    values: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    kind: str = "None"  # of outcome
    proposed_for: list[str] | None = None  # the clinical columns for which proposals were made
    corrected: bool = False  # whether the user has changed a proposal
    read: tuple[DataSettings, Files | PrognosError] | None = None
    given: bool = False  # whether the values are a loaded cohort's, which need no proposal
    base: Cohort | None = None  # stands in for files that are not here
    words: dict[str, str] = field(default_factory=dict)  # what the user said that a column's two codes mean

    @classmethod
    def of(cls, cohort: Cohort, source: dict[str, Any] | None) -> Draft:
        """For changing a loaded cohort."""
        values = dict(source or given_values(cohort.origin))
        if source or values.get("example"):
            return cls(values, cohort.name, given=True)
        values = {name: value for name, value in values.items() if name in CHOICES}
        # The command of an inspected folder names no outcome, until it is given another.
        given = bool(values.keys() & {"time", "label"} if cohort.origin.value("--cohort") else cohort.origin.arguments)
        return cls(values, cohort.name, given=given, base=cohort)

    def files(self) -> Files | PrognosError:
        reading = DataSettings(**{name: value for name, value in self.values.items() if name in _READING})
        if self.read is None or self.read[0] != reading:
            self.read = None  # frees the earlier matrix first
            try:
                with st.spinner("Reading the files", show_time=True):
                    spelled = example_as_files(reading) if reading.example else reading
                    self.read = reading, files_of(self.base) if self.base else read_files(spelled)
            except PrognosError as error:
                self.read = reading, PrognosError(str(error), error.setting, error.choices)
        return self.read[1]

    def propose(self, files: Files) -> None:
        """Once for each set of columns, so that corrections survive a change of scale, or one more file."""
        if self.proposed_for == list(files.columns):
            return
        grown = self.proposed_for and set(self.proposed_for) <= set(files.columns)
        self.proposed_for = list(files.columns)
        if grown and self.corrected:
            return
        if not self.given:
            self.values = {name: value for name, value in self.values.items() if name in {*_READING, "where"}}
        if self.values.get("example"):
            defaults = example_as_files(DataSettings(**self.values))
            self.values |= {name: getattr(defaults, name) for name in ("time", "event", "label", "covariates")}
            if defaults.competing_value:
                self.values["competing_value"] = defaults.competing_value
        elif not self.given:
            outcome = propose_outcome(files)
            self.values |= outcome | {"covariates": propose_covariates(files, list(outcome.values()))}
        self.corrected, self.given = self.given, False
        self.kind = "Survival" if self.values.get("event") else "Class" if self.values.get("label") else "None"

    def set(self, name: str, value: Any) -> None:
        """Also forgets the answers that were about the earlier value."""
        about = {
            "event": (*_CODING, "event_name", "competing_name", "accept"),
            "entry": ("accept",),
            "event_value": ("accept",),
            "start": ("accept",),
            "censor_time": ("accept",),
            "time": ("start", "censor_time", "date_order", "time_unit", "horizon", "accept"),
            "label": ("positive",),
            "layout": ("markers", "id_column"),
            "expression": ("scale", "layout", "markers", "decimal", "sheet", "measure", *_CODING),
            "clinical": ("id_column", "decimal", "cls_order", *_CODING, "date_order", *_ANSWERS),
        }
        for forgotten in about.get(name, ()):
            self.values.pop(forgotten, None)
        if name == "event_value":  # a value cannot be the event and compete with it
            self.values["competing_value"] = [v for v in self.values.get("competing_value", ()) if v not in value]
        if name == "clinical":
            self.words = {}
        self.values[name] = value
        self.corrected |= name not in _READING

    def answer(self, answer: Answer) -> None:
        for name, value in answer.values.items():
            if OPTIONS[name].many:
                earlier = self.values.get(name, ()) if name in _GATHERED else ()
                value = (*earlier, *([value] if isinstance(value, str) else value))
            self.set(name, value)


def controlled(
    widget: Callable[..., Any],
    label: str,
    shown: Any,
    changed: Callable[[Any], None],
    clearable: bool = False,
    **arguments: Any,
) -> Any:
    """A widget that always shows `shown`, which may be a proposal, and reports only the user's changes."""
    key = f"{current_tab().generation}/data/{label}"
    st.session_state[key] = shown

    def report() -> None:
        value = st.session_state[key]
        if value != shown and (value is not None or clearable):
            changed(value)

    if widget is st.selectbox and (shown is None or clearable):
        arguments["index"] = None  # or an empty box would report its first option
    return widget(label, key=key, on_change=report, **arguments)


def setting_input(draft: Draft, name: str, understood: Any = None, place: Any = None, **arguments: Any) -> None:
    """The widget of a data setting. Until the user sets it, it shows what was `understood`."""
    option = OPTIONS[name]
    shown = draft.values.get(name, option.default)
    if draft.values.get(name) in (None, "auto") and understood is not None:
        shown = understood
    if option.kind is float:
        widget: Callable[..., Any] = st.number_input
        arguments |= {"clearable": True, "value": None, "min_value": 0.0, "step": 1.0, "format": "%g"}
    else:
        choices = list(arguments.get("options", option.choices))
        arguments |= {"options": choices, "format_func": lambda choice: option.labels.get(choice, str(choice))}
        if option.many:
            widget, shown = st.multiselect, [each for each in shown or () if each in choices]
            arguments["wrap"] = True
        else:
            widget, shown = st.selectbox, shown if shown in choices else None
    with place or nullcontext():
        controlled(widget, option.title, shown, partial(draft.set, name), help=md(page_words(option.help)), **arguments)


def ask_or_refuse(draft: Draft, error: PrognosError, key: str = "answer") -> None:
    """A question where one answer settles the matter, else the message."""
    name = error.setting or ""
    if isinstance(error, Question):
        question, answers, suggested = error.problem, error.answers, error.suggested
    elif name in OPTIONS and error.choices:
        # The buttons take the place of the sentence that names the setting.
        question = re.sub(r"(?<=[.?)]) (Say|Use|Name)\b[^.]*`.*$", "", str(error))
        answers = tuple(Answer(OPTIONS[name].labels.get(choice, choice), **{name: choice}) for choice in error.choices)
        suggested = False
    else:
        show_error(error)
        return
    st.warning(md(page_words(question)), icon=":material/help:")
    with st.container(horizontal=True, vertical_alignment="center"):
        if not isinstance(error, Question) or name in ("event_value", "start"):
            st.markdown(f"**{OPTIONS[name].title}:**", width="content")
        for number, answer in enumerate(answers[:_MOST_BUTTONS]):
            st.button(
                md(answer.label),
                f"{key}/{number}",
                type="primary" if suggested and not number else "secondary",
                on_click=draft.answer,
                args=(answer,),
            )
        if rest := {answer.label: answer for answer in answers[_MOST_BUTTONS:]}:
            controlled(
                st.selectbox,
                f"Another {key}",
                None,
                lambda label: draft.answer(rest[label]),
                options=list(rest),
                placeholder="Another",
                label_visibility="collapsed",
                width=220,
            )
        if name == "event_value" and len(error.choices) > 2:
            st.caption("For several values, use the box “Event value”.", width="content")


def given_answers(draft: Draft) -> None:
    """The answers that no box shows, with a way to take them back."""
    given = {name: draft.values[name] for name in _ANSWERS if draft.values.get(name)}
    if not given:
        return

    def forget() -> None:
        draft.values = {name: value for name, value in draft.values.items() if name not in given}

    listed = (f"{OPTIONS[name].title}: {some(value) if OPTIONS[name].many else value}" for name, value in given.items())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(md(f"Your answers. {'. '.join(listed)}."), width="content")
        st.button("Ask me again", type="tertiary", icon=":material/undo:", on_click=forget)
