"""How a request leaves the machine: through the user's proxy, or to an address that has been checked."""

import asyncio
import socket
import ssl
import sys
from collections.abc import Sequence
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.text.plain import one_line
from assistant.web.detached import detached
from assistant.web.policy import FakeAddressError, check_address, web_url

CONNECT_SECONDS = 4
_SILENT_SECONDS = 90  # Ends a stalled download that has no deadline.
_HEADER_BYTES = 65_536  # Content-Security-Policy headers outgrow aiohttp's default.
# Some sites send every agent that says "Mozilla" to a challenge which needs a browser.
_USER_AGENT = "assistant/0.1 (terminal search assistant{})"
_ASK_FOR_CONTACT = (".wikipedia.org", ".wiktionary.org", ".wikimedia.org")
# Then aiohttp's default is the system's store, which truststore would parse again for each connection (0.1 s).
_OPENSSL_HAS_ROOTS = sys.platform == "linux" and bool(ssl.get_default_verify_paths().cafile)


class Resolver(AbstractResolver):
    """The connector uses only the addresses returned here, so a name cannot change after its check."""

    def __init__(self, allowed: Sequence[str] | None) -> None:
        """With `allowed` None, any address will do: the user chose the server."""
        self._allowed = allowed

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = await detached(lambda: socket.getaddrinfo(host, port, family, socket.SOCK_STREAM))
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        results = [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=numeric
            )
            for kind, _, proto, _, address in found
        ]
        if self._allowed is not None:
            for result in results:
                check_address(host, port, result["host"], self._allowed)
        return results

    async def close(self) -> None:
        """Nothing is held open."""


def open_session(allowed: Sequence[str] | None) -> aiohttp.ClientSession:
    """`trust_env` stays off, since it would also send the passwords in .netrc."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            resolver=Resolver(allowed),
            ssl=_OPENSSL_HAS_ROOTS or truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS, sock_read=_SILENT_SECONDS),
        max_line_size=_HEADER_BYTES,
        max_field_size=_HEADER_BYTES,
    )


def user_agent(url: URL, settings: Settings) -> str:
    """The user's contact goes only to the sites whose rules ask for one."""
    if settings.contact and f".{url.raw_host}".endswith(_ASK_FOR_CONTACT):
        return _USER_AGENT.format(f"; {one_line(settings.contact)}")
    return _USER_AGENT.format("")


def proxy_for(url: URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def check_before_proxy(url: URL, allowed: Sequence[str]) -> None:
    """The proxy makes its own lookup, and on some networks only the proxy can, so a failure here passes."""
    with suppress(OSError):
        await asyncio.wait_for(Resolver(allowed).resolve(url.raw_host or "", url.port or 0), 1)


async def check_name_service(url: str, allowed: Sequence[str]) -> None:
    """For `doctor`: fails if a VPN's made-up addresses would have every page refused."""
    try:
        await check_before_proxy(web_url(url), allowed)
    except FakeAddressError as error:
        raise AssistantError(
            "config",
            f"No page can be read: a VPN in fake-IP mode gives sites addresses in {error.network}. "
            "Add that range to ASSISTANT_ALLOW_HOSTS.",
        ) from None
    except AssistantError:
        return  # This one page is refused, which says nothing of the others.


def connection_failure(error: Exception, url: URL, proxied: bool) -> AssistantError:
    """Names only the host: the library's own messages can hold a proxy's password."""
    if proxied and isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return AssistantError(
            "network", "the proxy did not connect; check HTTP_PROXY, HTTPS_PROXY and NO_PROXY"
        )
    if isinstance(error, aiohttp.ClientSSLError):
        return AssistantError("page", f"{url.raw_host} has no TLS certificate that this system trusts")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return AssistantError("network", f"{url.raw_host} was not found")
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return AssistantError("network", f"{url.raw_host} could not be reached")
    return AssistantError("page", f"{url.raw_host} sent a broken or incomplete reply")
