"""Each key does its one job, for its one soul."""

import os

import pytest

from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import Signer, is_signed
from tests.protocol.nodes import KEYS, OTHER_KEYS, flips

DEVICE = Signer(bytes(32))


def test_souls_share_no_tag_and_no_key():
    held = [
        value
        for keys in (KEYS, OTHER_KEYS)
        for value in (keys.tag("a.md"), keys.tag("A.md"), keys.local_secret, keys.access.secret, keys.access.soul_key)
    ]
    held += [KEYS.access.handshake_key, KEYS.access.discovery_secret]
    assert len(set(held)) == len(held)


def test_a_seal_opens_only_under_its_own_key_and_associated_data():
    seal = KEYS.document(KEYS.tag("a.md"))
    sealed = seal.close(b"tea", b"envelope", os.urandom)
    assert seal.open(sealed, b"envelope") == b"tea"
    others = [KEYS.document(KEYS.tag("b.md")), OTHER_KEYS.document(KEYS.tag("a.md")), KEYS.parts]
    for wrong_seal, associated in [(seal, b"another"), *((other, b"envelope") for other in others)]:
        with pytest.raises(RecordError):
            wrong_seal.open(sealed, associated)


def test_an_altered_or_shortened_seal_does_not_open():
    sealed = KEYS.parts.close(b"tea", b"", os.urandom)
    for damaged in [*flips(sealed), *(sealed[:size] for size in range(len(sealed)))]:
        with pytest.raises(RecordError):
            KEYS.parts.open(damaged, b"")


def test_equal_content_is_sealed_differently():
    assert KEYS.parts.close(b"tea", b"", os.urandom) != KEYS.parts.close(b"tea", b"", os.urandom)


def test_only_an_intact_certificate_of_this_soul_counts():
    certificate = KEYS.certify(DEVICE.public_key)
    assert KEYS.access.certified_device(certificate) == DEVICE.public_key
    for bad in [*flips(certificate), b"", certificate[:-1], certificate + b"\0", OTHER_KEYS.certify(DEVICE.public_key)]:
        assert KEYS.access.certified_device(bad) is None


def test_the_key_for_which_anyone_can_sign_is_rejected():
    neutral_point = b"\1" + bytes(31)
    assert not is_signed(neutral_point, b"anything", neutral_point + bytes(32))


def test_the_access_secret_is_not_in_the_repr():
    assert repr(KEYS.access.secret) not in repr(KEYS.access)
