"""The two ways to IPFS: the user's own node, by kubo's RPC API, and a gateway, which only reads."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import BinaryIO

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.pinning.http_server import HttpServer, HttpServerError, checked_url
from soulchain.features.pinning.unixfs import Cid

DEFAULT_NODE = "http://127.0.0.1:5001"
ADD_TIMEOUT_S, ADD_BYTES_PER_FURTHER_S = 3600.0, 64 << 10
DIAL_TIMEOUT_S = 10.0
# Stated in full, so that the node's own settings cannot choose a layout that we do not read.
_LAYOUT = {"cid-version": 1, "hash": "sha2-256", "raw-leaves": True, "chunker": f"size-{1 << 20}", "inline": False}
_MULTIADDR = re.compile(r"/(?:ip[46]|dns[46]?)/([^/]+)/tcp/(\d+)(?:/(https?))?")


class _Added(msgspec.Struct, rename="pascal"):
    hash: str


class _Identity(msgspec.Struct, rename="pascal"):
    agent_version: str
    addresses: list[str] | None


class _Failure(msgspec.Struct, rename="pascal"):
    message: str


def node_url(given: str | None) -> str:
    """By default, where a running kubo says that it listens."""
    if not given:
        with suppress(OSError, ValueError, RuntimeError):
            given = Path(os.environ.get("IPFS_PATH") or "~/.ipfs", "api").expanduser().read_text("utf-8")
    if found := _MULTIADDR.fullmatch(given := (given or DEFAULT_NODE).strip()):
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(found[1], found[1])
        given = f"{found[3] or 'http'}://{f'[{host}]' if ':' in host else host}:{found[2]}"
    return checked_url(given, "--node").removesuffix("/api/v0")


class IpfsNode(HttpServer):
    kind = "IPFS node"
    advice = 'Check that "ipfs daemon" runs, or give the address of its API with --node.'

    def public_addresses(self) -> list[str]:
        return list(filter(_is_public, self._json(_Identity, "POST", "api/v0/id").addresses or []))

    def add(self, file: BinaryIO) -> Cid:
        options = _LAYOUT | {"pin": True, "progress": False}
        files = {"file": ("bundle", file)}
        timeout_s = ADD_TIMEOUT_S + os.fstat(file.fileno()).st_size / ADD_BYTES_PER_FURTHER_S
        added = self._json(_Added, "POST", "api/v0/add", params=options, files=files, timeout_s=timeout_s)
        try:
            return Cid.parse(added.hash)
        except UserError:
            raise self.fault("gave the bundle no address") from None

    def require_pinned(self, cid: Cid) -> None:
        self._call("POST", "api/v0/pin/ls", params={"arg": str(cid), "type": "recursive"})

    def unpin(self, cid: Cid) -> None:
        try:
            self._call("POST", "api/v0/pin/rm", params={"arg": str(cid)})
        except HttpServerError as error:
            if "not pinned" not in str(error):
                raise

    def block(self, cid: Cid) -> bytes:
        """From the network, if the node lacks it."""
        return self._call("POST", "api/v0/block/get", params={"arg": str(cid)})

    def own_block(self, cid: Cid) -> bytes:
        return self._call("POST", "api/v0/block/get", params={"arg": str(cid), "offline": True})

    def dial(self, address: str) -> bool:
        try:
            self._call("POST", "api/v0/swarm/connect", DIAL_TIMEOUT_S, params={"arg": address})
        except HttpServerError:
            return False
        return True

    def _refusal(self, status: int, body: bytes) -> HttpServerError:
        try:
            said = self.quoted(msgspec.json.decode(body, type=_Failure).message)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return super()._refusal(status, body)
        return self.fault(f"says: {said}", status, "Check that, and try again.")


class IpfsGateway(HttpServer):
    kind = "gateway"
    advice = "Try again, or name another with --gateway."
    follows_redirects = True  # many send each address to a subdomain of their own

    def __init__(self, url: str) -> None:
        url = checked_url(url, "--gateway").removesuffix("/ipfs")
        # Under that name kubo would redirect to a subdomain of localhost, which many systems cannot resolve.
        super().__init__(url.replace("http://localhost:", "http://127.0.0.1:"))

    def block(self, cid: Cid) -> bytes:
        return self._call(
            "GET", f"ipfs/{cid}", params={"format": "raw"}, headers={"Accept": "application/vnd.ipld.raw"}
        )


def _is_public(multiaddr: str) -> bool:
    protocol, _, rest = multiaddr.removeprefix("/").partition("/")
    try:
        return ip_address(rest.partition("/")[0]).is_global
    except ValueError:
        return protocol.startswith("dns")
