"""A save never silently removes or reverts what another device wrote, unless its writer must have seen that."""

import json
import re

import pytest

from soulchain import UserError
from soulchain.testing import Simulation

HOUR_S = 3600
NOTE = "# Memory\n- rows daily\n"


def entities(*names):
    return "".join(
        json.dumps({"type": "entity", "name": name, "entityType": "x", "observations": []}) + "\n" for name in names
    )


def seed(*memories):
    return "#SEED v0.1\n@KERN{1:care}\n@MEM{\n" + "".join(f"  [core]{each}\n" for each in memories) + "}\n"


# For each kind: the file that was read, the peer's version, and the stale save.
KINDS = {
    "MEMORY.md": (NOTE, NOTE + "- heron\n", NOTE + "- otter\n"),
    "note.md": ("---\na: 1\n---\nText\n", "---\na: 1\nb: heron\n---\nText\n", "---\na: 1\n---\nText\notter\n"),
    "state.json": ('{"a": 1}', '{"a": 1, "b": "heron"}', '{"a": 1, "c": "otter"}'),
    "knowledge-graph.jsonl": (entities("Mira"), entities("Mira", "heron"), entities("Mira", "otter")),
    "SEED.md": (seed("a:tea"), seed("a:tea", "b:heron"), seed("a:tea", "c:otter")),
}


class Pair:
    """An agent works on the laptop, and the server changes the file meanwhile."""

    def __init__(self, files, *, is_headless=False):
        self.simulation = Simulation()
        self.server = self.simulation.add("server", {"other.md": "- one\n"} | files)
        self.laptop = self.simulation.add("laptop", is_headless=is_headless)
        self.simulation.settle()

    def arrive(self, path, content):
        self.server.folder.write(path, content)
        self.simulation.settle()

    def think(self, seconds):
        self.simulation.skip(seconds)
        self.simulation.settle()

    def save(self, path, content, way="folder"):
        (self.laptop.folder if way == "folder" else self.laptop.soul).write(path, content)
        return self.text(path)

    def text(self, path):
        self.simulation.settle()
        assert self.laptop.soul.read_versioned(path)[0] == self.server.soul.read_versioned(path)[0]
        return self.server.folder.read(path)

    def follow_the_notice(self):
        """Runs the command that `status` offers."""
        (notice,) = self.laptop.soul.status().notices
        command, item_id = re.search(r"run: soulchain (undo|conflicts) (\w+)", notice.message).groups()
        self.laptop.soul.undo(item_id) if command == "undo" else self.laptop.soul.resolve(item_id, keep=1)
        return self.text(notice.path)

    @property
    def is_quiet(self):
        status = self.laptop.soul.status()
        return not status.notices and not status.conflicts


@pytest.mark.parametrize("way", ["folder", "api"])
@pytest.mark.parametrize("think_s", [0, 20, HOUR_S - 60])
@pytest.mark.parametrize("path", KINDS)
def test_within_an_hour_both_are_kept(path, think_s, way):
    read, theirs, ours = KINDS[path]
    pair = Pair({path: read})
    pair.arrive(path, theirs)
    pair.think(think_s)
    text = pair.save(path, ours, way)
    assert (text.count("heron"), text.count("otter"), pair.laptop.soul.conflicts()) == (1, 1, [])
    assert pair.follow_the_notice() == ours
    assert pair.is_quiet


@pytest.mark.parametrize("way", ["folder", "api"])
@pytest.mark.parametrize("think_s", [HOUR_S + 60, 24 * 30 * HOUR_S])
@pytest.mark.parametrize("path", KINDS)
def test_later_the_save_is_applied_and_one_command_brings_back_what_it_removed(path, think_s, way):
    read, theirs, ours = KINDS[path]
    pair = Pair({path: read})
    pair.arrive(path, theirs)
    pair.think(think_s)
    assert pair.save(path, ours, way) == ours
    (conflict,) = pair.server.soul.conflicts()
    assert [("heron" in each.text, each.device) for each in conflict.versions] == [(True, "server"), (False, "laptop")]
    text = pair.follow_the_notice()
    assert (text.count("heron"), text.count("otter"), pair.is_quiet) == (1, 1, True)


def test_what_was_overwritten_comes_back_in_its_place_after_further_edits():
    lines = [f"- fact {n}\n" for n in range(30)]
    pair = Pair({"a.md": "".join(lines)})
    pair.arrive("a.md", "".join([*lines[:9], "- heron\n", *lines[9:]]))
    pair.think(2 * HOUR_S)
    pair.save("a.md", "".join([*lines, "- otter\n"]))
    pair.save("a.md", "".join(["# Facts\n", *lines, "- otter\n", "- stoat\n"]))
    assert pair.follow_the_notice() == "".join(["# Facts\n", *lines[:9], "- heron\n", *lines[9:], "- otter\n- stoat\n"])


def test_typing_back_what_was_overwritten_closes_the_conflict():
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.think(2 * HOUR_S)
    pair.save("a.md", NOTE + "- otter\n")
    pair.save("a.md", NOTE + "- otter\n- heron\n")
    assert pair.is_quiet


@pytest.mark.parametrize("end", ["stop", "crash", "lose_power"])
def test_time_in_which_the_node_did_not_run_does_not_count(end):
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.think(60)
    getattr(pair.laptop, end)()
    pair.think(48 * HOUR_S)
    pair.laptop.folder.write("a.md", NOTE + "- otter\n")
    pair.laptop.start()
    assert sorted(pair.text("a.md").splitlines()) == ["# Memory", "- heron", "- otter", "- rows daily"]


@pytest.mark.parametrize("think_s", [20, 2 * HOUR_S])
@pytest.mark.parametrize(
    "theirs",
    ["- one\n", "- one\n- two, corrected\n", "- two\n- one\n", "- one\n  - two\n"],
    ids=["removed", "rewritten", "moved", "indented"],
)
def test_a_stale_save_reverts_nothing_in_silence(theirs, think_s):
    pair = Pair({"a.md": NOTE + "- one\n- two\n"})
    pair.arrive("a.md", NOTE + theirs)
    pair.think(think_s)
    text = pair.save("a.md", "Mine\n" + NOTE + "- one\n- two\n")
    assert (text if think_s < HOUR_S else pair.follow_the_notice()) == "Mine\n" + NOTE + theirs


def test_a_line_that_both_wrote_does_not_prove_that_the_rest_was_seen():
    pair = Pair({"a.md": "# Monday\n"})
    pair.arrive("a.md", "# Monday\n\nHeartbeat: all is well\n- heron\n")
    text = pair.save("a.md", "# Monday\n\nHeartbeat: all is well\n- otter\n")
    assert "- heron\n" in text and "- otter\n" in text


def test_many_arrivals_and_other_local_saves_may_lie_between():
    pair, added = Pair({"a.md": NOTE}), [f"- arrival {word}\n" for word in "abcdefghijkl"]
    for line in added:
        pair.arrive("a.md", pair.text("a.md") + line)
        pair.save("a.md", "- local " + line + pair.text("a.md"))
    text = pair.save("a.md", NOTE + "- otter\n")
    assert [text.count("\n" + line) for line in [*added, "- otter\n"]] == [1] * 13


@pytest.mark.parametrize("start", [NOTE, "# Memory\n- rows weekly\n"], ids=["an append", "an edit"])
def test_the_copy_may_be_of_a_save_that_raced_an_arrival(start):
    pair, raced = Pair({"a.md": NOTE}), start + "".join(f"- raced {word}\n" for word in "abcdefgh")
    pair.laptop.interrupt(lambda: pair.laptop.folder.write("a.md", raced), among=["exchange"])
    pair.arrive("a.md", "- heron\n" + NOTE)
    pair.arrive("a.md", "- crane\n" + pair.text("a.md"))
    assert pair.save("a.md", raced + "- otter\n") == "- crane\n- heron\n" + raced + "- otter\n"


def test_both_create_the_file():
    pair = Pair({})
    pair.arrive("day.md", "# Monday\n- heron\n")
    assert sorted(pair.save("day.md", "# Monday\n- otter\n").splitlines()) == ["# Monday", "- heron", "- otter"]


@pytest.mark.parametrize(
    ("path", "form"), [("mood.md", "# Mood\nToday I feel {}.\n"), ("mood.json", '{{"a": 1, "mood": "{}"}}')]
)
def test_where_both_rewrote_one_thing_the_save_shows_and_the_other_is_listed(path, form):
    pair = Pair({path: form.format("calm")})
    pair.arrive(path, form.format("glad"))
    assert pair.save(path, form.format("tired")) == form.format("tired")
    assert pair.follow_the_notice() == form.format("glad")


def test_a_value_that_two_devices_rewrite_in_turn_piles_up_no_conflicts():
    pair = Pair({"s.json": '{"a": 1, "mood": "calm"}'})
    for n in range(5):
        pair.arrive("s.json", json.dumps({"a": 1, "mood": "x" * (n + 1)}))
        pair.save("s.json", json.dumps({"a": 1, "mood": "y" * (n + 1)}))
    assert len(pair.laptop.soul.conflicts()) <= 2


def test_a_binary_file_that_a_peer_replaced_is_listed():
    pair = Pair({"a.bin": b"\0one"})
    pair.arrive("a.bin", b"\0heron")
    pair.laptop.folder.write("a.bin", b"\0otter")
    pair.simulation.settle()
    (conflict,) = (soul := pair.server.soul).conflicts()
    assert soul.read("a.bin") == b"\0otter"
    assert {soul.conflict_version(conflict.id, n) for n in (1, 2)} == {b"\0heron", b"\0otter"}


@pytest.mark.parametrize(
    "saved",
    [
        NOTE + "- heron by the old mill\n- otter\n",
        "# Memory\n- heron by the old mill\n- otter\n",
        NOTE + "- heron by the old mill, twice\n",
        "# Memory\n- heron by the old mill\n- rows daily\n",
        NOTE + "  - heron by the old mill\n- otter\n",
    ],
    ids=["adds", "removes an old line", "extends the new line", "moves the new line", "indents the new line"],
)
@pytest.mark.parametrize("think_s", [1, 2 * HOUR_S])
def test_a_writer_who_saw_the_change_is_not_second_guessed(saved, think_s):
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron by the old mill\n")
    pair.think(think_s)
    assert (pair.save("a.md", saved), pair.is_quiet) == (saved, True)


def test_a_removal_alone_works_at_once_and_can_be_undone():
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    assert pair.save("a.md", NOTE) == NOTE
    pair.save("a.md", "# Title\n" + NOTE)
    assert pair.follow_the_notice() == "# Title\n" + NOTE + "- heron\n"


@pytest.mark.parametrize("more", ["", "- stoat\n"], ids=["the same save", "with a further edit"])
def test_a_removal_beside_an_edit_works_the_second_time(more):
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    first = pair.save("a.md", NOTE + "- otter\n")
    assert "- heron\n" in first
    second = pair.save("a.md", NOTE + "- otter\n" + more)
    if more:  # an editor that never reloads saves just this, so it is not yet taken as meant
        assert "- heron\n" in second
        second = pair.save("a.md", NOTE + "- otter\n" + more)
    assert second == NOTE + "- otter\n" + more


def test_deleting_a_file_that_a_peer_just_changed_can_be_undone():
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.laptop.folder.delete("a.md")
    pair.simulation.settle()
    assert "a.md" not in pair.server.soul.files()
    assert pair.follow_the_notice() == NOTE + "- heron\n"


def test_undoing_what_is_not_on_offer_is_refused():
    with pytest.raises(UserError, match="status"):
        Pair({}).laptop.soul.undo("0badcafe")


@pytest.mark.parametrize("is_headless", [False, True])
@pytest.mark.parametrize("think_s", [0, 48 * HOUR_S])
def test_a_read_through_the_api_is_the_base_of_the_next_write(is_headless, think_s):
    pair = Pair({"a.md": NOTE}, is_headless=is_headless)
    soul = pair.laptop.soul
    copy = soul.read("a.md")
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.think(think_s)
    soul.write("a.md", b"- otter\n" + copy)
    assert pair.text("a.md") == "- otter\n" + NOTE + "- heron\n"
    soul.write("a.md", soul.read("a.md").replace(b"- heron\n", b"") + b"- stoat\n")
    assert (pair.text("a.md"), pair.is_quiet) == ("- otter\n" + NOTE + "- stoat\n", True)


def test_an_explicit_base_serves_for_one_edit_after_another():
    pair = Pair({"a.md": NOTE}, is_headless=True)
    copy, version = pair.laptop.soul.read_versioned("a.md")
    for word in ("heron", "crane"):
        pair.arrive("a.md", pair.text("a.md") + f"- {word}\n")
        version = pair.laptop.soul.write("a.md", copy := f"- before {word}\n".encode() + copy, base=version)
    assert (pair.text("a.md"), pair.is_quiet) == (copy.decode() + "- heron\n- crane\n", True)


def test_a_deletion_through_the_api_loses_to_an_edit_since_its_read():
    pair = Pair({"a.md": NOTE})
    _, version = pair.laptop.soul.read_versioned("a.md")
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.laptop.soul.delete("a.md", base=version)
    assert pair.text("a.md") == NOTE + "- heron\n"


@pytest.mark.parametrize("base", ["nonsense", "of another file"])
def test_a_base_that_is_none_of_the_file_is_refused(base):
    pair = Pair({"a.md": NOTE})
    soul = pair.laptop.soul
    with pytest.raises(UserError, match="is no version of a"):
        soul.write("a.md", "x", base=soul.read_versioned("other.md")[1] if " " in base else base)
    assert pair.text("a.md") == NOTE


def test_bringing_back_what_was_overwritten_removes_no_line_that_was_written_since():
    pair = Pair({"a.md": NOTE + "- wrong\n"})
    pair.arrive("a.md", NOTE)
    pair.think(2 * HOUR_S)
    pair.save("a.md", "- otter\n" + NOTE + "- wrong\n")
    pair.save("a.md", "- otter\n" + NOTE + "- wrong, or rather stoat\n")
    assert pair.follow_the_notice() == "- otter\n" + NOTE + "- wrong, or rather stoat\n"


def tally(*notes, runs, mood):
    return json.dumps({"runs": runs, "a": 1, "mood": mood, "b": 2, "notes": notes})


@pytest.mark.parametrize("later", [[], [("heron", "crane")]], ids=["and no more", "and then others"])
def test_counting_as_far_as_a_peer_did_and_feeling_the_same_does_not_prove_having_seen_it(later):
    pair = Pair({"s.json": tally(runs=1, mood="calm")})
    pair.arrive("s.json", tally("heron", runs=2, mood="glad"))
    for notes in later:
        pair.arrive("s.json", tally(*notes, runs=3, mood="tired"))
    kept = json.loads(pair.save("s.json", tally("otter", runs=2, mood="glad")))["notes"]
    assert sorted(kept) == [*["crane"] * len(later), "heron", "otter"]


TEMPLATE = "# Memory\n- be kind\n- be brief\n- be honest\n"
LEARNED = "".join(f"- heron {name}\n" for name in "abcde")


@pytest.mark.parametrize("arrives", ["", "- crane\n"], ids=["unchanged", "changed since"])
def test_a_file_made_from_a_template_before_the_first_sync_lists_the_one_that_it_replaces(arrives):
    pair = Pair({"a.md": TEMPLATE + LEARNED})
    pair.arrive("a.md", TEMPLATE + LEARNED + arrives)
    pair.save("a.md", TEMPLATE + "- otter\n")
    (conflict,) = pair.server.soul.conflicts()
    pair.server.soul.resolve(conflict.id, keep=1)
    assert sorted(pair.text("a.md").splitlines()) == sorted(f"{TEMPLATE}{LEARNED}{arrives}- otter".splitlines())


def test_an_hour_after_the_first_sync_a_few_kept_lines_show_that_the_file_was_read():
    pair = Pair({"a.md": TEMPLATE + LEARNED})
    pair.think(2 * HOUR_S)
    assert (pair.save("a.md", TEMPLATE + "- otter\n"), pair.is_quiet) == (TEMPLATE + "- otter\n", True)


@pytest.mark.parametrize(
    ("path", "theirs", "ours"), [("a.md", "# Mood\ncalm\n", "# Mood\nglad\n"), ("a.bin", "\0calm", "\0glad")]
)
def test_rewriting_the_one_line_of_a_file_of_the_first_sync_can_be_undone(path, theirs, ours):
    pair = Pair({path: theirs})
    assert (pair.save(path, ours), pair.laptop.soul.conflicts()) == (ours, [])
    assert pair.follow_the_notice() == theirs


def test_a_file_of_the_first_sync_that_is_always_written_anew_is_listed_once():
    pair = Pair({"a.md": "calm\nrested\n"})
    for text in ("glad\nbusy\n", "tired\nhungry\n", "proud\nawake\n"):
        pair.save("a.md", text)
    assert len(pair.laptop.soul.conflicts()) == 1


def test_a_stale_save_may_rewrite_a_line_of_the_first_sync():
    pair = Pair({"a.md": "- dig\n- sow\n"})
    pair.arrive("a.md", "- dig\n- sow\n- heron\n")
    assert pair.save("a.md", "- otter\n- sow\n") == "- otter\n- sow\n- heron\n"
    assert pair.laptop.soul.conflicts() == []
