"""The answer to each HTTP request. The files are the same for everyone: all that is private goes through a socket."""

import re
from http import HTTPStatus

import h11

from soulchain.features.phone.pages import Page, Pages, app_file, path_of
from soulchain.features.phone.site import ASK_PATH, Site

# Not "localhost", which a browser may take for ::1, where another user could listen on the same port.
SITE = Site("127.0.0.1", is_loopback=True)
SOCKET_PATH = re.compile(rf"{ASK_PATH}/([0-9a-f]{{64}})")
FRONT_PAGE = "/desktop.html"

_FILES = re.compile(r"/(desktop|icon|recordings)[\w.-]*", re.ASCII)


class LoopbackPages(Pages):
    def __init__(self) -> None:
        super().__init__(SITE, None)
        self.port = 0

    @property
    def origin(self) -> str:
        return f"http://{SITE.host}:{self.port}"

    def answer(self, request: h11.Request, *, is_secure: bool) -> Page | None:
        path = path_of(request)
        if self._origin_of(request) is None:
            return Page(HTTPStatus.MISDIRECTED_REQUEST, b'Open the address that "soulchain app" shows.\n')
        if request.method not in (b"GET", b"HEAD"):
            return Page(HTTPStatus.METHOD_NOT_ALLOWED, b"Only GET and HEAD.\n")
        if SOCKET_PATH.fullmatch(path):
            is_ours = [value for name, value in request.headers if name == b"origin"] == [self.origin.encode()]
            return None if is_ours else Page(HTTPStatus.FORBIDDEN, b"Only the app may open this socket.\n")
        return app_file(path if _FILES.fullmatch(path) else FRONT_PAGE if path == "/" else "")

    def _origin_of(self, request: h11.Request) -> str | None:
        return self.origin if b"http://" + dict(request.headers).get(b"host", b"") == self.origin.encode() else None
