"""What happens around the pages: who is refused, the browser's cookie, expiry, and shutdown."""

import asyncio
import importlib
import posixpath
import re
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.state import sign_in
from pages.state.browser_tabs import closable
from pages.state.examples import SHOWCASE, example_cohort
from pages.state.faults import withhold_messages
from pages.state.late_redraws import without_late_redraws
from pages.state.store import STORE, release_memory
from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.cli.dashboard import is_loopback
from prognos_core.readers.examples import EXAMPLES

COOKIE = "prognos_workspace"
_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow


def _refusal(request: HTTPConnection) -> str | None:
    origin = request.headers.get("origin")
    is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    # Streamlit would compare any other origin with this machine's public address, which it asks an outside service for.
    if not is_own and origin not in st.get_option("server.corsAllowedOrigins"):
        return "Pages of other sites may not use this server."
    if not sign_in.required():
        # The socket's own address: a server other than Streamlit's listens wherever it was told to.
        address, _ = request.scope.get("server") or (None, None)
        return None if is_loopback(address) else "This server is open to the network without sign-in."
    base = st.get_option("server.baseUrlPath").strip("/")
    private = tuple(posixpath.join("/", base, route) for route in ("media/", "_stcore/metrics"))
    moves_data = request.scope.get("method", "GET") not in ("GET", "HEAD") or request.scope["path"].startswith(private)
    return "Sign in first." if moves_data and not sign_in.is_signed_in(request.cookies) else None


def _with_gate(app: ASGIApp) -> ASGIApp:
    """Refuses a request before Streamlit sees it, and before its body is read."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan" and (reason := _refusal(HTTPConnection(scope))):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose(1008, reason)
        await answer(scope, receive, send)

    return serve


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Gives each browser a random key, which finds its workspace again. Each visit renews it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                secure = "; Secure" if scope["scheme"] == "https" else ""
                cookie = f"{COOKIE}={key}; Path=/; HttpOnly; SameSite=Lax; Max-Age={_COOKIE_SECONDS}{secure}"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            return await app(scope, receive, send)
        key = request.cookies.get(COOKIE, "")
        if not re.fullmatch(r"[\w-]{43}", key, re.ASCII):
            key = secrets.token_urlsafe(32)
        await app(scope, receive, send_with_cookie)

    return serve


MIDDLEWARE = [Middleware(_with_gate), Middleware(_with_cookie), Middleware(closable), Middleware(without_late_redraws)]


def _prepare() -> None:
    importlib.import_module("pages.frame.analysis_page")
    # The result is dropped: half of a first one's time goes to gene tables and to Plotly's classes, which stay.
    load_analysis("ntp")(example_cohort(SHOWCASE), signature=EXAMPLES[SHOWCASE].signature).figures["heatmap"]
    for name in COMMANDS:
        load_analysis(name)


async def _expire_idle() -> None:
    while True:
        await asyncio.sleep(60)
        await asyncio.to_thread(STORE.expire)
        # For what a cancelled run still held when its workspace was cleared.
        release_memory()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    withhold_messages()
    # While the user reads the first page, so that no later page waits for imports or an example.
    threading.Thread(target=_prepare, daemon=True).start()
    expiry = asyncio.create_task(_expire_idle())
    try:
        yield
    finally:
        expiry.cancel()
        STORE.close()
