"""A form from declared settings."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import streamlit as st

from pages.inputs.file_input import file_input
from pages.inputs.lenders_input import lenders_input
from pages.inputs.score_input import SCORE_INPUTS
from pages.state.session import LONGEST_LIST, current_tab, remembered
from pages.views.text import md, page_words, show_error
from prognos_core.analyses.base import Analysis, AnalysisSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.runtime.settings import Option, join_list, split_list

_COLUMNS = 3
_OWN_INPUTS: dict[str, Callable[..., Any]] = SCORE_INPUTS | {"borrow": lenders_input}
# Further widgets after the main settings. It gets the draft, and may change it.
Extra = Callable[[dict[str, Any]], None]


def list_or_typed(choices: Sequence[str], cohort: Cohort | Cohorts) -> dict[str, Any]:
    """Options for a multiselect. If the choices are too many to list, the genes among them are typed instead."""
    if len(choices) <= LONGEST_LIST:
        return {"options": choices}
    others = [choice for choice in choices if choice not in cohort.genes]
    return {"options": others, "accept_new_options": True, "placeholder": "Type a gene, then Enter"}


def _field(option: Option, draft: dict[str, Any], cohort: Cohort | Cohorts, command: str, idle: str | None) -> Any:
    """A setting that would have no effect is greyed out, with the reason."""
    scope = f"{cohort.name}/{command}"
    if option.kind is Upload:
        if idle:
            st.selectbox(option.title, [], placeholder="Not used", help=md(f"Not used: {idle}."), disabled=True)
            return draft.get(option.name, option.default)
        return _OWN_INPUTS.get(option.name, file_input)(option, draft, cohort, scope)

    def ask(
        widget: Callable[..., Any],
        shown: Any,
        fallback: Any,
        read: Callable[[Any], Any] | None = None,
        **arguments: Any,
    ) -> Any:
        def keep(raw: Any) -> Any:
            draft[option.name] = read(raw) if read else raw
            return draft[option.name]

        help = page_words(f"{option.help} Not used now: {idle}." if idle else option.help, command)
        arguments |= {"help": md(help), "disabled": idle is not None, "scope": scope, "keep": keep}
        return keep(remembered(widget, option.title, option.name, fallback, values={option.name: shown}, **arguments))

    value = draft.get(option.name, option.default)
    if option.kind is bool:
        return ask(st.checkbox, value, option.default)
    if option.options or option.choices:
        choices = list(option.options(cohort) if option.options else option.choices)
        named = cohort.label if option.options and cohort is not None else str
        menu = {
            "format_func": lambda choice: option.labels.get(choice, "None" if choice is None else named(str(choice)))
        }
        if option.many:
            listed = {"placeholder": "None chosen", "wrap": True} | list_or_typed(choices, cohort)
            return ask(st.multiselect, list(value or ()), [], tuple, **listed, **menu)
        choices = [None, *choices] if option.optional else choices
        return ask(st.selectbox, value, next(iter(choices), None), options=choices, placeholder="None", **menu)
    if option.many:
        return ask(st.text_input, join_list(value or ()), "", split_list, placeholder="Separate with commas")
    if option.kind is str:
        return ask(st.text_input, value or "", "", lambda text: text or (None if option.optional else ""))
    low, high = (None if bound is None else option.kind(bound) for bound in (option.low, option.high))
    style: dict[str, Any] = {"step": 1} if option.kind is int else {"step": 0.05, "format": "%g"}
    if option.optional:
        style |= {"value": None, "placeholder": "Not set"}
    return ask(st.number_input, value, option.default, min_value=low, max_value=high, **style)


def _reset(analysis: Analysis[Any], cohort: Cohort | Cohorts, hidden: Collection[str]) -> None:
    """Files stay, since they may be hard to find again, and so does what the page asks for by itself."""
    tab, slot, options = current_tab(), (cohort.name, analysis.name), analysis.settings.options()
    draft = tab.drafts.pop(slot, {})
    stays = [name for name in draft if options[name].kind is Upload or name in hidden]
    if kept := {name: draft[name] for name in stays if draft[name] != options[name].default}:
        tab.drafts[slot] = kept
    tab.reset_widgets()


def settings_form[S: AnalysisSettings](
    analysis: Analysis[S], cohort: Cohort | Cohorts, hidden: Collection[str] = (), extra: Extra | None = None
) -> S | None:
    """The main settings in a row, and the rest folded away. None, with a message, if they are not valid.

    `hidden` settings get no widget; they keep their default, or what `extra` puts in the draft.
    """
    draft = current_tab().drafts.setdefault((cohort.name, analysis.name), {})
    options = [option for option in analysis.settings.options().values() if option.name not in hidden]
    scope, known_idle = f"{cohort.name}/{analysis.name}", st.session_state.setdefault("idle settings", {})
    idle = known_idle.setdefault(scope, analysis.settings().idle())

    def fields(shown: list[Option], columns: int) -> None:
        for start in range(0, len(shown), columns):
            for column, option in zip(st.columns(columns), shown[start : start + columns], strict=False):
                with column:
                    draft[option.name] = _field(option, draft, cohort, analysis.name, idle.get(option.name))

    main = [option for option in options if option.main]
    fields(main, min(len(main), _COLUMNS) or 1)
    if extra:
        extra(draft)
    # Settings of this analysis come before the inherited ones, and check boxes last.
    inherited = analysis.settings.__base__.model_fields  # type: ignore[union-attr]
    rest = sorted(
        (o for o in options if not o.main),
        key=lambda o: (o.kind is bool, o.name == "seed", o.name in inherited),
    )
    with st.expander("More settings", type="compact") if rest else st.container():
        fields(rest, _COLUMNS)
        looks: dict[str, Any] = {"icon": ":material/restart_alt:", "help": "Files that you chose stay."}
        # In plain view, it must not rival the button that runs.
        looks["type"] = "secondary" if rest else "tertiary"
        st.button(
            "Reset to defaults", f"reset/{analysis.name}", on_click=_reset, args=(analysis, cohort, hidden), **looks
        )
    if awaited := [o.title for o in options if o.kind is Upload and not o.optional and draft[o.name] is None]:
        st.info(f"Upload the file for “{awaited[0]}”, or choose a bundled one.", icon=":material/upload_file:")
        return None
    try:
        settings = analysis.settings(**draft)
    except PrognosError as error:
        show_error(error, analysis.name)
        return None
    if settings.idle() != idle:
        known_idle[scope] = settings.idle()
        st.rerun()
    return settings.without_idle()
