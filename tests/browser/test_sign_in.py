"""Sign-in against a mock OpenID Connect provider on this machine."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from tests.browser.driver import free_port, serve
from tests.readers.made_up import EXPRESSION


class Provider(BaseHTTPRequestHandler):
    """Signs in whoever `server.user` names, without asking."""

    key = RSAKey.generate_key(2048, {"kid": "test"})

    def do_GET(self):
        url, here = urlsplit(self.path), self.server.url
        if url.path == "/authorize":
            query = dict(parse_qsl(url.query))
            self.server.nonce = query["nonce"]
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?{urlencode({'code': '1', 'state': query['state']})}")
            self.end_headers()
        elif url.path == "/keys":
            self.answer(keys=[self.key.as_dict(private=False)])
        else:
            endpoints = {"authorization_endpoint": f"{here}/authorize", "token_endpoint": f"{here}/token"}
            self.answer(issuer=here, jwks_uri=f"{here}/keys", **endpoints)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        now = int(time.time())
        claims = {"iss": self.server.url, "sub": self.server.user, "aud": "prognos", "nonce": self.server.nonce}
        token = jwt.encode({"alg": "RS256", "kid": "test"}, claims | {"iat": now, "exp": now + 600}, self.key)
        self.answer(access_token="unused", token_type="Bearer", id_token=token)

    def answer(self, **values):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(values).encode())


@pytest.fixture
def guarded(browser, tmp_path):
    port = free_port()
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        (tmp_path / "secrets.toml").write_text(
            f"""[auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "only for this test, and long enough for it"
            client_id = "prognos"
            client_secret = "only for this test"
            server_metadata_url = "{provider.url}/.well-known/openid-configuration"
            """,
            "utf-8-sig",
        )
        with serve(tmp_path, "--sign-in", "secrets.toml", port=port) as server:
            server.provider = provider
            yield server
        provider.shutdown()


def sign_in(app, server, user):
    server.provider.user = user
    app.expect_text("Sign in to reach")
    expect(app.page.get_by_text("Clear workspace")).to_have_count(0)
    app.button("Sign in").click()
    expect(app.button(f"Sign out {user}")).to_be_visible()
    app.settle()
    app.requests[:] = [url for url in app.requests if not url.startswith(server.provider.url)]
    return app


def test_a_workspace_follows_its_user_and_no_one_else(guarded, window):
    first = sign_in(window.open(guarded.url, "data"), guarded, "ada")
    first.go("Data")
    assert first.download("clinical.csv").startswith(b"sample,")
    first.upload("Expression file", {"name": "trial.tsv", "mimeType": "text/plain", "buffer": EXPRESSION.encode()})
    first.expect_text("4 patients, 3 genes")
    first.go("Start")
    first.example("leukemia_golub_train")

    elsewhere = sign_in(window.open(guarded.url), guarded, "ada")
    elsewhere.go("Subtypes")
    elsewhere.expect_text("of 38 samples")

    window.close(elsewhere)
    first.context.clear_cookies(name=re.compile("^(?!prognos|buffered)"))
    first.page.goto(guarded.url)
    sign_in(first, guarded, "bo").go("Subtypes")
    first.expect_text("None is loaded yet")
