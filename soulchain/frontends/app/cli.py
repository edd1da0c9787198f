"""The command that opens the app on a desktop: `app`."""

import threading
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.options import soul_name, soul_option
from soulchain.frontends.cli.output import say, say_aside
from soulchain.frontends.cli.running import discovery_option
from soulchain.frontends.cli.units import launcher_of
from soulchain.sync.home import Home

if TYPE_CHECKING:
    from soulchain.frontends.app.own_node import OwnNode

_NOT_BUILT = (
    'This installation has no app: its build failed, or was skipped. In a clone, "python3 run.py app" builds it, or '
    'shows why it cannot. "soulchain chat" works without it.'
)


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--add-launcher/--remove-launcher", "launcher", default=None, help="Only change the menu of programs.")
@click.option("--listen", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@click.option("--peer", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@discovery_option
@soul_option
def app(
    no_browser: bool,
    launcher: bool | None,
    listen: tuple[str, ...],
    peer: tuple[str, ...],
    discovery: frozenset[str] | None,
) -> None:
    """Open the app in a browser. With no soul, it sets one up.

    It ends soon after its last tab is closed. The node that it starts in the background keeps running.
    """
    home = Home.find(soul_name())
    if launcher is not None:
        _set_launcher(home, is_wanted=launcher)
        return
    import trio

    from soulchain.features.phone.pages import has_app
    from soulchain.frontends.app.opening import Opener
    from soulchain.frontends.app.own_node import OwnNode
    from soulchain.frontends.app.routes import own_routes
    from soulchain.frontends.app.serving import AppServer

    if not has_app():
        raise UserError(_NOT_BUILT)
    node = OwnNode(home, listen, peer, discovery)
    server = AppServer(home, own_routes(node), say_aside)
    threading.Thread(target=_start_early, args=[node], daemon=True).start()
    with ExitStack() as held:
        is_opened = False
        if not no_browser:
            opener = held.enter_context(closing(Opener(server.new_link())))
            server.on_trade, is_opened = opener.close, opener.open()
        say(f"{'If no browser opens, use' if is_opened else 'Open'} this link. It works once, on this computer:")
        say(server.new_link())
        say("Close the tab, or press Ctrl-C, to end the app.")
        try:
            trio.run(server.run)
        except* KeyboardInterrupt:
            pass
    if node.place().is_running:
        say('The node keeps running until you run "soulchain stop".')


def _set_launcher(home: Home, *, is_wanted: bool) -> None:
    launcher = launcher_of(home)
    if is_wanted:
        launcher.add()
        say(f"Added {launcher.path}.")
    else:
        say(f"Removed {launcher.path}." if launcher.remove() else "This soul has no launcher.")


def _start_early(node: "OwnNode") -> None:
    """While the browser opens. The page asks again, and shows what is wrong."""
    with suppress(UserError):
        if (place := node.place()).has_soul and not place.needs_passphrase:
            node.start()
