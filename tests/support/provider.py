"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, issuer = urlsplit(self.path), self.server.issuer
        query = dict(parse_qsl(url.query))
        if url.path == "/authorize":
            # The code is the nonce, which saves remembering it.
            answer = urlencode({"code": query["nonce"], "state": query["state"]})
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?{answer}")
            self.end_headers()
        elif url.path == "/keys":
            self.reply({"keys": [self.server.key.as_dict(private=False)]})
        else:
            self.reply(
                {
                    "issuer": issuer,
                    "authorization_endpoint": f"{issuer}/authorize",
                    "token_endpoint": f"{issuer}/token",
                    "jwks_uri": f"{issuer}/keys",
                }
            )

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        now = int(time.time())
        claims = {
            "iss": self.server.issuer,
            "aud": "tandem",
            "sub": "someone",
            "nonce": form["code"],
        }
        claims |= {"iat": now, "exp": now + 600} | self.server.claims
        token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, self.server.key)
        self.reply({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@contextmanager
def running_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.issuer, server.claims = f"http://127.0.0.1:{server.server_port}", {}
        server.key = RSAKey.generate_key(2048, {"kid": "only"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
