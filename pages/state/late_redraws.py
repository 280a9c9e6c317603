"""Keep a redraw that was asked for on one page from reaching the next.

When the server turns the page, the browser hears of it a moment later, and meanwhile asks for fragments of the old one.
Streamlit would run them as the old page. The browser then empties the new page, and crashes on its next redraw.
"""

from contextlib import suppress

import streamlit as st
from google.protobuf.message import DecodeError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime.runtime_util import get_max_widget_state_size_bytes
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.state.browser_tabs import HANDSHAKE

_BETWEEN_PAGES = "between pages"
# Streamlit's hash of each connection's page. None until it has drawn one, as after connecting again.
_open_pages: dict[str, str | None] = {}


def note_page(leaving: bool = False) -> None:
    context = get_script_run_ctx(suppress_warning=True)
    if context and (handshake := st.context.headers.get(HANDSHAKE, "")) in _open_pages:
        _open_pages[handshake] = _BETWEEN_PAGES if leaving else context.page_script_hash


def _in_time(message: Message, open_page: str | None) -> Message | None:
    """A late timed redraw is dropped. A late click draws the whole of the page that it was made on."""
    request, frame = BackMsg(), message.get("bytes") or b""
    # What is too long or unreadable is Streamlit's to refuse.
    if len(frame) <= get_max_widget_state_size_bytes():
        with suppress(DecodeError):
            request = BackMsg.FromString(frame)
    rerun = request.rerun_script
    if not rerun.fragment_id or open_page in (None, rerun.page_script_hash):
        return message
    rerun.ClearField("fragment_id")
    return None if rerun.is_auto_rerun else {**message, "bytes": request.SerializeToString()}


def without_late_redraws(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await app(scope, receive, send)
        handshake = Headers(scope=scope)[HANDSHAKE]

        async def receive_in_time() -> Message:
            while True:
                if message := _in_time(await receive(), _open_pages.get(handshake)):
                    return message

        _open_pages[handshake] = None
        try:
            await app(scope, receive_in_time, send)
        finally:
            _open_pages.pop(handshake, None)

    return serve
