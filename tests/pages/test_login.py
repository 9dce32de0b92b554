"""The login fails closed. All traffic here goes to servers that the tests start on loopback."""

import re
import time

import httpx
import pytest
import streamlit as st
from starlette.responses import Response
from streamlit import config
from streamlit.runtime.secrets import Secrets
from streamlit.web.server.starlette.starlette_auth_routes import _set_single_cookie

from tandem.pages import login_settings, server
from tandem.pages.login_settings import LoginError
from tests.support.browser import TANDEM, free_port, serving
from tests.support.helpers import ROOT, cohort
from tests.support.provider import running_provider
from tests.support.screen import Screen

TENANT = "11111111-2222-3333-4444-555555555555"
SECRETS = f"""
[auth]
redirect_uri = "https://tandem.clinic.example/oauth2callback"
cookie_secret = "{"s" * 40}"
client_id = "tandem"
client_secret = "x"
server_metadata_url = "https://login.clinic.example/.well-known/openid-configuration"

[tandem]
allowed_accounts = ["Ann.Weiss@clinic.example", "kim@clinic.example"]
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    path, get_option = tmp_path / "secrets.toml", config.get_option
    monkeypatch.setattr(login_settings, "_was_set_up", False)
    monkeypatch.setattr(Secrets, "_maybe_install_file_watchers", lambda self: None)
    monkeypatch.setattr(
        config, "get_option", lambda key: [str(path)] if key == "secrets.files" else get_option(key)
    )

    def read(text, encoding="utf-8"):
        path.unlink(missing_ok=True)
        if text is not None:
            path.write_text(text, encoding)
        st.secrets._reset()
        return login_settings.login_settings()

    yield read
    st.secrets._reset()


def user(**claims):
    now = time.time()
    usual = {"is_logged_in": True, "iat": now, "exp": now + 600, "iss": "https://issuer"}
    usual |= {"email": "ann.weiss@CLINIC.example", "email_verified": True}
    return {key: value for key, value in (usual | claims).items() if value is not None}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"tandem"', '"tandem', "not valid TOML"),
        ("[auth]", "[auht]", "no .auth. table"),
        ("[auth]", "", "no .auth. table"),
        ("s" * 40, "a long random string", "cookie_secret"),
        ("cookie_secret", "cookie_secrit", "cookie_secret"),
        ("https://tandem", "http://tandem", "https address"),
        ("[tandem]", "[tandem]\nsession_hours = 720", "session_hours"),
    ],
)
def test_faulty_settings_let_nobody_in(settings, old, new, cause):
    with pytest.raises(LoginError, match=cause):
        settings(SECRETS.replace(old, new))


def test_the_docs_example_lets_nobody_in_until_it_has_a_secret(settings):
    text = (ROOT / "docs/clinic.md").read_text()
    with pytest.raises(LoginError, match="cookie_secret"):
        settings(re.search(r"```toml\n(\[auth.*?)```", text, re.S)[1])


def test_a_login_stays_on_once_it_was_set_up(settings):
    assert settings(None) is None
    assert settings('another_apps_key = "x"') is None
    assert settings(SECRETS).admits(user())
    for text, encoding in (("", "utf-8"), (None, "utf-8"), (SECRETS, "utf-16")):
        with pytest.raises(LoginError):
            settings(text, encoding)


@pytest.mark.parametrize(
    "claims",
    [
        {"email_verified": None},
        {"email_verified": "false"},
        {"email": "ann.weiß@clinic.example"},
        {"email": "\N{KELVIN SIGN}im@clinic.example"},
        {"email": None},
        {"iat": time.time() - 601, "exp": time.time() - 1},
        {"iat": time.time() - 25 * 3600, "exp": time.time() + 10**6},
        {"exp": None},
        {"email_verified": None, "tid": TENANT},
    ],
)
def test_who_is_not_admitted(settings, claims):
    assert not settings(SECRETS).admits(user(**claims))


def test_one_entra_tenants_members_need_no_verified_claim(settings):
    login = settings(f'{SECRETS}entra_tenant = "{TENANT}"')
    member = {"email_verified": None, "tid": TENANT}
    assert login.admits(user(**member))
    for other in ({"tid": TENANT[::-1]}, {"tid": None}, {"idp": "live.com"}, {"email": "x@y"}):
        assert not login.admits(user(**member | other))


def test_a_clinic_can_set_the_length_of_a_sign_in(settings):
    login, now = settings(f"{SECRETS}session_hours = 8"), time.time()
    assert login.admits(user(iat=now - 7 * 3600, exp=now - 6 * 3600))
    assert not login.admits(user(iat=now - 9 * 3600, exp=now - 8 * 3600))


def test_the_cookie_is_secure_and_ends_with_the_browser(settings):
    settings(SECRETS)
    response = Response()
    _set_single_cookie(response, "_streamlit_user", "{}")
    assert "Max-Age" in response.headers["set-cookie"]
    server._protect(response.headers, "/oauth2callback")
    assert re.fullmatch(
        r"[^;]+; HttpOnly; Path=/; SameSite=lax; Secure", response.headers["set-cookie"]
    )


def test_a_sign_in_ends_with_its_token_and_a_typo_shuts_a_running_server(browser, terminal):
    terminal.load(cohort(30))
    port, path = free_port(), terminal.folder / ".streamlit/secrets.toml"
    path.parent.mkdir()
    with running_provider() as provider:
        secrets = SECRETS.replace("https://tandem.clinic.example", f"http://127.0.0.1:{port}")
        path.write_text(secrets.replace("https://login.clinic.example", provider.issuer))
        with serving([*TANDEM, "serve", "--port"], terminal.folder, port) as address:
            screen = Screen(browser, address, ready="Sign in")

            def sign_in(seconds):
                provider.claims = {"email": "kim@clinic.example", "email_verified": True}
                provider.claims["exp"] = int(time.time()) + seconds
                screen.button("Sign in").click()
                screen.tap("Consultation")

            sign_in(25)
            screen.tap("New patient")
            screen.type("Cell count", "777")
            screen.sees("Your sign-in has ended")
            assert {
                cookie["expires"]
                for cookie in screen.page.context.cookies()
                if "user" in cookie["name"]
            } == {-1}

            sign_in(600)
            screen.tap("Back to the unsaved patient")
            assert screen.page.get_by_role("textbox", name="Cell count").input_value() == "777"

            path.write_text(path.read_text().replace('"tandem"', '"tandem'))
            screen.sees("Nobody is let in")
            assert httpx.get(address).status_code == 403
