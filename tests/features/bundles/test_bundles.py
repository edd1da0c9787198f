import tracemalloc
from io import BytesIO
from random import Random

import pytest

from soulchain import Soul, UserError
from soulchain_protocol import bundle
from soulchain_protocol.bundle import Kind

FILES = {"memory/otter.md": "- likes clams\n", "photo.bin": b"\0" + Random(1).randbytes(2_500_000)}


@pytest.fixture
def stick(tmp_path):
    return tmp_path / "soul.bundle"


def test_a_bundle_restores_a_soul_and_shows_nothing(house, stick):
    laptop = house.add("laptop", FILES)
    house.settle()
    made = laptop.soul.create_bundle(stick)
    assert (made.records, made.parts, made.size) == (laptop.record_count, 3, stick.stat().st_size)
    assert not any(trace in stick.read_bytes() for trace in (b"otter", b"clams", b"laptop", FILES["photo.bin"][:32]))
    spare = house.add("spare", {"own.md": "mine\n"})
    assert spare.soul.apply_bundle(stick).new_records == made.records
    house.settle()
    assert spare.tree() == laptop.tree() | {"own.md": b"mine\n"}
    assert spare.soul.apply_bundle(stick).new_records == 0


def test_applying_merges_and_is_passed_on(house, stick):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    phone = house.add("phone")
    laptop.write("plan.md", "- buy seeds\n- dig\n")
    server.write("plan.md", "- dig\n- sow\n")
    house.connect(server, phone)
    house.settle()
    laptop.soul.create_bundle(stick)
    server.soul.apply_bundle(stick)
    house.settle()
    assert server.read("plan.md") == phone.read("plan.md") == "- buy seeds\n- dig\n- sow\n"


def test_an_old_bundle_brings_back_nothing_that_a_checkpoint_replaced(house, stick):
    laptop = house.add("laptop", FILES)
    laptop.soul.create_bundle(stick)
    laptop.soul.delete("photo.bin")
    laptop.core.replica.checkpoint(laptop.core.replica.open("photo.bin"))
    house.settle()
    laptop.core.store.sweep(keep=())
    assert laptop.soul.apply_bundle(stick).new_records == 0
    assert laptop.core.database.one("SELECT count(*) FROM parts") == 0


@pytest.mark.slow
def test_every_cut_and_every_flipped_byte_is_named_and_harms_nothing(house, stick):
    laptop, server = house.add("laptop", {"plan.md": "- dig\n", "icon.bin": b"\0\1"}), house.add("server")
    laptop.soul.create_bundle(stick)
    whole, before = stick.read_bytes(), server.core.store.last_seq
    cases = [(whole[:at], "is cut short") for at in range(1, len(whole), 3)] + [(whole + b"x", "is damaged")]
    for at in range(len(whole)):
        flipped = whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
        cases.append((flipped, "is not a soulchain bundle" if at < len(bundle.MAGIC) else "is damaged"))
    for data, cause in cases:
        stick.write_bytes(data)
        with pytest.raises(UserError, match=cause):
            server.soul.apply_bundle(stick)
    assert (server.core.store.last_seq, server.core.database.one("SELECT count(*) FROM parts")) == (before, 0)


@pytest.mark.parametrize(
    ("dropped", "cause"), [(Kind.PART, "lacks a part"), (Kind.CERTIFICATE, "no certificate"), (None, "signature")]
)
def test_a_sound_checksum_does_not_vouch_for_the_contents(house, stick, dropped, cause):
    laptop, server = house.add("laptop", {"icon.bin": bytes(100_000)}), house.add("server")
    laptop.soul.create_bundle(stick)
    entries = [entry for entry in bundle.decode(BytesIO(stick.read_bytes()).read) if entry.kind != dropped]
    if dropped is None:
        entries[-1] = entries[-1]._replace(data=entries[-1].data[:-64] + bytes(64))
    stick.write_bytes(b"".join(bundle.encode(entries)))
    before = server.record_count
    with pytest.raises(UserError, match=cause):
        server.soul.apply_bundle(stick)
    assert server.record_count == before


def test_bad_calls_are_refused(shell, tmp_path, stick):
    laptop, stranger = shell("laptop"), shell("stranger")
    laptop.run("init", tmp_path / "soul")
    stranger.run("init", tmp_path / "other")
    laptop.run("bundle", "create", stick)
    assert "is of another soul" in stranger.refusal("bundle", "apply", stick)
    assert "Cannot read" in laptop.refusal("bundle", "apply", tmp_path / "missing")
    assert "Cannot write" in laptop.refusal("bundle", "create", tmp_path / "missing" / "soul.bundle")
    assert "in the soul's folder" in laptop.refusal("bundle", "create", tmp_path / "soul" / "soul.bundle")
    (thesis := tmp_path / "thesis.txt").write_text("years of work")
    assert "is not a bundle" in laptop.refusal("bundle", "create", thesis)
    assert thesis.read_text() == "years of work"
    assert laptop.ask("bundle", "create", stick)["records"] == laptop.ask("bundle", "apply", stick)["records"]


def test_memory_does_not_grow_with_the_bundle(tmp_path, stick):
    (folder := tmp_path / "soul").mkdir()
    (folder / "film.bin").write_bytes(bytes(40 << 20))
    with Soul.init(folder, home=tmp_path / "one") as one, Soul.join(one.token(), home=tmp_path / "two") as two:
        tracemalloc.start()
        try:
            one.create_bundle(stick)
            assert two.apply_bundle(stick).size > 40 << 20
            assert tracemalloc.get_traced_memory()[1] < 12 << 20
        finally:
            tracemalloc.stop()
