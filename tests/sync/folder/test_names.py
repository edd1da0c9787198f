"""A name that cannot sync is reported, is never taken for a deletion, and stops nothing else."""

import os
import unicodedata

import pytest

from soulchain.sync.folder import paths
from soulchain.sync.folder.ignore import IgnoreRules
from soulchain_crdt import File

NFC, NFD = (unicodedata.normalize(form, "Träume/café.md") for form in ("NFC", "NFD"))


def send_as_is(device, path, content=b"from a peer\n"):
    """Write a record for a path that this device's own checks would refuse."""
    replica = device.core.replica
    replica.save(replica.open(path), File(content))


def test_both_unicode_spellings_are_one_file(house):
    laptop, server = house.pair({NFD: "- one\n"})
    assert list(server.tree()) == [NFC]
    server.append(NFC, "- two\n")
    server.write("Träume/new.md", "x\n")
    assert house.meet(laptop, server) == {NFD: b"- one\n- two\n", NFD.split("/")[0] + "/new.md": b"x\n"}


def test_unicode_twins_are_reported_and_both_kept(house):
    nfc, nfd = NFC.split("/")[1], NFD.split("/")[1]
    laptop, server = house.pair({nfc: "composed\n", nfd: "decomposed\n"})
    assert "Unicode form" in laptop.problems()[nfd]
    assert (server.tree(), len(laptop.tree())) == ({nfc: b"composed\n"}, 2)


@pytest.mark.parametrize("path", ["../escape.md", "a/../../escape.md", "a//b.md", "./a.md", "a/", "nul\0.md", NFD])
def test_a_peers_path_cannot_leave_the_folder(house, path):
    laptop, server = house.pair({"a.md": "a\n"})
    send_as_is(laptop, path)
    laptop.write("b.md", "b\n")
    assert set(house.meet(server, laptop)) == {"a.md", "b.md"}
    assert not (server.folder.parent / "escape.md").exists()
    assert "not a plain path" in server.problems()[path]


@pytest.mark.parametrize("path", [".env", ".git/hooks/pre-commit", ".soulchain/id", ".SoulChain/work/x", ".ssh/config"])
def test_a_peer_cannot_write_what_this_device_ignores(house, path):
    laptop, server = house.pair({"a.md": "a\n", ".soulignore": "!.env\n!.git\n!.soulchain\n!.ssh\n"})
    send_as_is(laptop, path)
    house.meet(laptop, server)
    assert server.read(path) != "from a peer\n"


def test_links_are_not_followed_in_either_direction(house):
    laptop, server = house.pair({"a.md": "a\n", "notes/b.md": "b\n"})
    (outside := house.root / "outside").mkdir()
    (outside / "private.md").write_text("private\n")
    (server.folder / "a.md").unlink()
    (server.folder / "a.md").symlink_to(outside / "private.md")
    (server.folder / "notes").rename(house.root / "elsewhere")
    (server.folder / "notes").symlink_to(outside)
    laptop.write_all({"a.md": "changed\n", "notes/new.md": "new\n"})
    assert house.meet(laptop, server) == {"a.md": b"changed\n", "notes/b.md": b"b\n", "notes/new.md": b"new\n"}
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"private.md": "private\n"}
    assert all("symbolic link" in server.problems()[path] for path in ("a.md", "notes", "notes/new.md"))


def test_a_file_becomes_a_folder_and_back(house):
    laptop, server = house.pair({"a.md": "a\n", "people": "ada\n"})
    (laptop.folder / "people").unlink()
    laptop.write("people/ada.md", "ada\n")
    assert house.meet(server, laptop) == {"a.md": b"a\n", "people/ada.md": b"ada\n"}
    (server.folder / "people/ada.md").unlink()
    (server.folder / "people").rmdir()
    server.write("people", "ada again\n")
    assert house.meet(laptop, server) == {"a.md": b"a\n", "people": b"ada again\n"}


def test_a_file_and_a_folder_of_one_name_are_both_kept_until_one_is_renamed(house):
    laptop, server = house.pair({"a.md": "a\n"})
    laptop.write("people", "a file\n")
    server.write("people/ada.md", "in a folder\n")
    house.meet(laptop, server)
    assert "Rename" in laptop.problems()["people/ada.md"]
    assert "rename" in server.problems()["people"]
    (laptop.folder / "people").rename(laptop.folder / "people.md")
    expected = {"a.md": b"a\n", "people.md": b"a file\n", "people/ada.md": b"in a folder\n"}
    assert house.meet(laptop, server) == server.tree() == expected
    assert laptop.problems() == server.problems() == {}


def test_a_name_that_the_disk_refuses_is_reported(house):
    laptop, server = house.pair({"a.md": "a\n"})
    send_as_is(laptop, long_name := "x" * 300)
    laptop.write("b.md", "b\n")
    assert set(house.meet(server, laptop)) == {"a.md", "b.md"}
    assert "cannot hold the name" in server.problems()[long_name]
    assert server.soul.files() == ["a.md", "b.md", long_name]


def test_files_past_a_limit_are_skipped_and_named(house):
    deep, long = "d/" * paths.DEPTH_MAX + "x.md", ("n" * 200 + "/") * 6 + "x.md"
    laptop, server = house.pair({"a.md": "a\n", deep: "x", long: "x"})
    with open(laptop.folder / "huge.bin", "wb") as sparse:
        sparse.truncate(paths.FILE_BYTES_MAX + 1)
    os.mkfifo(laptop.folder / "pipe")
    with open(os.fsencode(laptop.folder) + b"/latin\xe9.md", "w"):
        pass
    assert list(house.meet(server, laptop)) == ["a.md"]
    problems = laptop.problems()
    assert "levels deep" in problems[deep]
    assert "limit is 1024" in problems[long]
    assert "over the limit" in problems["huge.bin"]
    assert "pipe" in problems["pipe"]
    assert "not valid UTF-8" in problems["latin\\udce9.md"]


def test_secrets_and_litter_stay_home(house):
    private = [".env", ".mcp.json", ".git/config", "node_modules/a/b.js", "memory/.note.md.swp", "SEED.md.tmp.17"]
    _, server = house.pair({"SEED.md": "seed\n", **dict.fromkeys(private, "x")})
    assert list(server.tree()) == ["SEED.md"]


def test_soulignore_syncs_deletes_nothing_and_can_be_taken_back(house):
    laptop, server = house.pair({"drafts/a.md": "one\n"})
    laptop.write_all({".soulignore": "drafts/\n!notes.db\n", "drafts/b.md": "private\n", "notes.db": "wanted\n"})
    house.meet(laptop, server)
    (server.folder / "drafts/a.md").unlink()
    assert set(house.meet(server, laptop)) == {".soulignore", "notes.db"}
    assert laptop.read("drafts/a.md") == "one\n"
    server.write(".soulignore", "")
    assert house.meet(server, laptop)["drafts/b.md"] == b"private\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_soulignore_is_read_as_any_editor_saves_it(encoding):
    rules = IgnoreRules("/Träume\r\n*.log\r\n!keep.log\r\nbroken\\\r\n".encode(encoding))
    assert [rules.ignores(path) for path in ("Träume/a.md", "x/Träume", "x/a.log", "keep.log")] == [1, 0, 1, 0]
    assert rules.fault.startswith("Line 4")


@pytest.mark.parametrize(
    ("synced", "local"),
    [
        (
            "SEED.md .language seele/KERN.md erinnerungen/INDEX.md zustandslog/a.md .soul-impulse-state media/a.md",
            ".soul-memory.db-wal .soul-events/a .soul-audit-1.jsonl connections/a .claude/a SEED.md.bak .soul-key",
        ),
        (
            "AGENTS.md IDENTITY.md SOUL.md USER.md MEMORY.md memory/2026-03-02.md memory/skills/a.md",
            "TOOLS.md HEARTBEAT.md BOOT.md skills/a/SKILL.md canvas/a server.pem credentials/a",
        ),
        ("ego.json diary.md thought-cycles.jsonl", "ego.json.bak ego.json.12.ab.tmp activation-state.json results/a"),
        ("MEMORY.md debugging.md state/notes.md agents/ada.md", ".credentials.json secrets.json"),
    ],
    ids=["projectSoul", "OpenClaw workspace", "openclaw-soul", "Claude Code memory"],
)
def test_known_folders_need_no_configuration(house, synced, local):
    _, server = house.pair(dict.fromkeys(f"{synced} {local}".split(), "{}\n"))
    assert set(server.tree()) == set(synced.split())
