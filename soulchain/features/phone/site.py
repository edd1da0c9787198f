"""Where and how the app is served. A browser ties a replica to its origin, so only the user ever changes that."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from soulchain.base.errors import UserError
from soulchain.net.link import Link

LOCALHOST = "localhost"
HTTPS_PORT = 443
HOST_CHARACTERS_MAX = 253
SYNC_PATH = "/sync"
ASK_PATH = "/ask"

Sockets = Mapping[str, Callable[[Link], Awaitable[None]]]
"""What serves the WebSocket at each path."""

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"


@dataclass(frozen=True)
class Site:
    host: str = ""
    """Empty in a request for this node's own `.local` name."""
    port: int = 0
    """0 in a request for any free one."""
    is_loopback: bool = False
    certificate_file: str = ""
    key_file: str = ""
    proxy_port: int = 0
    """Where a reverse proxy on this machine answers for `host`, with TLS of its own."""

    @property
    def uses_authority(self) -> bool:
        return not (self.certificate_file or self.proxy_port)

    @property
    def interface(self) -> str:
        return "127.0.0.1" if self.is_loopback else "0.0.0.0"

    @property
    def origin(self) -> str:
        port = self.proxy_port or self.port
        return f"https://{self.host}" if port == HTTPS_PORT else f"https://{self.host}:{port}"

    @property
    def setup_url(self) -> str | None:
        """Where a phone gets the authority, and the steps to trust it."""
        return f"http://{self.host}:{self.port}/setup" if self.uses_authority else None


def host_name(text: str) -> str:
    """An authority also covers the names below its own, so a bare label such as "com" is refused."""
    name = text.lower().removesuffix(".")
    is_name = re.fullmatch(rf"(?:{_LABEL}\.)+(?=[a-z]){_LABEL}", name) and len(name) <= HOST_CHARACTERS_MAX
    if not (is_name or name == LOCALHOST):
        raise UserError(
            f"{text!r} is not a full host name. Write it like laptop.example.org, and not as an IP address."
        )
    return name


def behind_proxy(url: str) -> Site:
    try:
        parts = urlsplit(url)
        port = parts.port or HTTPS_PORT
        if (
            parts.scheme != "https"
            or not parts.hostname
            or url.removesuffix("/").lower() != f"https://{parts.netloc.lower()}"
        ):
            raise ValueError
    except ValueError:
        raise UserError(
            f"Cannot use --proxy {url!r}. Write it like https://laptop.example.org, with no path."
        ) from None
    return Site(host_name(parts.hostname), is_loopback=True, proxy_port=port)
