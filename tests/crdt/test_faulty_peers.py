"""Whatever a faulty peer sends is refused with nothing changed, or leaves a document that reads and saves."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycrdt import Array, Doc, Map, Text

from soulchain_crdt import BadUpdateError, Table
from tests.crdt.devices import Device, assert_agree, merge
from tests.crdt.laws import seeded

PROSE = "A sentence that goes on for quite a while, as some do. " * 4
TEXT = f"---\nmood: calm\n---\n# Notes 😀\n\n- tea\n{PROSE}\n"


def update_with(root, value):
    return Doc({root: value}).get_update()


def formatted():
    doc = Doc({"rows": Text("bold")})
    doc["rows"].format(0, 2, {"bold": True})
    return doc.get_update()


BAD_UPDATES = {
    "empty": b"",
    "trailing bytes": b"\0\0\0",
    "another root": update_with("secret", Text("x")),
    "map": update_with("rows", Map({"key": "value"})),
    "array": update_with("rows", Array(["x"])),
    "nested type": update_with("rows", Array([Text("x")])),
    "subdocument": update_with("rows", Array([Doc()])),
    "formatting": formatted(),
    "deep nesting": b"\1\1\7\0\x08\1\4rows\1" + b"\x75\1" * 100_000 + b"\x7e\0",
    "not UTF-8": b"\1\1\7\0\4\1\4rows\1\xff\0",
    "empty item": b"\1\1\7\0\4\1\4rows\0\0",
    "own neighbour": b"\1\1\7\0\x84\7\0\1x\0",
    "clock overflow": b"\1\2\7\0\1\1\4rows\xff\xff\xff\xff\x0f\x84\7\0\2xy\0",
    "gap": b"\1\1\7\5\4\1\4rows\1x\0",
    "unknown neighbour": b"\1\1\7\0\x84\6\0\1x\0",
    "unknown deletion": b"\0\1\7\1\0\1",
    "circle of neighbours": b"\2\1\7\0\x84\6\0\1x\1\6\0\x84\7\0\1y\0",
    "huge count": b"\xff\xff\xff\xff\x0f",
}


@pytest.mark.parametrize("update", BAD_UPDATES.values(), ids=BAD_UPDATES)
def test_a_bad_update_is_refused_and_changes_nothing(update):
    for document in (Device("note.md", TEXT).document, Table(1)):
        before = document.state()
        with pytest.raises(BadUpdateError):
            document.apply(update)
        assert document.state() == before


def test_every_truncated_update_is_refused():
    update = Device("note.md", TEXT).save("new")
    for size in range(len(update)):
        with pytest.raises(BadUpdateError):
            Device().document.apply(update[:size])


def assert_usable(device):
    assert_agree(device, other := device.clone())
    other.document.apply(device.save(TEXT + "- saved\n"))
    assert_agree(device, other)
    device.document.purge(device.stamp())
    assert device.text == TEXT + "- saved\n"


@seeded
@given(st.integers(0))
def test_damaged_updates_are_refused_or_leave_a_usable_document(seed):
    rng, writer = random.Random(seed), Device("note.md", TEXT)
    base, update = writer.clone(), writer.save(TEXT.replace("tea", "thé").replace("calm", "😀"))
    for _ in range(20):
        damaged, device = bytearray(update), base.clone()
        damaged[rng.choice([rng.randrange(len(update)), rng.randrange(-40, 30)])] = rng.randrange(256)
        device.document.render()
        try:
            device.document.apply(bytes(damaged))
        except BadUpdateError:
            assert_agree(device, base)
        else:
            assert_usable(device)


@seeded
@given(st.integers(0))
def test_mangled_rows_leave_a_usable_document(seed):
    rng, device = random.Random(seed), merge(TEXT, TEXT.replace("tea", "figs"), TEXT.replace("tea", "nuts"))
    faulty = Doc({"rows": Text()}, client_id=1)
    faulty.apply_update(device.document.state())
    for _ in range(6):
        text = str(faulty["rows"])
        start, end, at = (len(text[: rng.randrange(len(text))].encode()) for _ in range(3))
        if rng.random() < 0.3:
            del faulty["rows"][start : start + len(text.encode()[start : start + 30].decode(errors="ignore").encode())]
        else:
            piece = text.encode()[start:end].decode() or rng.choice(["\n", "\n+\n", "\n@\n", "\n!v1\n", ",", " "])
            faulty["rows"].insert(at, piece)
        device.document.apply(faulty.get_update())
        assert_agree(device, device.clone())
    assert_usable(device)


@pytest.mark.parametrize("update", [b"\0\1\7\1\2\1", b"\0\1\7\1\3\1", b"\1\1\x08\0\xc4\7\2\7\3\1x\0"])
def test_a_change_inside_an_emoji_is_refused(update):
    """Yjs counts UTF-16 code units, so a faulty peer can split a surrogate pair."""
    document = Device().document
    document.apply(b"\1\1\7\0\4\1\4rows\x09+ \xf0\x9f\x98\x80ab\n\0")
    with pytest.raises(BadUpdateError, match="splits a character"):
        document.apply(update)
