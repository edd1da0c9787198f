"""The command that serves the phone app: `pair` (docs/guides/https.md)."""

import shutil
import sys
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.phone.api import Offer, ServeApp, StopServingApp
from soulchain.features.phone.codes import qr_lines
from soulchain.features.phone.site import LOCALHOST, Site, behind_proxy, host_name
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_json
from soulchain.sync.home import Home

CODE_GAP_COLUMNS = 8

_NO_APP = """\
This copy of soulchain has no phone app: its build failed, or was skipped.
In a clone, "python3 run.py pair" builds it, or shows why it cannot."""
_ENTER_SPARE_SCREEN, _LEAVE_SPARE_SCREEN = "\x1b[?1049h\x1b[H", "\x1b[2J\x1b[?1049l"
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class _Pairing(Soul):
    def turn_on(self, site: Site | None, port: int | None) -> Offer:
        return self._ask(ServeApp(site, port))

    def turn_off(self) -> None:
        self._ask(StopServingApp())


@click.command()
@click.option("--words", is_flag=True, help="Also show the 16 words as a QR code, for the app to scan.")
@click.option("--off", is_flag=True, help="Stop serving the app. Phones keep their copies.")
@click.option("--lan", is_flag=True, help="Serve on the local network, under this node's .local name. The default.")
@click.option("--local", is_flag=True, help="Listen on 127.0.0.1 only, under the name localhost.")
@click.option("--host", metavar="NAME", help="Use this name, which your DNS points at this machine.")
@click.option("--cert", type=_FILE, help="Your own certificate chain for --host, in PEM.")
@click.option("--key", type=_FILE, help="Its private key.")
@click.option("--proxy", metavar="URL", help="Serve plain HTTP on 127.0.0.1, for a reverse proxy that answers at URL.")
@click.option("--port", metavar="PORT", type=click.IntRange(0, 65535), help="Default: 7685. 0 takes a free one.")
@soul_option
@json_option
def pair(
    words: bool,
    off: bool,
    lan: bool,
    local: bool,
    host: str | None,
    cert: Path | None,
    key: Path | None,
    proxy: str | None,
    port: int | None,
    as_json: bool,
) -> None:
    """Serve the phone app, and show where to open it.

    The node keeps serving it, after restarts too, until --off. With no options, the last ones apply.
    """
    site = _chosen_site(lan, local, host, cert, key, proxy)
    if off and (site or words or port is not None):
        raise click.UsageError("--off takes no other choice.")
    if words and (as_json or not (sys.stdin.isatty() and sys.stdout.isatty())):
        raise UserError('--words shows a secret, so it needs a terminal and no --json. Or run "soulchain token".')
    with _Pairing.open(soul_name()) as soul:
        if off:
            soul.turn_off()
            if as_json:
                say_json({"is_on": False})
            else:
                say("The phone app is no longer served. Phones keep their copies.")
            return
        offer, token = soul.turn_on(site, port), soul.token() if words else ""
    ca_file = _export_authority(offer)
    if as_json:
        say_json(_facts(offer, ca_file))
    else:
        _present(offer, ca_file)
    if token:
        _show_words(token)


def _chosen_site(
    lan: bool, local: bool, host: str | None, cert: Path | None, key: Path | None, proxy: str | None
) -> Site | None:
    if lan + (local or host is not None) + (proxy is not None) > 1:
        raise click.UsageError("--lan and --proxy go with neither each other, --local nor --host.")
    if (cert or key) and not (cert and key and (host or local)):
        raise click.UsageError("--cert, --key and --host go together.")
    if proxy is not None:
        return behind_proxy(proxy)
    if host is None and not local:
        return Site() if lan else None
    name = LOCALHOST if host is None else host_name(host)
    site = Site(name, is_loopback=local or name == LOCALHOST)
    # Not resolved: a renewal may point the same link at a new file.
    return replace(site, certificate_file=str(cert.absolute()), key_file=str(key.absolute())) if cert and key else site


def _export_authority(offer: Offer) -> Path | None:
    if not offer.authority_pem:
        return None
    file = Home.find(soul_name()).directory / "soulchain.crt"
    try:
        file.write_text(offer.authority_pem)
    except OSError as error:
        raise UserError(f'Cannot write {file}: {error.strerror}. Fix that, and run "soulchain pair" again.') from None
    return file


def _facts(offer: Offer, ca_file: Path | None) -> dict[str, object]:
    return {
        "is_on": True,
        "url": f"{offer.site.origin}/",
        "setup_url": offer.site.setup_url,
        "ca_file": str(ca_file) if ca_file else None,
        "fingerprint": offer.fingerprint or None,
        "listen": f"{offer.site.interface}:{offer.site.port}",
        "has_app": offer.has_app,
        "is_running": offer.is_running,
    }


def _present(offer: Offer, ca_file: Path | None) -> None:
    site, url = offer.site, f"{offer.site.origin}/"
    if not offer.has_app:
        for line in _NO_APP.splitlines():
            say(line)
        say(f"It will then be at {url}")
        return
    if setup_url := site.setup_url:
        _say_codes({"1. Trust this node (once)": setup_url, "2. Open the app": url})
        say(f"1. Open {setup_url} and follow its steps.")
        say("   Keep the certificate only if the phone shows this SHA-256 fingerprint:")
        say(f"     {offer.fingerprint[:47]}")
        say(f"     {offer.fingerprint[48:]}")
        say(f"   You can also send the phone this file: {ca_file}")
        say(f"2. Open {url} and add it to the home screen.")
    else:
        _say_codes({"Open the app": url})
        say(f"Open {url} on the phone, and add it to the home screen.")
    say('Give the app the 16 words: type them from "soulchain token", or scan "soulchain pair --words".')
    if site.proxy_port:
        say(f"Point the proxy at http://{site.interface}:{site.port}")
    if not offer.is_running:
        say('No node is running yet. Run "soulchain start" first.')
    elif site.host.endswith(".local") and not offer.is_announced:
        say(f"This node does not answer for {site.host}. Start it with --discovery lan, or see --host and --proxy.")


def _say_codes(texts: dict[str, str]) -> None:
    """Side by side where they fit, so that none scrolls out of sight."""
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return
    codes = {title: qr_lines(text) for title, text in texts.items()}
    width = max(len(lines[0]) for lines in codes.values())
    columns = [
        [title.ljust(width), *(click.style(line.ljust(width), fg=(255, 255, 255), bg=(0, 0, 0)) for line in lines)]
        for title, lines in codes.items()
    ]
    fits = len(columns) * (width + CODE_GAP_COLUMNS) - CODE_GAP_COLUMNS <= shutil.get_terminal_size().columns
    for beside in [columns] if fits else [[column] for column in columns]:
        for row in zip_longest(*beside, fillvalue=" " * width):
            click.echo((" " * CODE_GAP_COLUMNS).join(row))
        say()


def _show_words(token: str) -> None:
    """On the terminal's spare screen, which is kept in no scrollback."""
    click.pause("\nWhen the app is ready to scan, and nobody else can see this screen, press any key.")
    click.echo(_ENTER_SPARE_SCREEN, nl=False)
    try:
        _say_codes({"The 16 words": token})
        click.pause("Scan this only from inside the app: a camera app may search the web for it. Any key hides it.")
    finally:
        click.echo(_LEAVE_SPARE_SCREEN, nl=False)
