"""Start the dashboard."""

import argparse
import importlib.util
import ipaddress
import os
import runpy
import sys
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.paths import DASHBOARD

_SIGN_IN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def _sign_in_flags(secrets: Path) -> list[str]:
    """Check Streamlit's OIDC settings, and accept only the host that they send users back to."""
    try:
        auth = tomllib.loads(secrets.read_text("utf-8-sig")).get("auth", {})
    except (OSError, ValueError) as error:
        raise PrognosError(f"Cannot read the sign-in settings {secrets}: {error}") from None
    if lacking := [key for key in _SIGN_IN_KEYS if not (isinstance(auth, dict) and auth.get(key))]:
        raise PrognosError(f"{secrets} needs an [auth] section with {some(lacking)}. See docs/deployment.md.")
    if importlib.util.find_spec("authlib") is None:
        raise PrognosError("Sign-in needs Authlib. Install Prognos with its 'auth' extra.")
    host = urlsplit(str(auth["redirect_uri"])).hostname
    return [f"--secrets.files={secrets.resolve()}", f"--server.allowedHosts={host}"]


def open_dashboard(arguments: argparse.Namespace) -> None:
    flags = [f"--server.address={arguments.address}"]
    if arguments.sign_in:
        flags += _sign_in_flags(arguments.sign_in)
    elif not is_loopback(arguments.address):
        raise PrognosError(
            f"At {arguments.address}, others could reach patient data. Set up sign-in and pass --sign-in FILE "
            "(see docs/deployment.md), or leave out --address."
        )
    if arguments.port is not None:
        flags.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        flags.append("--server.headless=true")
    for name in ("jobs", "scheduler"):
        if value := getattr(arguments, name):
            os.environ[f"PROGNOS_{name.upper()}"] = str(value)
    # Streamlit's own command, in this process, so that a signal reaches the server itself.
    sys.argv = ["streamlit", "run", str(DASHBOARD / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
