"""What happens around the pages: the browser's cookie, expiry, and shutdown."""

import asyncio
import importlib
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.widgets.workspace import STORE
from prognos_core.analyses.catalogue import ANALYSES, load_analysis

COOKIE = "prognos_workspace"


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """Gives each browser a random key, which finds its workspace again after a refresh."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                secure = "; Secure" if scope["scheme"] == "https" else ""
                cookie = f"{COOKIE}={secrets.token_urlsafe(32)}; Path=/; HttpOnly; SameSite=Lax{secure}"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        request = HTTPConnection(scope) if scope["type"] == "http" else None
        is_new = (
            request is not None and COOKIE not in request.cookies and "text/html" in request.headers.get("accept", "")
        )
        await app(scope, receive, send_with_cookie if is_new else send)

    return serve


MIDDLEWARE = [Middleware(_with_cookie)]


def _import_ahead() -> None:
    importlib.import_module("pages.widgets.analysis_page")
    for name in ANALYSES:
        load_analysis(name)


async def _expire_idle() -> None:
    while True:
        await asyncio.sleep(60)
        STORE.expire()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # While the user reads the first page, so that no later page waits for imports.
    threading.Thread(target=_import_ahead, daemon=True).start()
    expiry = asyncio.create_task(_expire_idle())
    try:
        yield
    finally:
        expiry.cancel()
        STORE.clear_all()
        # The server ends by a signal, which skips the exit handlers that would otherwise do this.
        importlib.import_module("prognos_core.validation.workers").stop_workers()
