"""Who may use the HTTP server: programs on this machine, or those with the key. Never a web page."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from assistant.core.errors import AssistantError, UsageError
from assistant.serve.replies import Refusal


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require_key(host: str, key: str | None) -> None:
    if key is not None and not key.strip():
        raise UsageError("The key is empty. Give --key a long random text, or leave it out.")
    if not (key or is_loopback(host)):
        raise UsageError(
            f"Other machines could reach “{host}”. Pass --key, which every client must then send."
        )


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise AssistantError(
            "address", f"Cannot listen on {host}, port {port}: {reason}. Choose another --port."
        ) from None


def guard(key: str | None) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        # A browser names the page behind a request, and this server has no pages of its own.
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise Refusal(403, "origin", "Web pages may not use this server. Call it from a program.")
        if key:
            scheme, _, given = request.headers.get("Authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.encode(errors="replace"), key.encode())
            if not (scheme.lower() == "bearer" and is_right):
                raise Refusal(401, "invalid_api_key", "Give the server's --key as the API key.")
        elif not is_loopback(_name(host)):  # A page can point its own name at this machine.
            raise Refusal(403, "host", "Use the address 127.0.0.1, or start the server with --key.")
        return await handler(request)

    return admit


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
