"""One message is put into other words by every part of the companion. Forgetting one word of it leaves none of that."""

import json
import re

import pytest

from simulations.seeded.forgets import remains
from soulchain.companion.mind.model import Completion, ToolCall
from tests.companion import findings, nights
from tests.companion.scene import all_of, asked, scene
from tests.features.tasks import rig as tasks

DAY_S = 86400
SECRET = "I am so happy, I met a quokka! Zelda is my aunt. I love the wallaby sanctuary. Does a wallaby swim?"
OTHERS = ["I am so glad, I live in Bonn now!", "I am thrilled, I work at Siemens!", "I am delighted, I love chess!"]
MEANINGS = {
    "Zelda is my aunt.": {"about": "Zelda", "relation": "aunt"},
    "I love the wallaby sanctuary.": {"kind": "interest", "topic": "wallaby"},
    "Does a wallaby swim?": {"kind": "question"},
    **{text: {} for text in OTHERS},
}
WRITINGS = {
    "ProposedPlan": tasks.plan(tasks.call("web__search", query="wallaby")),
    "ProposedMove": tasks.move(report="A wallaby can swim.", quotes=["A wallaby can swim well."]),
    "FactQuestions": {"questions": [{"source": 1, "question": "Who likes the wallaby?", "answer": "Zelda"}]},
    "Musing": {
        "has_thought": True, "thought": "The wallaby!", "cites": [1], "is_answer": True, "impulse": "share_thought",
        "worth": 3, "message": "Your wallaby can swim.", "should_look_it_up": False,
    },
}  # fmt: skip
PLACES = (
    "SEED", "conversations/", "eval/", "graph", "core/", "episodic/", "learned/", "semantic/2026", "patterns", "GARDEN",
    "INTERESTS", "MANIFEST", "relationships/Zelda", "_reflections", "tasks/", "thoughts/",
)  # fmt: skip
TRACE = re.compile(rb"quokka|wallaby|zelda", re.IGNORECASE)


def paraphrasing(prompt):
    """It works the wallaby into whatever it writes, whenever it has been told of it."""
    if findings.is_lesson(prompt):
        return findings.understanding(MEANINGS)(prompt)
    if nights.work_of(prompt):
        return upkeep(prompt)
    if title := tasks.title_of(prompt):
        return json.dumps(WRITINGS.get(title, {}) if TRACE.search(all_of(prompt).encode()) else {})
    if "quokka" in asked(prompt) and prompt.utterances[-1].role != "tool":
        noted = {"name": "Wallaby", "fact": "hops", "relation": "lives near", "target": "Zelda"}
        calls = {"remember": {"text": "They adore a wallaby."}, "add_to_graph": noted}
        calls["start_task"] = {"goal": "Find the nearest wallaby"}
        return Completion("", tuple(ToolCall(name, name, json.dumps(each)) for name, each in calls.items()))
    return "A wallaby, how fine." if TRACE.search(asked(prompt).encode()) else "I see."


def upkeep(prompt):
    items = nights.items_of(prompt)
    if not (told := [each for each in items if "wallaby" in each["text"]]):
        return nights.faithful(prompt)
    line = nights.line("The wallaby sanctuary", *told, *items[:2])
    match nights.work_of(prompt):
        case "CoreMemories":
            return nights.memories(line)
        case "Reflection":
            return nights.reflection(patterns=[line], relationships=[line], goals=[line], connections=[line])
    return nights.rewrite([line | {"topic": "focus"}], [line | {"topic": "life"}])


def holders(device):
    return {path for path in device.soul.files() if TRACE.search(path.encode() + device.soul.read(path))}


@pytest.mark.parametrize("is_apart", [False, True], ids=["together", "apart"])
def test_nothing_is_left_of_a_message_that_every_part_has_paraphrased(is_apart):
    simulation, (thinker, other), (companion,) = scene(script=paraphrasing)
    companion.toolbox, companion.model.word_s = tasks.Web("A wallaby can swim well."), 0.001
    companion.crash()
    if is_apart:
        simulation.partition(other)
        other.soul.write("note.md", "a quokka\n")
        other.soul.forget("quokka", confirm=True)
    for text in (*OTHERS, SECRET, "Good night"):
        thinker.soul.chat(text)
    simulation.live(3 * 3600)
    simulation.skip(37 * DAY_S)
    simulation.live(600)
    thinker.soul.draft_suite()
    thinker.soul.snapshot("spring")
    assert [place for place in PLACES if not any(place in path for path in holders(thinker))] == []
    if is_apart:
        simulation.heal()
    else:
        other.soul.forget("quokka", confirm=True)
    simulation.live(60)
    for _ in range(2):
        for device in (thinker, other):
            assert holders(device) == set()
            assert [place for place, data in remains(device) if TRACE.search(data)] == []
        simulation.skip(DAY_S)
        simulation.live(600)
    assert [entry.unconfirmed for entry in other.soul.audit()] == [[]]
    assert [belief.text for belief in other.soul.about()] == OTHERS
    assert b"Bonn" in other.soul.read("SEED.md")
    assert [path for path in other.soul.files() if path.startswith("memories/core/")]
    assert other.soul.status().notices == []
