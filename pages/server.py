"""What the web server adds around Streamlit. It looks at each connection, not at the settings,
so it holds however the server was started."""

import ipaddress
import json
import logging
import traceback
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette import starlette_websocket
from streamlit.web.server.starlette.starlette_server_config import AUTH_COOKIE_MAX_AGE_SECONDS

from tandem.pages import access, closed_tabs
from tandem.pages.login_settings import LOCAL_NAMES, LoginError

# The browser may load nothing from another host, whatever text reaches a page.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
# Streamlit serves these to anyone who has the address.
FILE_ROUTES = ("/media/", "/_stcore/upload_file/")


def refusal(connection: HTTPConnection) -> str | None:
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    # Streamlit would answer a foreign origin by asking an outside service for its own address.
    if origin is not None and urlsplit(origin).netloc != host:
        return "Requests from other sites are refused."
    if access.is_demo_only():
        return None
    name = urlsplit(f"//{host}").hostname
    try:
        login = access.login()
    except LoginError as error:
        return str(error)
    if login is None:
        if name in LOCAL_NAMES and _is_local(connection):
            return None
        return "Beyond this machine, Tandem needs a login. See docs/clinic.md."
    if name not in {*LOCAL_NAMES, login.host}:
        return "This is not the address that the login is set up for."
    is_file = any(route in connection.scope["path"] for route in FILE_ROUTES)
    return "Sign in first." if is_file and not login.admits(_user(connection)) else None


def keep_uploads_in_memory() -> None:
    """Starlette would spool a file of over 1 MB to the system's temporary folder. 0 means never."""
    MultiPartParser.spool_max_size = 0


def keep_values_out_of_logs() -> None:
    """An exception's message can quote a patient's values, so logs get only its type and place."""

    def make_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = logging.LogRecord(*arguments, **keywords)
        if record.exc_info and record.exc_info[0]:
            kind, _, frames = record.exc_info
            place = "".join(traceback.format_tb(frames))
            record.msg, record.args = "Traceback:\n%s%s", (place, kind.__name__)
            record.exc_info = None
        return record

    logging.setLogRecordFactory(make_record)


def _is_local(connection: HTTPConnection) -> bool:
    if connection.client is None or any(name in connection.headers for name in PROXY_HEADERS):
        return False
    try:
        address = ipaddress.ip_address(connection.client.host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _user(connection: HTTPConnection) -> dict[str, Any]:
    # Streamlit has no public way to read its login cookie; pyproject.toml holds its version.
    cookie = starlette_websocket._get_signed_cookie_with_chunks(
        connection.cookies, starlette_websocket.USER_COOKIE_NAME
    )
    return json.loads(cookie) if cookie else {}


def _protect(headers: MutableHeaders, path: str) -> None:
    headers["content-security-policy"] = CONTENT_POLICY
    if any(route in path for route in FILE_ROUTES):
        headers["cache-control"] = "no-store"
    if cookies := headers.getlist("set-cookie"):
        try:
            is_encrypted = bool((login := access.login()) and login.is_encrypted)
        except LoginError:
            is_encrypted = True
        del headers["set-cookie"]
        for cookie in cookies:
            # Streamlit's login cookies last 30 days. Without that age, they end with the browser.
            shortened = cookie.replace(f"; Max-Age={AUTH_COOKIE_MAX_AGE_SECONDS}", "")
            headers.append("set-cookie", shortened + "; Secure" * is_encrypted)


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                _protect(MutableHeaders(scope=message), scope["path"])
            await send(message)

        answer = app
        if scope["type"] != "lifespan" and (reason := refusal(HTTPConnection(scope))):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_with_policy)
        if scope["type"] == "websocket":
            closed_tabs.release()

    return guard


MIDDLEWARE = [Middleware(_guarded)]
