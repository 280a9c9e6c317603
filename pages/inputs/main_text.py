"""Pick and order the figures and tables of a report's main text."""

from collections.abc import Sequence

import streamlit as st

from pages.state.session import current_tab
from pages.views.text import md
from prognos_core.reports.paper.exhibits import Exhibit, default_main
from prognos_core.reports.paper.outline import Outline

_ORDER, _REMOVED = "report/main", "report/removed"


def chosen_keys(exhibits: Sequence[Exhibit]) -> list[str]:
    """What the user has arranged, and then what any result that came later puts forward."""
    state, offered = current_tab().state, {each.key for each in exhibits}
    usual = (each.key for each in default_main(exhibits) if each.key not in state.get(_REMOVED, ()))
    return [key for key in dict.fromkeys([*state.get(_ORDER, ()), *usual]) if key in offered]


def _keep(keys: list[str], removed: str = "") -> None:
    state = current_tab().state
    state[_ORDER] = [key for key in keys if key != removed]
    state[_REMOVED] = [key for key in (*state.get(_REMOVED, ()), removed) if key and key not in state[_ORDER]]


def _move(keys: list[str], at: int, step: int) -> None:
    moved = list(keys)
    moved.insert(at + step, moved.pop(at))
    _keep(moved)


def _add(keys: list[str], widget: str) -> None:
    if key := st.session_state[widget]:
        _keep([*keys, key])
    st.session_state[widget] = None


def _reset() -> None:
    for name in (_ORDER, _REMOVED):
        current_tab().state.pop(name, None)


def arrange(outline: Outline) -> None:
    keys = [each.key for each in outline.main]
    for at, each in enumerate(outline.main):
        label, source = outline.labels[each], outline.source(each)
        with st.container(horizontal=True, vertical_alignment="center", gap="small", key=f"exhibit-{at}"):
            whose = f" :gray[({md(source)})]" if source else ""
            st.markdown(f"**{label}.** {md(each.title)}{whose}", width="stretch")
            for text, icon, action, arguments, disabled in (
                ("Up", "arrow_upward", _move, (keys, at, -1), at == 0),
                ("Down", "arrow_downward", _move, (keys, at, 1), at == len(keys) - 1),
                ("To supplement", "close", _keep, (keys, each.key), False),
            ):
                style = {"type": "tertiary", "icon": f":material/{icon}:", "disabled": disabled}
                st.button(text, key=f"report/{icon}/{each.key}", on_click=action, args=arguments, **style)  # type: ignore[arg-type]
    rest = {
        each.key: f"{label}. {each.title}" + (f" ({outline.source(each)})" if each.result else "")
        for each, label in outline.labels.items()
        if each.key not in keys
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Bring in from the supplement",
            list(rest),
            index=None,
            format_func=rest.__getitem__,
            key=(widget := f"{current_tab().generation}/report/add"),
            on_change=_add,
            args=(keys, widget),
            placeholder=f"{len(rest)} more figures and tables",
        )
        st.button("Reset", on_click=_reset, disabled=_ORDER not in current_tab().state)
