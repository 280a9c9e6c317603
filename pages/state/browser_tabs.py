"""End a browser tab's Streamlit session. The tab then connects again by itself, to a new one.

While a session lives, Streamlit keeps its uploads, its downloads and the callbacks of every widget that it ever
showed, with all that they refer to.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.SessionStatus_pb2 import SessionStatus
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

# Random for each connection, and seen by both the middleware and the page.
HANDSHAKE = "sec-websocket-key"
# A browser draws its page again after connecting only if it believes that a script run was cut short.
_RUNNING = ForwardMsg(session_status_changed=SessionStatus(script_is_running=True)).SerializeToString()
_connections: dict[str, tuple[asyncio.AbstractEventLoop, asyncio.Timeout]] = {}


def closable(app: ASGIApp) -> ASGIApp:
    """Gives each WebSocket a deadline, which is never until `_close` moves it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await app(scope, receive, send)
        handshake = Headers(scope=scope)[HANDSHAKE]
        try:
            async with asyncio.timeout(None) as deadline:
                _connections[handshake] = asyncio.get_running_loop(), deadline
                await app(scope, receive, send)
        except TimeoutError:
            with suppress(OSError, RuntimeError):
                await send({"type": "websocket.send", "bytes": _RUNNING})
                await send({"type": "websocket.close"})
        finally:
            _connections.pop(handshake, None)

    return serve


def _close(session: str, handshake: str) -> None:
    runtime = Runtime.instance()
    # Only a disconnection makes Streamlit drop the sessions that have timed out, such as those before a refresh.
    runtime.disconnect_session(session)
    runtime.close_session(session)
    if handshake in _connections:
        loop, deadline = _connections[handshake]
        if not deadline.expired():
            deadline.reschedule(loop.time())


def this_session() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def is_connected(session: str) -> bool:
    return bool(session) and Runtime.exists() and Runtime.instance().is_active_session(session)


def closer_of_this_tab() -> dict[str, Callable[[], object]]:
    """Under the session's id, what ends it from any thread."""
    context, handshake = get_script_run_ctx(), st.context.headers.get(HANDSHAKE, "")
    if context is None or (connection := _connections.get(handshake)) is None:
        return {}
    return {context.session_id: partial(connection[0].call_soon_threadsafe, _close, context.session_id, handshake)}
