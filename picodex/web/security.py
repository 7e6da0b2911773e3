"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
import re
import socket
from collections.abc import Iterable
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from picodex.errors import UsageError
from picodex.web import limits
from picodex.web.errors import Refusal
from picodex.web.responses import refused

SHORTEST_TOKEN = 16

_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:]+))(?::\d*)?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # A link to PubMed must not carry the review's question.
    "X-Content-Type-Options": "nosniff",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _without_port(host: str) -> str:
    found = _HOST.fullmatch(host)
    return (found["address"] or found["name"]).lower().removesuffix(".") if found else ""


class Access:
    """Without a token, only this machine is served, and only under its loopback names."""

    def __init__(self, host: str, token: str | None, allowed_hosts: Iterable[str] = ()) -> None:
        self._token, names = token, {_without_port(name) for name in allowed_hosts}
        if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise UsageError(f"PICODEX_TOKEN needs at least {SHORTEST_TOKEN} ASCII characters, and no spaces.")
        if not token and (names or not _is_loopback(host)):
            exposed = f"Serving as {min(names)}" if names else f"Listening on {host or 'every address'}"
            raise UsageError(f"{exposed} lets other machines in, so set PICODEX_TOKEN to a long random secret.")
        self._names = (names | {host.lower(), socket.gethostname().lower()} if token else names) - {""}

    def check_host(self, header: str) -> None:
        """Another site can point a name of its own at this server, but it cannot be served from an address."""
        name = _without_port(header)
        if not (_is_loopback(name) or name in self._names or (self._token and _address(name))):
            reason = f'This server does not answer as "{name[:100]}"; start it with a token and --allow-host NAME.'
            raise Refusal(HTTPStatus.MISDIRECTED_REQUEST, reason)

    def check_caller(self, headers: Headers) -> None:
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            raise Refusal(HTTPStatus.FORBIDDEN, "The pages of other sites may not call this API.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token.encode())
        ):
            reason = "The token is wrong." if given else "This server needs a token; send Authorization: Bearer TOKEN."
            raise Refusal(HTTPStatus.UNAUTHORIZED, reason)


class Guard:
    """The page's own files hold no records, so they need no token: the page has to load before it can ask for one."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_api = scope["path"] != "/" and not scope["path"].startswith("/page/")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": "no-store" if is_api else "no-cache"})
            await send(message)

        try:
            self._access.check_host(headers.get("host", ""))
            if is_api:
                self._access.check_caller(headers)
            limits.check_head(scope, headers)
        except Refusal as refusal:
            return await refused(refusal)(scope, receive, with_headers)
        return await self._app(scope, limits.limited(receive), with_headers)
