"""Pins and unpins bundles, in the process of whoever asked.

Nothing is published until the node and the service have both answered. What is published is noted at once, so that it
can be unpinned whatever fails next.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from soulchain.base.errors import UserError
from soulchain.base.jobs import Progress
from soulchain.features.bundles.file import Ask
from soulchain.features.pinning import api
from soulchain.features.pinning.api import PinnedBundle, PinningSetup
from soulchain.features.pinning.http_server import HttpServer, HttpServerError
from soulchain.features.pinning.ipfs import IpfsGateway, IpfsNode, node_url
from soulchain.features.pinning.remote import RemotePins, checked_key, service_url
from soulchain.features.pinning.unixfs import BlockError, Cid, GetBlock, IpfsFile
from soulchain.system.scratch import scratch_folder


def configure(ask: Ask, node: str | None, service: str | None, key: str | None) -> None:
    setup = ask(api.GetPinningSetup())
    if key is not None and not service:
        raise UserError("A key goes with the address of its service. Give both.")
    if node is not None:
        setup = replace(setup, node=node and node_url(node))
        with IpfsNode(node_url(setup.node)) as ipfs:
            ipfs.public_addresses()
    if service == "":
        setup = PinningSetup(setup.node)
    elif service is not None:
        setup = PinningSetup(setup.node, service_url(service), checked_key(key or ""))
        with RemotePins(setup.service, setup.key) as remote:
            remote.check_key()
    ask(api.SetPinningSetup(setup))


def pin(
    ask: Ask, write_bundle: Callable[[Path], object], gateway: str | None, timeout_s: float, progress: Progress
) -> PinnedBundle:
    setup = ask(api.GetPinningSetup())
    with ExitStack() as opened:
        node = opened.enter_context(IpfsNode(node_url(setup.node)))
        witness = opened.enter_context(IpfsGateway(gateway)) if gateway else None
        origins = node.public_addresses()
        if remote := opened.enter_context(RemotePins(setup.service, setup.key)) if setup.service else None:
            remote.check_key()
        write_bundle(path := opened.enter_context(scratch_folder()) / "bundle")
        file = opened.enter_context(path.open("rb"))

        cid = node.add(file)
        pinned = PinnedBundle(str(cid), path.stat().st_size, datetime.now(UTC), node.url, None, is_at_service=False)
        here = (each for each in _noted(ask, cid) if each.node == node.url)
        same = (each for each in here if not remote or each.service in (None, remote.url))
        ask(api.NotePinnedBundle(pinned := next(same, pinned)))
        node.require_pinned(cid)
        _read_back(cid, node, node.own_block, file, progress)
        if remote:
            pinned = _amend(ask, pinned, replace(pinned, service=remote.url, is_at_service=False))
            if not remote.pin(cid, f"soulchain {pinned.time:%Y-%m-%d %H:%M} UTC", origins, node.dial, timeout_s):
                advice = 'Keep the IPFS node running, and run "soulchain archive" again.'
                raise remote.fault(f"has yet to fetch {cid}, which only your IPFS node holds", advice=advice)
            pinned = _amend(ask, pinned, replace(pinned, is_at_service=True))
        if witness:
            _read_back(cid, witness, witness.block, file, progress)
        return pinned


def unpin(ask: Ask, address: str) -> PinnedBundle:
    """Everywhere. A place that fails stays on the list, and keeps no other from being tried."""
    cid, setup = Cid.parse(address), ask(api.GetPinningSetup())
    left, failures = [], []
    for pinned in _noted(ask, cid):
        try:
            left.append(_unpin_at(ask, cid, pinned, setup))
        except HttpServerError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    if not left:
        raise UserError('This device has pinned nothing at that address. "soulchain archive list" shows what it has.')
    return next((each for each in left if each.service), left[0])


def _unpin_at(ask: Ask, cid: Cid, pinned: PinnedBundle, setup: PinningSetup) -> PinnedBundle:
    if pinned.service == setup.service:
        with RemotePins(setup.service, setup.key) as remote:
            remote.unpin(cid)
        pinned = _amend(ask, pinned, replace(pinned, service=None, is_at_service=False))
    with IpfsNode(pinned.node) as node:
        node.unpin(cid)
    ask(api.DropPinnedBundle(pinned))
    return pinned


def _noted(ask: Ask, cid: Cid) -> list[PinnedBundle]:
    return [each for each in ask(api.ListPinnedBundles()) if each.address == str(cid)]


def _amend(ask: Ask, old: PinnedBundle, new: PinnedBundle) -> PinnedBundle:
    ask(api.NotePinnedBundle(new))
    if new.service != old.service:
        ask(api.DropPinnedBundle(old))
    return new


def _read_back(cid: Cid, source: HttpServer, get_block: GetBlock, original: BinaryIO, progress: Progress) -> None:
    """As a recovery would."""
    original.seek(0)
    try:
        for data in (copy := IpfsFile(cid, get_block)):
            if data != original.read(len(data)):
                raise BlockError("is another file")
            progress(copy.size - original.tell())
        if original.read(1):
            raise BlockError("is cut short")
    except BlockError as error:
        raise source.fault(f"does not give the bundle back: what is at {cid} {error}") from None
