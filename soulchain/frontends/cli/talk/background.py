"""The node that a conversation needs, started in the background if none runs."""

from collections.abc import Sequence

from soulchain.base.errors import UserError
from soulchain.frontends.cli.dht_notice import explain_dht_once
from soulchain.frontends.cli.output import say_aside
from soulchain.node.config import load_options
from soulchain.node.starting import NodeStartError, start_node
from soulchain.node.stopping import is_running
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import has_passphrase


def start_options(listen: Sequence[str], peers: Sequence[str], discovery: frozenset[str] | None) -> list[str]:
    options = [*(f"--listen={address}" for address in listen), *(f"--peer={address}" for address in peers)]
    return options if discovery is None else [*options, f"--discovery={','.join(sorted(discovery)) or 'none'}"]


def ensure_node(home: Home, listen: Sequence[str], peers: Sequence[str], discovery: frozenset[str] | None) -> None:
    if is_running(home):
        return
    from soulchain.node.open_store import ask_passphrase  # a client of a running node is spared these imports

    options = start_options(listen, peers, discovery)
    passphrase, started = ask_passphrase() if has_passphrase(home.secrets) else "", list[int]()
    explain_dht_once(home, load_options(home, discovery=discovery), say_aside)
    try:
        start_node(home, options, passphrase, started.append)
    except NodeStartError as error:
        cause = " ".join(str(error).removeprefix("Error: ").split())
        raise UserError(f"A node must run for the companion to answer, and none could be started. {cause}") from None
    if started:
        say_aside('Started a node in the background. It keeps running until you run "soulchain stop".')
