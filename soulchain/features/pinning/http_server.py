"""HTTP to a server that is not trusted. Each answer is bounded in size and time, and a key goes to no other address."""

import ssl
from contextlib import closing
from ipaddress import ip_address
from typing import Any, ClassVar, Self, TypeVar

import httpx2
import msgspec

from soulchain.base.errors import UserError
from soulchain.features.pinning.deadline import Watchdog

T = TypeVar("T")

CONNECT_TIMEOUT_S = 10.0
ANSWER_TIMEOUT_S = 120.0
ANSWER_BYTES_MAX = 2 << 20
REASON_LETTERS_MAX = 200
REDIRECTS_MAX = 3


class HttpServerError(UserError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        return self.status in (0, httpx2.codes.TOO_MANY_REQUESTS) or httpx2.codes.is_server_error(self.status)


class HttpServer:
    kind: ClassVar[str]
    advice: ClassVar[str]
    follows_redirects: ClassVar[bool] = False

    def __init__(self, url: str, key: str = "") -> None:
        self.url, self._key, self._watchdog = url, key, Watchdog()
        headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
        is_secure = url.startswith("https:")
        try:
            self._http = httpx2.Client(
                base_url=url,
                headers=headers,
                trust_env=is_secure,  # a proxy could read plain HTTP
                verify=is_secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # certificates are slow to load
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL):
            raise UserError("Mend or unset HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE, and try again.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def fault(self, what: str, status: int = 0, advice: str = "") -> HttpServerError:
        return HttpServerError(f"The {self.kind} at {self.url} {what}. {advice or self.advice}", status)

    def quoted(self, text: str) -> str:
        """A server's own words, which may echo the key."""
        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join(text.split())[:REASON_LETTERS_MAX].rstrip(".")

    def _json(self, answer: type[T], method: str, path: str, **options: Any) -> T:
        try:
            return msgspec.json.decode(self._call(method, path, **options), type=answer)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self.fault(f"does not answer as a {self.kind} does") from None

    def _call(self, method: str, path: str, timeout_s: float = ANSWER_TIMEOUT_S, **options: Any) -> bytes:
        timeout, extensions = httpx2.Timeout(timeout_s, connect=CONNECT_TIMEOUT_S), {"trace": self._watchdog.trace}
        request = self._http.build_request(method, path, timeout=timeout, extensions=extensions, **options)
        try:
            for _ in range(REDIRECTS_MAX + 1):
                with self._watchdog.within(timeout_s), closing(self._http.send(request, stream=True)) as response:
                    body = self._body(response)
                if response.is_success:
                    return body
                if not (response.next_request and self._may_follow(response.next_request.url)):
                    break
                request = response.next_request
        except httpx2.TimeoutException:
            raise self.fault("gave no answer in time") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self.fault(f"cannot be reached ({self.quoted(str(error))})") from None
        raise self._refusal(response.status_code, body)

    def _body(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        for piece in response.iter_raw():  # never decompressed
            body += piece
            if len(body) > ANSWER_BYTES_MAX:
                raise self.fault("sent more than was asked for", response.status_code)
        return bytes(body)

    def _may_follow(self, target: httpx2.URL) -> bool:
        own = self._http.base_url
        is_below = f".{target.host}".endswith(f".{own.host}")
        return self.follows_redirects and is_below and (target.scheme, target.port) == (own.scheme, own.port)

    def _refusal(self, status: int, body: bytes) -> HttpServerError:
        return self.fault(f"answered {status}", status)


def checked_url(text: str, option: str, *, carries_key: bool = False) -> str:
    try:
        url = httpx2.URL(text.strip())
        is_plain = not set(text) & set("@?#") and 0 < (url.port or 1) < 1 << 16 and url.raw_host.decode().encode("idna")
    except (httpx2.InvalidURL, ValueError):
        is_plain = False
    if not is_plain or url.scheme not in ("http", "https"):
        raise UserError(f"Give {option} as https://HOST or http://HOST:PORT, with no password or query in it.")
    if carries_key and url.scheme == "http" and not _is_loopback(url.host):
        raise UserError(
            f"The key would not be safe there. Give {option} as https://HOST, or as http:// on this device."
        )
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
