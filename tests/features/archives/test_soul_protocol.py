"""Archives exchanged with the real soul-protocol."""

import asyncio
import json

import pytest
from soul_protocol import Interaction, Soul
from soul_protocol.runtime.export.crypto import encrypt_blob

from tests.features.archives.archives import entry, pack, unpack

pytestmark = pytest.mark.slow

PASSWORD = "a made-up päßword"


async def raised():
    soul = await Soul.birth("Wren", values=["honesty"])
    await soul.edit_core_memory(persona="Calm and direct.", human="Ada, engineer")
    await soul.remember("Ada keeps bees behind the lighthouse", importance=8)
    for said in ("My name is Ada and I work at Fernlight Labs.", "I am so sad, my dog Biscuit died in Tromsø today."):
        await soul.observe(Interaction(user_input=said, agent_output="I hear you."))
    await soul.recall("bees")
    return soul


def recalled(file, *queries, password=None):
    async def recall():
        soul = await Soul.awaken(file, password=password)
        return soul.name, [[memory.content for memory in await soul.recall(query)] for query in queries]

    return asyncio.run(recall())


@pytest.fixture
def theirs(tmp_path):
    async def export():
        await (await raised()).export(tmp_path / "wren.soul", include_keys=True)

    asyncio.run(export())
    return tmp_path / "wren.soul"


def test_its_archive_comes_back_whole_but_for_the_private_key(shell, theirs, tmp_path):
    assert shell.ask("import", theirs)["left_out"] == ["keys/private.key"]
    assert "Nothing in Wren's archive is new" in shell.run("import", theirs)
    shell.run("export", ours := tmp_path / "ours.soul")
    expected = unpack(theirs)
    del expected["keys/private.key"]
    assert unpack(ours) == expected


def test_it_opens_an_export_after_memories_were_added_and_forgotten(shell, theirs, tmp_path):
    shell.run("import", theirs)
    shell.run("remember", "The ferry to Alta leaves at dawn.")
    for phrase in ("Biscuit", "Fernlight", "Wren"):
        shell.run("forget", phrase, "--yes")
    shell.run("export", ours := tmp_path / "ours.soul")
    assert not [word for word in ("biscuit", "fernlight", "wren") if word in repr(unpack(ours)).lower()]
    name, (old, new) = recalled(ours, "bees", "ferry")
    assert (name, old[0], new[0]) == (
        "Soul",
        "Ada keeps bees behind the lighthouse",
        "The ferry to Alta leaves at dawn.",
    )


def test_it_opens_and_recalls_from_an_encrypted_soul_of_our_own(shell, tmp_path, monkeypatch):
    old = shell.ask("remember", "The ferry leaves at noon.")["path"]
    shell.run("remember", "The ferry leaves at dawn.", "--supersedes", old)
    shell.run("graph", "add", "Ada", "--type", "person", "collects barometers")
    monkeypatch.setenv("SOULCHAIN_ARCHIVE_PASSWORD", PASSWORD)
    ours = tmp_path / "ours.soul"
    assert shell.ask("export", ours, "--name", "Lark")["is_encrypted"]
    found = recalled(ours, "ferry", "barometers", password=PASSWORD)
    assert found == ("Lark", [["The ferry leaves at dawn."], ["Ada: collects barometers"]])


def test_we_open_what_it_encrypted(shell, tmp_path):
    """Its own export has over a dozen members, and each costs a key derivation on both sides."""
    members = {
        "soul.json": {"identity": {"name": "Wren"}},
        "memory/semantic.json": [entry("s1", "Ada keeps bees")],
        "keys/private.key": "made-up secret",
    }
    sealed = {f"{name}.enc": encrypt_blob(json.dumps(value).encode(), PASSWORD) for name, value in members.items()}
    file = pack(tmp_path / "wren.soul", {"manifest.json": {"encrypted": True}} | sealed)
    assert "needs a password" in shell.refusal("import", file)
    assert shell.ask("import", file, "--password-file", "-", stdin=PASSWORD)["left_out"] == ["keys/private.key"]
    assert "Ada keeps bees" in shell.run("recall", "bees")
