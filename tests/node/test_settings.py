"""The settings file: what it means, what overrides it, and how it is refused."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from simulations.processes import wait_until
from soulchain.base.errors import UserError
from soulchain.node.config import Options, load_options, settings_path
from soulchain.sync.home import Home

PEER = "/dns/home.example/tcp/4001/p2p/12D3KooWD3eckifWpRn9wQpMG9R9hX3sD158z7EqHWmweQAJU5SA"
EVERYTHING = f"""\
# the server in the cupboard
listen = ["/ip4/0.0.0.0/tcp/4001"]
peers = ["{PEER}"]
discovery = "dht"
bootstrap = ["{PEER}"]
upnp = true
health_port = 9464
token_file = "token"
folder = "/srv/soul"
name = "café"
"""


def home_with(root, content):
    home = Home.find(root=root)
    home.directory.mkdir(parents=True, exist_ok=True)
    settings_path(home).write_bytes(content.encode() if isinstance(content, str) else content)
    return home


@pytest.mark.parametrize("content", [EVERYTHING, "\ufeff" + EVERYTHING, EVERYTHING.replace("\n", "\r\n")])
def test_every_setting_is_read(tmp_path, content):
    home = home_with(tmp_path, content)
    assert load_options(home) == Options(
        listen=("/ip4/0.0.0.0/tcp/4001",),
        peers=(PEER,),
        discovery=frozenset({"dht"}),
        bootstrap=(PEER,),
        upnp=True,
        health_port=9464,
        token_file=home.directory / "token",
        folder=Path("/srv/soul"),
        name="café",
    )


def test_the_default_is_lan_and_dht_with_nothing_else_open(tmp_path):
    options = load_options(Home.find(root=tmp_path))
    assert (options.discovery, options.upnp, options.health_port) == ({"lan", "dht"}, False, None)


def test_a_flag_overrides_the_file_even_to_turn_something_off(tmp_path):
    options = load_options(home_with(tmp_path, EVERYTHING), discovery=frozenset(), upnp=False, health_port=0, peers=())
    assert (options.discovery, options.upnp, options.health_port, options.peers) == (set(), False, 0, (PEER,))


@pytest.mark.parametrize(
    ("content", "cause", "fix"),
    [
        ('dicsovery = "none"', 'no setting "dicsovery"', 'Did you mean "discovery"?'),
        ("health-port = 1", 'no setting "health-port"', 'Did you mean "health_port"?'),
        ("zzz = 1", 'no setting "zzz"', "listen, peers, discovery"),
        ('[network]\ndiscovery = "none"', 'no setting "network"', "remove the line [network]"),
        ('discovery = "off"', '"discovery" is not one of "none"', 'discovery = "lan"'),
        ('discovery = "none,dht"', '"discovery" is not one of', 'discovery = "lan"'),
        ("discovery = false", '"discovery" must be a line of text', 'discovery = "lan"'),
        ("discovery = none", "line 1", 'discovery = "lan"'),
        ('upnp = "false"', '"upnp" must be true or false', "upnp = true"),
        ("health_port = true", '"health_port" must be a number', "health_port = 9464"),
        ("health_port = 70000", '"health_port" must be a number up to 65535', "health_port = 9464"),
        ('listen = "/ip4/0.0.0.0/tcp/1"', '"listen" must be a list', 'listen = ["/ip4/'),
        ('listen = ["0.0.0.0:4001"]', "\"listen\" cannot hold '0.0.0.0:4001'", 'listen = ["/ip4/'),
        ('peers = ["/ip4/10.0.0.1/tcp/1"]', "does not end in /p2p/", 'peers = ["/dns/'),
        ('bootstrap = ["home.example"]', '"bootstrap" cannot hold', 'bootstrap = ["/dns/'),
        ('folder = "~nobody-at-all/soul"', '"folder" starts with the home', 'folder = "~/soul"'),
        ('token_file = "a\\u0000b"', '"token_file" must be', "token_file = "),
        ('name = "a"'.encode("utf-16"), "not UTF-8", "Save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, content, cause, fix):
    home = home_with(tmp_path, content)
    with pytest.raises(UserError) as refusal:
        load_options(home, discovery=frozenset())
    assert all(part in str(refusal.value) for part in (str(settings_path(home)), cause, fix))


def test_a_mistake_stops_start_before_it_creates_anything(shell, tmp_path):
    laptop = shell("laptop")
    home = home_with(laptop.home, "upnp = 1")
    assert "settings.toml" in laptop.refusal("start", tmp_path / "soul", "--listen", "/ip4/127.0.0.1/tcp/0")
    assert not home.has_soul


def test_start_and_sync_take_what_flags_and_environment_leave_open(process):
    laptop, server = process("laptop"), process("server")
    server.join(laptop.init())
    home_with(server.home, "health_port = 0")
    server.start()
    assert "/health" in server.log.read_text()
    home_with(laptop.home, f'listen = ["/ip4/127.0.0.1/tcp/0"]\npeers = ["{server.address}"]')
    assert laptop.ask("sync")["synced_with"] == ["server"]
    wait_until(lambda: server.read("SEED.md"), "the seed arrives")


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    table = manual.partition("\n## Settings")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == [field.name for field in fields(Options)]
