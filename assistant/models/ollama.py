"""Where Ollama listens, and its own API. Used on every start, so it needs the standard library alone."""

import asyncio
import base64
import http.client
import ipaddress
import json
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlsplit

from assistant.config import Settings
from assistant.core.errors import AssistantError

_DEFAULT_PORTS = {"": 11434, "http": 80, "https": 443}
# A server listens on "every address"; a client has to pick one.
_WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
CONNECT_SECONDS = 3


class NotListening(OSError):
    """No connection could be made."""


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


async def call(url: str, route: str, body: object = None, *, seconds: float | None = None) -> dict[str, Any]:
    """One request to /api/`route`. OSError means that no usable reply came."""
    return await asyncio.to_thread(_call, url, route, body, seconds)


def _call(url: str, route: str, body: object, seconds: float | None) -> dict[str, Any]:
    # Ollama's own client takes longer to import than these calls take, and it obeys proxy variables.
    parts = urlsplit(url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    headers = {"Content-Type": "application/json"}
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    with closing(connect(parts.hostname or "", parts.port, timeout=CONNECT_SECONDS)) as connection:
        try:
            connection.connect()
        except OSError as error:
            raise NotListening(error) from None
        try:
            connection.sock.settimeout(seconds)
            connection.request(method, f"{parts.path}/api/{route}", data, headers)
            response = connection.getresponse()
            reply = dict(json.load(response))
        except (http.client.HTTPException, ValueError, TypeError) as error:
            raise OSError(error) from None
    if response.status >= 400 or "error" in reply:
        raise Refused(response.status, str(reply.get("error", response.reason)))
    return reply


def ollama_url(settings: Settings) -> str:
    """The base URL, without a final slash, for any spelling of OLLAMA_HOST that Ollama accepts."""
    spelling = settings.ollama_host.strip().strip("\"'").strip()
    scheme, _, rest = spelling.rpartition("://")
    scheme = scheme.lower()
    address, _, path = rest.partition("/")
    if address.count(":") > 1 and "[" not in address and "@" not in address:
        address = f"[{address}]"
    try:
        parts = urlsplit(f"//{address}")
        port = parts.port or _DEFAULT_PORTS[scheme]
        host = parts.hostname or ""
        host.encode("idna")
        if set(rest) & set(" ?#") or not rest.isprintable():
            raise ValueError(spelling)
    except (KeyError, ValueError):
        raise AssistantError(
            "config", f"OLLAMA_HOST is not valid: {spelling!r}. Use a form such as 127.0.0.1:11434."
        ) from None
    host = _WILDCARDS.get(host, host)
    host = f"[{host}]" if ":" in host else host
    login = "".join(address.rpartition("@")[:2])
    return f"{scheme or 'http'}://{login}{host}:{port}/{path}".rstrip("/")


def has_cloud_tag(name: str) -> bool:
    return ":" in name and name.lower().endswith((":cloud", "-cloud"))


def is_local(url: str) -> bool:
    """Whether the URL names this machine."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_nearby(url: str) -> bool:
    """Whether the URL names this machine or its network, which a web proxy must not be asked for."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost"))


def address(url: str) -> str:
    """Host and port, without any password."""
    return urlsplit(url).netloc.rpartition("@")[2]
