"""The workspace and the browser tab that this script run serves, and widgets that remember their value there."""

import secrets
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import streamlit as st

from pages.state.browser_tabs import is_connected, this_session
from pages.state.late_redraws import note_page
from pages.state.server import COOKIE
from pages.state.store import PASSING, STORE
from pages.state.tab import Tab
from pages.state.workspace import Workspace

# A browser takes a fifth of a second to open a list for each thousand entries. Genes beyond that are typed.
LONGEST_LIST = 1000
_MOST_CLOSED_TABS = 10
_TAB, _UNASKED, _WANTED, _PRESSED = "tab", "redrawn unasked", "wanted page", "pressed"
NARROW = "narrow"


def workspace_key() -> str:
    if st.user.get("is_logged_in"):
        return f"user {st.user.get('iss')} {st.user.get('sub')}"
    if cookie := st.context.cookies.get(COOKIE):
        return f"browser {cookie}"
    # A browser that refuses cookies keeps its workspace until the next refresh.
    return PASSING + st.session_state.setdefault(COOKIE, secrets.token_urlsafe(32))


def current_workspace() -> Workspace:
    return STORE.open(workspace_key())


def _open_tab(workspace: Workspace, name: str | None) -> Tab:
    """After a refresh, the tab that the address names. Otherwise a copy of that, or of the one used last."""
    recent = sorted(workspace.tabs.values(), key=lambda tab: tab.last_seen, reverse=True)
    closed = [tab for tab in recent if not is_connected(tab.session)]
    named = workspace.tabs.get(name or "")
    for tab in closed[_MOST_CLOSED_TABS:]:
        if tab is not named:
            workspace.tabs.pop(tab.name, None)
    if named:
        return named if named in closed else named.duplicate()
    return recent[0].duplicate() if recent else Tab(workspace)


def current_tab() -> Tab:
    workspace, session = current_workspace(), this_session()
    name = st.session_state.get(_TAB) or st.query_params.get(_TAB)
    tab = workspace.tabs.get(name or "")
    if tab is None or tab.session != session:
        tab = _open_tab(workspace, name)
        tab.session, st.session_state[_TAB] = session, tab.name
    return tab


def redraw_unasked() -> None:
    """For news from the background, which must not make this the tab that was used last."""
    st.session_state[_UNASKED] = True
    st.rerun()


def turn_to(page: str) -> None:
    """Turn to another page, and note the wish: Streamlit drops it if a redraw of this page comes in between."""
    st.session_state[_WANTED] = page
    note_page(leaving=True)
    st.switch_page(f"pages/{page}.py")


def arrive(page: str) -> None:
    """At the start of a page: go on to the one that was wanted, if this is another."""
    if (wanted := st.session_state.pop(_WANTED, page)) != page:
        st.switch_page(f"pages/{wanted}.py")
    note_page()
    if st.session_state.get("page") != page:
        forget_press()
    st.session_state["page"] = page


def pressed(label: str, key: str, scope: str, **looks: Any) -> bool:
    """A button whose click lasts until it is read. Streamlit's own is lost if the script starts again before that."""
    st.button(label, key, on_click=st.session_state.__setitem__, args=(_PRESSED, (key, scope)), **looks)
    if clicked := st.session_state.get(_PRESSED) == (key, scope):
        forget_press()
    return clicked


def forget_press() -> None:
    """Once a page has been drawn without the button, its click must not start anything later."""
    st.session_state.pop(_PRESSED, None)


def is_narrow() -> bool:
    """Whether the window is a phone's or a tablet's."""
    return bool(st.session_state.get(NARROW))


def note_use() -> None:
    """Once for each script run."""
    if not st.session_state.pop(_UNASKED, False):
        current_tab().last_seen = time.monotonic()


def on_its_own(draw: Callable[[], None]) -> None:
    """Draw a part of the page whose widgets change nothing outside it. They then redraw that part alone."""
    drawings = count()

    @st.fragment
    def part() -> None:
        if next(drawings):
            note_use()
        draw()

    part()


def name_tab_in_address() -> None:
    """So that a refresh finds it again. `st.query_params` would add a step to the history, and trap the Back button."""
    address = f"history.replaceState(history.state, '', '?{_TAB}={current_tab().name}')"
    # Switching pages clears the address, and a script runs again only if its text has changed.
    st.html(f"<script>{address} // {secrets.token_hex(4)}</script>", unsafe_allow_javascript=True)


def _starting_at(widget: Callable[..., Any], value: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """The argument that makes `value` the widget's own default. Empty if the widget cannot have it as one."""
    if "options" not in arguments:
        return {} if "value" in arguments else {"value": value}
    options = list(arguments["options"])
    if any(each not in options for each in (value if isinstance(value, list) else [value])):
        return {}
    return {"index": options.index(value)} if widget in (st.selectbox, st.radio) else {"default": value}


def remembered(
    widget: Callable[..., Any],
    label: str,
    name: str,
    default: Any,
    *,
    values: dict[str, Any] | None = None,
    scope: str = "",
    keep: Callable[[Any], object] | None = None,
    **arguments: Any,
) -> Any:
    """Show any input widget, and keep its value across page switches and refreshes.

    The value is `values[name]`, by default in the tab's state. A value that is not among the
    widget's `options` or within its bounds falls back to `default`. `keep` hears of each change, even one after
    which the widget is not drawn again, as when a click on another sub-tab commits it.
    """
    tab = current_tab()
    values = tab.state if values is None else values
    key = f"{tab.generation}/{scope}/{name}"
    value = st.session_state.get(key, values.get(name, default))
    options: Sequence[Any] | None = None if arguments.get("accept_new_options") else arguments.get("options")
    low, high = arguments.get("min_value"), arguments.get("max_value")
    if options is not None and isinstance(value, list):
        value = [each for each in value if each in options]
    elif (options is not None and value not in options) or (
        isinstance(value, int | float) and ((low is not None and value < low) or (high is not None and value > high))
    ):
        value = default
    # A value in the session state reaches the browser once. If that script run is cut short, or the browser builds the
    # widget anew, it starts from its default and reports that as the user's choice.
    start = _starting_at(widget, value, arguments)
    if not start or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def changed() -> None:
        values[name] = st.session_state[key]
        if keep:
            keep(values[name])

    values[name] = widget(label, key=key, on_change=changed, **arguments | start)
    return values[name]
