"""Who gets in: a browser on this machine that was given the token, or a device that was paired. No other site."""

import hmac
import secrets
import time
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from assistant.formats.limits import MB
from assistant.page.browsers import Browser, Browsers, name_of
from assistant.page.pairing import Pairing

FORM_BYTES, UPLOAD_BYTES = 10 * MB, 100 * MB
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "media-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",  # What is erased must not live on in the browser's cache.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOCKED = "This page is closed. Open the address that `assistant web` printed, with its token."
_UNPAIRED = "This device is not paired. Scan the code on the computer, or type it here."
# A phone fetches these with no cookie. They are the same for every user.
_PUBLIC = {f"/static/{name}" for name in ("page.css", "icon.svg", "icon.png", "manifest.json")}
_TICKET_SECONDS = 120
_COOKIE_SECONDS = 400 * 24 * 3600  # The longest that browsers allow.


@dataclass(frozen=True)
class Share:
    """The page on the home network. `host` includes the port."""

    host: str
    issuer: bytes
    fingerprint: str
    pairing: Pairing = field(default_factory=Pairing)

    @property
    def pairing_url(self) -> str:
        return f"https://{self.host}/pair?code={self.pairing.code}"


@dataclass
class Guard:
    """`token` lasts for one run. `search_key` opens the OpenSearch description, which is fetched with no cookie."""

    port: int
    browsers: Browsers
    share: Share | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    search_key: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    _tickets: dict[str, float] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    def ticket_url(self) -> str:
        """An address that works once, and briefly: a browser's arguments are shown to every user of the machine."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = time.monotonic() + _TICKET_SECONDS
        return f"http://127.0.0.1:{self.port}/?token={ticket}"

    def browser(self, request: web.Request) -> Browser | None:
        """A secret holds only where it was given, so that one sent without TLS never opens the network."""
        found = self.browsers.holding(request.cookies.get(_cookie(request), ""))
        return found if found and found.paired == request.secure else None

    def middleware(self) -> Middleware:
        @web.middleware
        async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._check_origin(request)
            self._check_browser(request)
            _check_size(request)
            return await handler(request)

        return admit

    def _check_origin(self, request: web.Request) -> None:
        headers = request.headers
        hosts = [f"127.0.0.1:{self.port}", f"localhost:{self.port}"]
        if request.secure and self.share:
            hosts = [self.share.host]
        # A site can point its own name at this machine, and is then its own origin.
        if headers.get("Host") not in hosts:
            raise web.HTTPForbidden(text=f"Use the address {hosts[0]}.")
        origin, reads = f"{request.scheme}://{request.host}", request.method in ("GET", "HEAD")
        # Another port of this machine is the same site, so its requests carry the cookie.
        is_embedded = headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and (
            headers.get("Sec-Fetch-Dest") != "document"
        )
        if is_embedded or headers.get("Origin", origin if reads else None) != origin:
            raise web.HTTPForbidden(text="Other sites may not use this page.")

    def _check_browser(self, request: web.Request) -> None:
        is_known = self.browser(request) is not None
        if self._is_invited(request, is_known):
            onward = web.HTTPSeeOther("/")
            if not is_known:
                name = name_of(request.headers.get("User-Agent", ""))
                # Lax, so that a link from elsewhere can fill in the box. No such link changes anything.
                onward.set_cookie(
                    _cookie(request),
                    self.browsers.sign_in(name, paired=request.secure),
                    max_age=_COOKIE_SECONDS,
                    secure=request.secure,
                    httponly=True,
                    samesite="Lax",
                )
            raise onward
        is_description = request.path == "/opensearch.xml" and _same(
            request.query.get("key"), self.search_key
        )
        if not (is_known or is_description or request.path in _PUBLIC):
            raise web.HTTPUnauthorized(text=_UNPAIRED if request.secure else _LOCKED)

    def _is_invited(self, request: web.Request, is_known: bool) -> bool:
        """Whether it brings the token, a ticket or the pairing code. The last two are then used up."""
        if request.method != "GET" or "Sec-Purpose" in request.headers:
            return False
        if not request.secure:
            given = request.query.get("token", "")
            return _same(given, self.token) or self._tickets.pop(given, 0) > time.monotonic()
        if not (self.share and request.path == "/pair"):
            return False
        if not is_known:
            self.share.pairing.redeem(request.query.get("code", ""), request.remote or "")
        return True


def _cookie(request: web.Request) -> str:
    """Cookies are shared between the ports of a host, so the name tells them apart."""
    return f"assistant-{request.host.rpartition(':')[2]}"


def is_typed(request: web.Request) -> bool:
    """Whether the user opened this address, and neither a page nor the browser's guess at what is being typed."""
    return request.headers.get("Sec-Fetch-Site") == "none" and "Sec-Purpose" not in request.headers


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _check_size(request: web.Request) -> None:
    limit = UPLOAD_BYTES if request.content_type == "multipart/form-data" else FORM_BYTES
    if request.body_exists and request.content_length is None:
        raise web.HTTPLengthRequired(text="A request must state its length.")
    if (size := request.content_length or 0) > limit:
        raise web.HTTPRequestEntityTooLarge(
            limit, size, text=f"That is over {limit // MB} MB. Add large files to the library by their path."
        )


def _same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())
