"""What the desktop's page relies on, for files and for typed text."""

from dataclasses import replace

import pytest

from soulchain.base.errors import UserError
from soulchain.features.files.api import MoveFile
from soulchain.features.viewing import api, listing
from soulchain.sync.replica.replica import Replica
from soulchain.testing import Simulation


@pytest.fixture
def simulation():
    return Simulation()


@pytest.fixture
def laptop(simulation):
    laptop = simulation.add("laptop", {"plan.md": "- dig\n", "gate.md": "- zq4471\n", "bird.png": b"\0PNG"})
    simulation.settle()
    return laptop


def test_a_viewer_hears_only_of_what_has_changed(simulation, laptop):
    first = laptop.call(api.FollowFiles(""))
    assert first.is_whole
    assert {each.path: each.is_text for each in first.files} == {"plan.md": True, "gate.md": True, "bird.png": False}
    laptop.folder.append("plan.md", "- sow\n")
    laptop.soul.delete("gate.md")
    simulation.settle()
    news = laptop.call(api.FollowFiles(first.cursor))
    assert (news.is_whole, [each.path for each in news.files], news.gone) == (False, ["plan.md"], ["gate.md"])
    assert laptop.call(api.ReadTexts(["plan.md", "gate.md", "bird.png", "/settings"])) == {"plan.md": "- dig\n- sow\n"}


def test_a_save_whose_answer_was_lost_is_not_made_twice(simulation, laptop):
    draft = laptop.call(api.BeginDraft("plan.md"))
    laptop.call(api.CommitDraft(replace(draft, text="- dig\n- so\n")))
    laptop.crash()
    laptop.start()
    laptop.call(api.CommitDraft(replace(draft, text="- dig\n- sow beans\n")))
    simulation.settle()
    assert (laptop.folder.read("plan.md"), laptop.soul.conflicts()) == ("- dig\n- sow beans\n", [])
    assert laptop.call(api.ListDrafts()) == []


def test_a_viewer_that_saves_anothers_draft_undoes_none_of_its_typing(laptop):
    draft = laptop.call(api.BeginDraft("plan.md"))
    laptop.call(api.KeepDraft(replace(draft, text="- dig\n- so\n")))
    laptop.call(api.CommitKeptDraft(draft.id))
    assert laptop.soul.read("plan.md") == b"- dig\n- so\n"
    laptop.call(api.CommitDraft(replace(draft, text="- dig\n- sow\n")))
    laptop.call(api.CommitKeptDraft(draft.id))
    assert laptop.soul.read("plan.md") == b"- dig\n- sow\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_encoding_and_its_line_ends(laptop, encoding):
    laptop.soul.write("old.md", "- Tür\r\n".encode(encoding))
    draft = laptop.call(api.BeginDraft("old.md"))
    laptop.call(api.CommitDraft(replace(draft, text=f"{draft.text}- Tor\n")))
    laptop.call(api.AppendText("old.md", "- Zaun", "# Unused"))
    assert laptop.soul.read("old.md") == "- Tür\r\n- Tor\r\n- Zaun\r\n".encode(encoding)


def test_a_forget_reaches_kept_drafts_and_those_that_come_late(simulation, laptop):
    plan, gate = (laptop.call(api.BeginDraft(path)) for path in ("plan.md", "gate.md"))
    cursor = laptop.call(api.FollowFiles("")).cursor
    laptop.call(api.KeepDraft(typed := replace(plan, text="- dig\n- try zq4471\n- sow\n")))
    laptop.call(api.KeepDraft(replace(gate, text="- oil it\n")))
    laptop.soul.forget("zq4471", confirm=True)
    laptop.soul.forget(path="gate.md", confirm=True)
    simulation.settle()
    assert [each.text for each in laptop.call(api.ListDrafts())] == ["- dig\n- sow\n"]
    laptop.call(api.KeepDraft(typed))
    assert [each.text for each in laptop.call(api.ListDrafts())] == ["- dig\n- sow\n"]
    with pytest.raises(UserError, match="was forgotten"):
        laptop.call(api.CommitDraft(replace(gate, text="- oil it\n")))
    assert "gate.md" not in str(laptop.call(api.FollowFiles(cursor)))


def test_a_viewer_hears_where_a_file_went_and_its_draft_follows_in_its_encoding(simulation, laptop):
    laptop.soul.write("old.md", "- Tür\r\n".encode("utf-16"))
    cursor, draft = laptop.call(api.FollowFiles("")).cursor, laptop.call(api.BeginDraft("old.md"))
    laptop.call(MoveFile("old.md", "new.md"))
    laptop.soul.delete("gate.md")
    assert laptop.call(api.FollowFiles(cursor)).moved == {"old.md": "new.md"}
    laptop.call(api.CommitDraft(replace(draft, text="- Tür\n- Tor\n")))
    simulation.settle()
    assert laptop.soul.read("new.md") == "- Tür\r\n- Tor\r\n".encode("utf-16")
    assert laptop.call(api.ReadTexts(["old.md"])) == {}


def test_a_search_renders_only_what_the_listing_could_not_hold(simulation, laptop, monkeypatch):

    laptop.soul.write("long.md", "- a line\n" * (listing.NOTE_CHARS_MAX // 8))
    laptop.call(api.FollowFiles(""))
    assert len(laptop.call(api.ReadTexts(["long.md"]))["long.md"]) > listing.NOTE_CHARS_MAX
    with monkeypatch.context() as patched:
        patched.delattr(Replica, "open_file")
        assert laptop.call(api.ReadTexts(["plan.md", "gate.md"])) == {"plan.md": "- dig\n", "gate.md": "- zq4471\n"}
    laptop.soul.write("plan.md", "- dig\n- try zq4471\n- sow\n")
    assert laptop.call(api.ReadTexts(["plan.md"])) == {"plan.md": "- dig\n- try zq4471\n- sow\n"}
    laptop.soul.forget("zq4471", confirm=True)
    simulation.settle()
    assert laptop.call(api.ReadTexts(["plan.md"])) == {"plan.md": "- dig\n- sow\n"}
