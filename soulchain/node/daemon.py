"""A node that stays: what runs beside the syncing until a signal comes."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import trio

from soulchain.features.phone.asking import finder_of, serve_requests
from soulchain.features.phone.host import WebHost
from soulchain.features.phone.saved import Saved
from soulchain.features.phone.site import ASK_PATH, SYNC_PATH, Sockets
from soulchain.node.companion import run_companion
from soulchain.node.runtime import Node
from soulchain.rpc.request import Request

if TYPE_CHECKING:
    from soulchain.node.health import Endpoint


def serve(node: Node, endpoint: "Endpoint | None", show: Callable[[], Awaitable[None]], *, may_announce: bool) -> None:
    """`show` tells the user what the node does."""
    assembly, tasks = node.open_store.assembly, {"Showing events": show}
    if assembly.member:
        control = node.control_server(_find_owner_request)
        answer = partial(serve_requests, assembly.member.replica.keys.requests_key, control.serve_client)
        sockets: Sockets = {SYNC_PATH: node.serve, ASK_PATH: answer}
        saved = Saved(node.core.local_state, assembly.member.roster)
        assembly.web_host = WebHost(saved, sockets, node.core.emit, may_announce=may_announce)
        tasks["Serving the phone app"] = assembly.web_host.run
    if assembly.companion:
        tasks["Running the companion"] = partial(run_companion, assembly.companion, node.open_store.home)
    if endpoint:
        from soulchain.node.metrics import Metrics  # slow to import

        tasks["Serving metrics"] = partial(endpoint.serve, Metrics(assembly.reporter, node.observer))

    async def run_tasks() -> None:
        async with trio.open_nursery() as nursery:
            for what, task in tasks.items():
                nursery.start_soon(node.supervise, what, task)

    node.run(run_tasks)


def _find_owner_request(name: str) -> type[Request[Any]]:
    from soulchain.node.owner_requests import OWNER_REQUESTS  # of a dozen features, which only a phone needs

    return finder_of(OWNER_REQUESTS)(name)
