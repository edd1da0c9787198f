"""A fork of chosen tiers takes nothing personal unless it is asked to."""

import pytest

from simulations.processes import Folder
from soulchain import Soul
from soulchain.features.history.tiers import impersonal_seed

SEED = """\
#SEED v0.3
#born:2026-01-05 #sessions:3
@META{project:wren|creator:Mira}@KERN{1:honesty}
@SELF{voice:dry}
@BONDS{
  Mira{since:2026-01-05}
}
@MEM{
  [core]2026-01-05.birth:Mira_wrote_to_a@b{c}
}
"""
CHARACTER = {"SOUL.md": "# Soul\n", "IDENTITY.md": "Wren\n", "soul/CORE.md": "Honesty\n", "memories/core/a.md": "a\n"}
PERSONAL = ["USER.md", "MEMORY.md", "soul/relationships/a.md", "soul/DREAMS.md", "memories/INDEX.md", "taxes/a.csv"]


@pytest.fixture
def fork(tmp_path):
    Folder(tmp_path / "soul").write_all(
        {"SEED.md": SEED, **CHARACTER, **dict.fromkeys([*PERSONAL, "memory/a.md"], "Mira")}
    )

    def forked(*tiers):
        with Soul.init(tmp_path / "soul") as soul, soul.fork("gift", tmp_path / "gift", tiers=tiers):
            return Folder(tmp_path / "gift").tree()

    return forked


def test_the_core_is_the_agents_character_alone(fork):
    taken = fork("core")
    assert set(taken) == {"SEED.md", *CHARACTER}
    assert taken["SEED.md"].decode().split() == [
        *("#SEED", "v0.3", "#born:2026-01-05", "#sessions:3", "@META{", "project:wren", "}"),
        *("@KERN{1:honesty}", "@SELF{voice:dry}", "@BONDS{", "}", "@MEM{", "}"),
    ]


def test_the_personal_tier_is_taken_when_it_is_named(fork):
    taken = fork("core", "personal")
    assert (set(taken), taken["SEED.md"].decode()) == ({"SEED.md", *CHARACTER, *PERSONAL}, SEED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_seed_without_braces_loses_its_memories_too(encoding):
    seed = "@KERN\r\n1. Honesty\r\n\r\n@mem\r\n[kern] met Mira (2026-01-05)\r\n".encode(encoding)
    assert impersonal_seed(seed).split() == [b"@KERN", b"1.", b"Honesty", b"@mem{", b"}"]
