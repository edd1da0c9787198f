"""Invitations, from `token --invite` to `join`, as users carry them."""

import os
import select
import sys
import textwrap

import pytest

from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.devices.address_book import open_memory
from soulchain.frontends.cli import joining
from soulchain.net import invitation as invitations
from soulchain.net.address import peer_id
from soulchain.net.invitation import PREFIX, Invitation, is_cut_short, parse_invitation, write_invitation
from soulchain.net.memory import ServerList
from soulchain.node.open_store import OpenStore
from soulchain.sync.home import Home
from soulchain_protocol.credential import parse_credential, write_credential
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token

TOKEN = Token(bytes(range(17)))
KEEPER, SERVER = peer_id(bytes(32)), "QmaCpDMGvV2BGHeYERUEnRQAwe3N8SzbUtfsmvsqQLuvuJ"
MEMBERS = {KEEPER: ("/dns/attic.test/tcp/4001", "/ip6/2a00::1/tcp/4001")}
SERVERS = ServerList(servers=(f"/ip4/11.0.0.1/tcp/4001/p2p/{SERVER}",))
INVITATION = Invitation(TOKEN, MEMBERS, SERVERS)
TEXT = write_invitation(INVITATION)
LINES = textwrap.wrap(TEXT, 40)

PASTES = {
    "whole": TEXT,
    "wrapped": "\r\n".join(LINES),
    "with blank lines": "\n\n".join(LINES),
    "spaced": " ".join(textwrap.wrap(TEXT, 4)),
    "quoted in a mail": "Here it is:\n" + "".join(f"> {line}\n" for line in LINES) + "Sent from my phone",
    "after a greeting": "Hi,\n\nhere is the soulchain invite:\n\n"
    + "\n".join(LINES)
    + "\n\nThe soulchain invite ends.",
    "from a word processor": "\ufeff\u201c" + "\u00ad\u200b".join(LINES).upper().replace("-", "\u2011") + "\u201d",
}


def remembered(shell):
    home = Home.find(root=shell.home)
    with OpenStore(home, home.lock()) as open_store:
        kept = open_memory(open_store.core.local_state).kept
    return {peer: sighting.addresses for peer, sighting in kept.members.items()}, kept.servers


@pytest.mark.parametrize("paste", PASTES)
def test_it_is_read_however_it_was_pasted(paste):
    assert parse_invitation(PASTES[paste]) == INVITATION


def test_no_cut_or_slip_goes_unnoticed():
    for at in range(len(PREFIX), len(TEXT)):
        assert is_cut_short(TEXT[:at])
        for wrong in (TEXT[:at], TEXT[:at] + TEXT[at + 1 :], TEXT[:at] + "ab"[TEXT[at] == "a"] + TEXT[at + 1 :]):
            with pytest.raises(UserError, match="cut short or mistyped"):
                parse_invitation(wrong)


def test_a_bad_address_or_a_later_version_is_refused(monkeypatch):
    with pytest.raises(UserError, match="mistyped"):
        parse_invitation(write_invitation(Invitation(TOKEN, {KEEPER: ("/ip4/\x1b[2J/tcp/1",)})))
    with monkeypatch.context() as later:
        later.setattr(invitations, "VERSION", 2)
        text = write_invitation(INVITATION)
    with pytest.raises(UserError, match="Upgrade soulchain"):
        parse_invitation(text)


@pytest.fixture
def prompt(monkeypatch):
    """Pastes into a real terminal, and checks that nothing is left there for the shell."""
    keyboard, terminal = os.openpty()

    def paste(text):
        os.write(keyboard, text.encode() + b"\n")
        read = joining.read_words()
        assert not select.select([terminal], [], [], 0.05)[0]
        return read

    with open(terminal, encoding="utf-8") as stdin, open(keyboard):
        monkeypatch.setattr(sys, "stdin", stdin)
        yield paste


@pytest.mark.parametrize("paste", PASTES)
def test_the_prompt_reads_all_of_a_paste(prompt, paste):
    assert parse_invitation(prompt(PASTES[paste])) == INVITATION


def test_nor_does_any_of_the_words_or_a_credential_reach_the_shell(prompt):
    access, words = SoulKeys(TOKEN).access, TOKEN.words.split()
    assert parse_credential(prompt(textwrap.fill(write_credential(access), 72))) == access
    assert parse_credential(prompt(f"{write_credential(access)}\nSent from my phone")) == access
    assert Token.parse(prompt("\n\n".join(words))) == TOKEN
    assert Token.parse(prompt(f"{TOKEN.words}\nSent from my phone")) == TOKEN


def test_a_device_joins_with_it_and_passes_its_addresses_on(shell, tmp_path):
    laptop, desk, keeper = map(shell, ("laptop", "desk", "keeper"))
    Soul.join(PASTES["quoted in a mail"], home=laptop.home).close()
    desk.run("join", tmp_path / "soul", stdin=laptop.run("token", "--invite"))
    assert desk.ask("token")["token"] == TOKEN.words
    for_keeper = desk.ask("token", "--invite", "--keeper")["token"]
    assert parse_invitation(for_keeper).key == SoulKeys(TOKEN).access
    assert "as a keeper" in keeper.run("join", "--quota", "5MB", stdin=for_keeper)
    assert remembered(laptop) == remembered(desk) == remembered(keeper) == (MEMBERS, SERVERS)


def test_a_device_that_has_joined_can_take_one_for_its_addresses(shell):
    (laptop := shell("laptop")).run("join", stdin=TOKEN.words)
    assert "knows no address" in laptop.refusal("token", "--invite")
    laptop.run("join", stdin=TEXT)
    assert remembered(laptop) == (MEMBERS, SERVERS)


def test_a_damaged_one_or_one_in_the_arguments_joins_nothing(shell):
    laptop = shell("laptop")
    assert "copy all of it" in laptop.refusal("join", stdin=TEXT[:-20])
    assert "at the prompt instead" in laptop.attempt("join", *LINES).stderr
    assert not Home.find(root=laptop.home).has_soul
