"""Who may use the HTTP server: programs on this machine, or those with the key. Never a web page."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from assistant.core.errors import AssistantError, UsageError
from assistant.serve.replies import Refusal


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int, key: str | None) -> socket.socket:
    if key is not None and not key.strip():
        raise UsageError("The key is empty. Give --key a long random text, or leave it out.")
    if not (key or is_loopback(host)):
        raise UsageError(
            f"Other machines could reach “{host}”. Pass --key, which every client must then send."
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise AssistantError(
            "address", f"Cannot listen on {host}, port {port}: {reason}. Choose another --port."
        ) from None


class Guard:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app = app
        self._key = key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope))
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        host = headers.get("host", "")
        # A browser names the page behind a request, and this server has no pages of its own.
        if headers.get("origin") not in (None, f"http://{host}"):
            return Refusal(403, "origin", "Web pages may not use this server. Call it from a program.")
        if self._key:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(
                given.encode("latin-1"), self._key.encode()
            ):
                return None
            return Refusal(401, "invalid_api_key", "Give the server's --key as the API key.")
        # A page can point its own name at this machine, and is then its own origin.
        if not is_loopback(_name(host)):
            return Refusal(403, "host", "Use the address 127.0.0.1, or start the server with --key.")
        return None


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
