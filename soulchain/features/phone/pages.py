"""The answer to each request. No page holds anything of the soul, not even in its headers.

Plain HTTP offers only the authority and the steps to trust it. The app, which is given the words, needs HTTPS.
"""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import h11

from soulchain.features.phone.authority import Authority
from soulchain.features.phone.site import ASK_PATH, LOCALHOST, SYNC_PATH, Site
from soulchain.system.files import allows_path

APP = Path(__file__).with_name("static")
GUIDE = Path(__file__).with_name("guide")
GUIDE_PATH = "/setup"
AUTHORITY_PATH = "/soulchain.crt"

_GUIDE_FILES = {GUIDE_PATH: "setup.html", "/setup.css": "setup.css"}
_BROWSER_CHECK = "/browser.js"  # the app's, which the guide runs too
_APP_PATH = re.compile(r"(/[\w-][\w.-]{0,99}){1,4}", re.ASCII)
_HOST = re.compile(r"([a-z0-9.-]+)(:\d{1,5})?")
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".webmanifest": "application/manifest+json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".ico": "image/x-icon",
    ".txt": "text/plain; charset=utf-8",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self' {socket}; "
    "media-src blob:; manifest-src 'self'; worker-src 'self'; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'none'"
)
# No Strict-Transport-Security: it would put the guide out of reach of a phone that needs the certificate again.
_HEADERS = [
    ("Allow", "GET, HEAD"),
    ("Cache-Control", "no-cache"),
    ("Connection", "close"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Permissions-Policy", "camera=(self), microphone=(self), geolocation=()"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
]


@dataclass(frozen=True)
class Page:
    status: HTTPStatus
    body: bytes
    kind: str = _TYPES[".txt"]


def has_app() -> bool:
    return (APP / "index.html").is_file()


def path_of(request: h11.Request) -> str:
    return request.target.partition(b"?")[0].decode("latin-1")


class Pages:
    def __init__(
        self, site: Site, authority: Authority | None, app_origins: Callable[[], Container[str]] = set
    ) -> None:
        """`app_origins` gives those at which the soul's nodes have served the app."""
        self._app_origins = app_origins
        self._site = site
        self._authority = authority

    def answer(self, request: h11.Request, *, is_secure: bool) -> Page | None:
        """None where the request may become a WebSocket."""
        path = path_of(request)
        if (origin := self._origin_of(request)) is None:
            return Page(HTTPStatus.MISDIRECTED_REQUEST, b'Open the address that "soulchain pair" shows.\n')
        if request.method not in (b"GET", b"HEAD"):
            return Page(HTTPStatus.METHOD_NOT_ALLOWED, b"Only GET and HEAD.\n")
        if self._authority and path == AUTHORITY_PATH:
            return Page(HTTPStatus.OK, self._authority.certificate_der, "application/x-x509-ca-cert")
        if self._authority and path in _GUIDE_FILES:
            return _file(GUIDE / _GUIDE_FILES[path])
        if self._authority and path == _BROWSER_CHECK:
            return _file(APP / path[1:])
        if not is_secure:
            return Page(HTTPStatus.FORBIDDEN, f"The app needs HTTPS. Open {origin}/\n".encode())
        if path in (SYNC_PATH, ASK_PATH):
            # A browser always names the page that asks. Other programs prove themselves in the handshake alone.
            askers = (value.decode("latin-1") for name, value in request.headers if name == b"origin")
            is_ours = all(asker == origin or asker in self._app_origins() for asker in askers)
            return None if is_ours else Page(HTTPStatus.FORBIDDEN, b"Only the app may open this socket.\n")
        if path == "/" and not has_app():
            return Page(
                HTTPStatus.SERVICE_UNAVAILABLE, b'This node has no app. Run "soulchain pair" there to see why.\n'
            )
        return app_file("/index.html" if path == "/" else path)

    def head(self, page: Page, request: h11.Request | None) -> h11.Response:
        origin = (self._origin_of(request) if request else None) or self._site.origin
        # Any secure socket, because a phone keeps this header with the app, and must reach nodes that are added while
        # this one is off. A list would also tell every visitor the names of the soul's other nodes.
        socket = "wss:" if origin.startswith("https:") else "ws" + origin.removeprefix("http")
        headers = [
            ("Content-Type", page.kind),
            ("Content-Length", str(len(page.body))),
            ("Content-Security-Policy", _POLICY.format(socket=socket)),
        ]
        return h11.Response(status_code=page.status, reason=page.status.phrase, headers=headers + _HEADERS)

    def _origin_of(self, request: h11.Request) -> str | None:
        """None for a foreign name, which any web page could point at this machine."""
        found = _HOST.fullmatch(dict(request.headers).get(b"host", b"").decode("latin-1").lower())
        if found and self._site.proxy_port:  # some proxies pass the name on, and some put ours in its place
            return self._site.origin if found[1] in (self._site.host, self._site.interface, LOCALHOST) else None
        return f"https://{found[0]}" if found and found[1] == self._site.host else None


_NOT_FOUND = Page(HTTPStatus.NOT_FOUND, b"There is no such page.\n")


def app_file(path: str) -> Page:
    """On Windows, "/con" would read the console."""
    return _file(APP / path[1:]) if _APP_PATH.fullmatch(path) and allows_path(path) else _NOT_FOUND


def _file(path: Path) -> Page:
    try:
        return Page(HTTPStatus.OK, path.read_bytes(), _TYPES.get(path.suffix, "application/octet-stream"))
    except OSError:
        return _NOT_FOUND
