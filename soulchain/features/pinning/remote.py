"""A pinning service, by the IPFS Pinning Service API 1.0. It takes no upload: it fetches from the user's node."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.pinning.http_server import HttpServer, HttpServerError, checked_url
from soulchain.features.pinning.unixfs import Cid

HINTS_MAX = 20
POLL_FIRST_S, POLL_MAX_S = 0.1, 10.0

_KEY = re.compile(r"[!-~]{1,8192}")
_UNAUTHORIZED, _FORBIDDEN, _NOT_FOUND = 401, 403, 404


class _Pin(msgspec.Struct):
    cid: str


class _PinStatus(msgspec.Struct):
    requestid: str
    status: Literal["queued", "pinning", "pinned", "failed"]
    pin: _Pin
    delegates: list[str] | None = None
    info: dict[str, Any] | None = None

    @property
    def path(self) -> str:
        return "pins/" + quote(self.requestid, safe="").replace(".", "%2E")

    def is_for(self, cid: Cid) -> bool:
        try:
            return Cid.parse(self.pin.cid) == cid
        except UserError:
            return False


class _PinResults(msgspec.Struct):
    count: int
    results: list[_PinStatus] | None


class _Reason(msgspec.Struct):
    reason: str
    details: str = ""


class _Failure(msgspec.Struct):
    error: _Reason


def service_url(given: str) -> str:
    return checked_url(given, "--service", carries_key=True).removesuffix("/pins")


def checked_key(typed: str) -> str:
    if not _KEY.fullmatch(key := typed.removeprefix("\ufeff").strip().removeprefix("Bearer ")):
        raise UserError("That is no key of a pinning service. Give its access token, alone on one line.")
    return key


class RemotePins(HttpServer):
    kind = "pinning service"
    advice = 'Try again later, or run "soulchain archive --service URL" with the endpoint of its Pinning Service API.'

    def check_key(self) -> None:
        self._json(_PinResults, "GET", "pins", params={"limit": 1})

    def pin(self, cid: Cid, name: str, origins: Sequence[str], dial: Callable[[str], bool], timeout_s: float) -> bool:
        """Whether it has the file within the time. Asking again takes up the request that is under way."""
        deadline_s, pause_s = time.monotonic() + timeout_s, POLL_FIRST_S
        wanted = {"cid": str(cid), "name": name, "origins": origins[:HINTS_MAX]}
        under_way = self._requests(cid, "queued,pinning,pinned")
        request = under_way[0] if under_way else self._json(_PinStatus, "POST", "pins", json=wanted)
        path, delegates = request.path, (request.delegates or [])[:HINTS_MAX]
        while request.status in ("queued", "pinning"):
            if (left_s := deadline_s - time.monotonic()) <= 0:
                return False
            if delegates:  # for a node behind NAT, which the service cannot call
                dial(delegates.pop(0))
            else:
                time.sleep(min(pause_s, left_s))
                pause_s = min(pause_s * 2, POLL_MAX_S)
            try:
                request = self._json(_PinStatus, "GET", path)
            except HttpServerError as error:
                if not error.may_pass:
                    raise
        if request.status == "failed":
            why = self.quoted(str((request.info or {}).get("status_details", "no reason given")))
            raise self.fault(f"could not pin it ({why})", advice="Check that your IPFS node is online, and try again.")
        if not request.is_for(cid):
            raise self.fault("has pinned something else")
        return True

    def unpin(self, cid: Cid) -> None:
        for request in self._requests(cid, "queued,pinning,pinned,failed"):
            try:
                self._call("DELETE", request.path)
            except HttpServerError as error:
                if error.status != _NOT_FOUND:
                    raise

    def _requests(self, cid: Cid, statuses: str) -> list[_PinStatus]:
        """A service that ignores the filter must not lead us to the user's other pins."""
        found = self._json(_PinResults, "GET", "pins", params={"cid": str(cid), "status": statuses, "limit": 100})
        return [each for each in found.results or [] if each.is_for(cid) and each.status in statuses.split(",")]

    def _refusal(self, status: int, body: bytes) -> HttpServerError:
        try:
            error = msgspec.json.decode(body, type=_Failure).error
            said = f"answered {status} ({self.quoted(f'{error.reason} {error.details}')})"
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            said = f"answered {status}"
        if status in (_UNAUTHORIZED, _FORBIDDEN):
            return self.fault(said, status, 'To give it another key, run "soulchain archive --service URL".')
        return self.fault(said, status)
