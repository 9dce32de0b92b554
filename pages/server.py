"""What the web server adds around Streamlit."""

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The browser may load nothing from another host, whatever text reaches a page.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)


def _with_content_policy(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = CONTENT_POLICY
            await send(message)

        await app(scope, receive, send_with_policy)

    return wrapped


MIDDLEWARE = [
    Middleware(_with_content_policy),
    Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
]
