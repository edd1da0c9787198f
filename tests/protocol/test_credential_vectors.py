"""The credential, a successor token and a bundle, as protocol/vectors/recovery.json fixes them."""

from base64 import b32encode
from hashlib import sha256
from io import BytesIO

import pytest

from soulchain_protocol import bundle
from soulchain_protocol.bundle import Kind
from soulchain_protocol.credential import PREFIX, parse_credential, write_credential
from soulchain_protocol.errors import TokenError
from soulchain_protocol.rotation import seems_successor, successor_of
from soulchain_protocol.token import Token
from tests.protocol.test_vectors import KEYS, SOUL, unhex, vectors

VECTORS = vectors("recovery")


def spelled(head):
    return PREFIX + b32encode(head + sha256(b"soulchain keeper" + head).digest()[:5]).decode().lower()


def test_a_credential_holds_the_access_secret_and_the_soul_key_only():
    text = VECTORS["credential"]
    assert text == write_credential(KEYS.access) == spelled(b"\1" + KEYS.access.secret + KEYS.access.soul_key)
    assert parse_credential(f" {text[:80]}\r\n{text[80:].upper()}\n") == KEYS.access


def test_no_cut_or_slip_gives_another_credential():
    text = VECTORS["credential"]
    for at in range(len(text)):
        for wrong in (text[:at], text[:at] + ("b" if text[at] == "a" else "a") + text[at + 1 :], text[:at] + "é"):
            with pytest.raises(TokenError, match="cut short or mistyped"):
                parse_credential(wrong)


def test_a_later_credential_asks_for_an_upgrade():
    with pytest.raises(TokenError, match="later release"):
        parse_credential(spelled(b"\2" + bytes(99)))


def test_a_successor_is_recognised_by_its_predecessor_alone():
    old, case = Token(unhex(SOUL["secret"])), VECTORS["successor"]
    new = successor_of(old, lambda count: unhex(case["drawn"]))
    assert new.secret.hex() == case["secret"]
    assert [seems_successor(*pair) for pair in ((new, old), (old, new), (new, Token(bytes(17))))] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("name", ["bundle", "bundle_of_version_1"])
def test_a_bundle(name):
    data, held = unhex(VECTORS[name]), vectors("parts")
    entries = list(bundle.decode(BytesIO(data).read))
    assert [(each.kind, each.data.hex()) for each in entries if each.kind != Kind.CERTIFICATE] == [
        (Kind.SOUL, KEYS.access.soul_key.hex()),
        *((Kind.PART, each["part"]) for each in held["parts"]),
        (Kind.RECORD, held["record"]["record"]),
    ]
    assert all(data.startswith(each.data, each.offset) for each in entries)
    assert b"".join(bundle.encode(entries)).hex() == VECTORS["bundle"]
