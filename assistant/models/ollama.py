"""Where Ollama listens, and a client for its own API."""

import ipaddress
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from assistant.config import Settings
from assistant.core.errors import AssistantError

if TYPE_CHECKING:
    import ollama

_DEFAULT_PORTS = {"": 11434, "http": 80, "https": 443}
# A server listens on "every address"; a client has to pick one.
_WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
CONNECT_SECONDS = 3


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@asynccontextmanager
async def connect(url: str, seconds: float | None = None) -> AsyncIterator["ollama.AsyncClient"]:
    """Within the block, Ollama's errors are `Refused`, and OSError means that no usable reply came."""
    import httpx
    import ollama

    try:
        async with ollama.AsyncClient(url, **http_options(url, seconds)) as client:
            yield client
    except ollama.ResponseError as error:
        raise Refused(error.status_code, str(error.error)) from None
    except (httpx.HTTPError, ValueError, TypeError) as error:
        raise OSError(error) from None


def http_options(url: str, seconds: float | None = None) -> dict[str, Any]:
    """For httpx, which would otherwise ask a web proxy even for this machine."""
    import httpx

    parts = urlsplit(url)
    return {
        "trust_env": False,
        "timeout": httpx.Timeout(seconds, connect=CONNECT_SECONDS),
        "auth": (unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
        # The system's roots are slow to load, and plain HTTP has no use for them.
        "verify": ssl.create_default_context()
        if parts.scheme == "https"
        else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    }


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
