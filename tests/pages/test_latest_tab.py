"""Redraws from the background neither count as using a tab nor undo a switch of page."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.testing.v1 import AppTest

from pages.state import session
from pages.state.late_redraws import _in_time
from pages.state.workspace import Workspace


def page():
    import streamlit as st

    from pages.state.session import current_tab, note_use, redraw_unasked

    if st.session_state.pop("a run has ended", False):
        redraw_unasked()
    note_use()
    st.session_state["used"] = current_tab().last_seen


def test_news_from_the_background_is_no_use_of_a_tab(monkeypatch):
    workspace = Workspace()
    monkeypatch.setattr("pages.state.session.current_workspace", lambda: workspace)
    app = AppTest.from_function(page, default_timeout=120).run()
    opened = app.session_state["used"]
    app.session_state["a run has ended"] = True
    assert app.run().session_state["used"] == opened
    assert app.run().session_state["used"] > opened


def test_a_switch_of_page_that_streamlit_dropped_is_made_again_once(monkeypatch):
    switches = []
    monkeypatch.setattr(session.st, "session_state", {})
    monkeypatch.setattr(session.st, "switch_page", switches.append)
    session.turn_to("compare")
    session.arrive("report")
    session.arrive("report")
    session.turn_to("data")
    session.arrive("data")
    assert switches == ["pages/compare.py", "pages/compare.py", "pages/data.py"]


def test_only_a_fragment_of_a_page_that_was_left_is_held_back():
    def rerun(**fields):
        request = BackMsg(rerun_script={"page_script_hash": "report", **fields})
        return {"type": "websocket.receive", "bytes": request.SerializeToString()}

    whole, click, timed = rerun(), rerun(fragment_id="runs"), rerun(fragment_id="runs", is_auto_rerun=True)
    others = [{"type": "websocket.disconnect"}, {"type": "websocket.receive", "bytes": b"\xff"}]
    messages = [whole, click, timed, *others]
    for open_page in ("report", None):
        assert [_in_time(message, open_page) for message in messages] == messages
    assert [_in_time(message, "compare") for message in messages] == [whole, whole, None, *others]
