"""Who gets in: a browser on this machine that has been given the token. No other site, and no other user."""

import hmac
import secrets
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from assistant.formats.limits import MB

FORM_BYTES, UPLOAD_BYTES = 10 * MB, 100 * MB
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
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


@dataclass(frozen=True)
class Guard:
    """The secrets last for one run. `search_key` opens the OpenSearch description, which is fetched with no cookie."""

    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    search_key: str = field(default_factory=lambda: secrets.token_urlsafe(12))

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    def middleware(self) -> Middleware:
        @web.middleware
        async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._check_origin(request)
            self._check_token(request)
            _check_size(request)
            return await handler(request)

        return admit

    def _check_origin(self, request: web.Request) -> None:
        headers = request.headers
        # A site can point its own name at this machine, and is then its own origin.
        if (host := headers.get("Host")) not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            raise web.HTTPForbidden(text="Use the address 127.0.0.1.")
        reads = request.method in ("GET", "HEAD")
        # Another port of this machine is the same site, so its requests carry the cookie.
        is_embedded = headers.get("Sec-Fetch-Site") in ("same-site", "cross-site") and (
            headers.get("Sec-Fetch-Dest") != "document"
        )
        if is_embedded or headers.get("Origin", f"http://{host}" if reads else None) != f"http://{host}":
            raise web.HTTPForbidden(text="Other sites may not use this page.")

    def _check_token(self, request: web.Request) -> None:
        cookie = f"assistant-{self.port}"
        if _same(request.query.get("token"), self.token):
            onward = web.HTTPSeeOther("/")
            # Lax, so that a link from elsewhere can fill in the box. No such link changes anything.
            onward.set_cookie(cookie, self.token, httponly=True, samesite="Lax")
            raise onward
        is_description = request.path == "/opensearch.xml" and _same(
            request.query.get("key"), self.search_key
        )
        if not (is_description or _same(request.cookies.get(cookie), self.token)):
            raise web.HTTPUnauthorized(text=_LOCKED)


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
