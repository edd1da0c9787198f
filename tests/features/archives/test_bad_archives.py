"""Each refusal is one line, and leaves the soul as it was."""

import random
import zipfile

import pytest

from soulchain import UserError
from soulchain.features.archives import container
from tests.features.archives.archives import entry, pack, wren


@pytest.fixture
def refusal(house):
    laptop = house.add("laptop", {"SEED.md": "#SEED v0.3\n", ".soulignore": "/memories/procedural\n"})
    house.settle()

    def refusal(file, **options):
        before = laptop.record_count, laptop.tree()
        with pytest.raises(UserError) as raised:
            laptop.soul.import_archive(file, **options)
        house.settle()
        assert (laptop.record_count, laptop.tree()) == before
        return str(raised.value)

    return refusal


def test_a_path_that_climbs_out(refusal, tmp_path):
    for name in ("../out.md", "a/../../out.md", "/out.md", "..\\out.md", "C:/out.md", "../", "a//b"):
        assert "not a plain path" in refusal(pack(tmp_path / "a.soul", wren() | {name: b"x"}))


def test_a_member_of_the_wrong_shape(refusal, tmp_path):
    for name, content, words in [
        ("soul.json", {"identity": {}}, "no name"),
        ("soul.json", b'{"identity": ', "not valid JSON"),
        ("soul.json", b"[" * 100_000, "not valid JSON"),
        ("manifest.json", {"format_version": "10.0.0"}, "Update soulchain"),
        ("memory/episodic.json", {}, "not a JSON array"),
        ("memory/semantic.json", [entry("a", "fine"), entry("b", 7)], "Entry 2 of memory/semantic.json"),
        ("memory/semantic.json", [entry("a", "x", created_at="02/03/2026")], "'02/03/2026', which is not an ISO time"),
        ("memory/graph.json", {"edges": [{"source": "Ada"}]}, "Edge 1"),
    ]:
        assert words in refusal(pack(tmp_path / "a.soul", wren() | {name: content}))
    assert "no soul.json" in refusal(pack(tmp_path / "a.soul", {"wren/soul.json": {}}))
    assert "Cannot read" in refusal(tmp_path / "absent.soul")


def test_a_failure_half_way_is_undone(refusal, tmp_path):
    members = wren() | {"memory/procedural.json": [entry("p1", "Stop it first.", "procedural")]}
    assert "is ignored" in refusal(pack(tmp_path / "a.soul", members))


def test_a_cut_archive(refusal, tmp_path):
    whole = pack(file := tmp_path / "a.soul", wren()).read_bytes()
    for length in (0, 1, 100, len(whole) // 2, len(whole) - 1):
        file.write_bytes(whole[:length])
        assert "cut short" in refusal(file)


@pytest.mark.slow
def test_damage_is_refused_or_harmless(tmp_path):
    whole, chance = pack(file := tmp_path / "a.soul", wren()).read_bytes(), random.Random(0)
    expected, refused = container.read(file, str, print), 0
    for offset in range(len(whole)):
        file.write_bytes(whole[:offset] + bytes([whole[offset] ^ 1 << chance.randrange(8)]) + whole[offset + 1 :])
        try:
            assert container.read(file, str, print) == expected, offset
        except UserError:
            refused += 1
    assert refused > len(whole) / 2


def test_an_oversized_member(refusal, tmp_path):
    file = pack(tmp_path / "a.soul", wren() | {"big": bytes(container.MEMBER_BYTES_MAX + 1)})
    assert "'big' is over the limit of 64 MB" in refusal(file)
    size = (container.MEMBER_BYTES_MAX + 1).to_bytes(4, "little")
    file.write_bytes(file.read_bytes().replace(size, (10).to_bytes(4, "little")))
    assert "damaged" in refusal(file)


def test_a_member_that_comes_twice(refusal, tmp_path):
    with zipfile.ZipFile(pack(file := tmp_path / "a.soul", wren()), "a") as archive, pytest.warns(match="Duplicate"):
        archive.writestr("memory/social.json", "[]")
    assert "twice" in refusal(file)


@pytest.mark.slow
def test_a_wrong_password_and_an_altered_member(refusal, shell, tmp_path):
    shell.run("export", file := tmp_path / "a.soul", "--password-file", "-", stdin="blåbær\r\n")
    assert "Give its password" in refusal(file)
    assert "password is wrong" in refusal(file, password="blabar")
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cut = members | {"memory/core.json.enc": members["memory/core.json.enc"][:-1]}
    assert "core.json.enc' is damaged" in refusal(pack(file, cut), password="blåbær")
    assert "added later" in refusal(pack(file, members | {"memory/social.json": []}), password="blåbær")


def test_export_replaces_no_file_unasked_and_needs_a_real_password(shell, tmp_path):
    (file := tmp_path / "a.soul").write_text("precious")
    assert "--overwrite" in shell.refusal("export", file)
    assert "needs a password" in shell.refusal("export", file, "--overwrite", "--encrypt")
    assert "empty" in shell.refusal("export", file, "--overwrite", "--password-file", "-", stdin="\n")
    assert "Cannot write" in shell.refusal("export", tmp_path / "absent" / "a.soul")
    assert file.read_text() == "precious"
    shell.run("export", file, "--overwrite")
    assert (zipfile.is_zipfile(file), file.stat().st_mode & 0o777) == (True, 0o600)
