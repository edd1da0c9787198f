"""A scripted model that learns, and that wants to tell everything at once."""

import json

from soulchain.companion.mind.learning import learn
from soulchain.companion.mind.musing import muse
from soulchain.features.thoughts.api import NoteEvidence
from tests.companion.scene import echo
from tests.features.thoughts.life import HOUR, MINUTE, Life

QUESTION = "Why does the nightly backup of my server end in a timeout?"
CAUSE = "03:12 backup aborted with a timeout: the disk /mnt/vault is full"
NOTHING = {
    "has_thought": False, "thought": "", "cites": [], "is_answer": False, "impulse": "share_thought", "worth": 0,
    "message": "", "should_look_it_up": False,
}  # fmt: skip
WISHES = {
    "Schreib mir seltener": "less",
    "Escríbeme más": "more",
    "もう連絡しないで": "stop",
    "Enough about that": "stop",
}


def finding(remark, known):
    text = remark["text"]
    found = {"quote": text, "about": "", "relation": "", "topic": "", "replaces": 0, "repeats": 0}
    if text.startswith("Why"):
        return found | {"kind": "question"}
    if text.startswith("I love"):
        return found | {"kind": "interest", "topic": text.split()[2].strip(".,")}
    if text.startswith("I gave up"):
        return found | {"kind": "fact", "replaces": next(each["number"] for each in known if each["topic"])}
    if text.startswith("I fixed"):
        return found | {
            "kind": "fact",
            "replaces": next(each["number"] for each in known if each["kind"] == "question"),
        }
    return None


def eager(given):
    """It takes a full disk for an answer."""
    cues = given["cues"]
    return NOTHING | {
        "has_thought": True,
        "thought": f"Something on: {given['premise']['text']}",
        "cites": [cue["number"] for cue in cues],
        "is_answer": any("is full" in cue["text"] for cue in cues),
        "impulse": next(iter(given["impulses"])),
        "worth": 3,
        "message": cues[0]["text"],
    }


def script(musing=eager, answer=echo):
    def complete(prompt):
        if not prompt.schema:
            return answer(prompt)
        if prompt.schema["title"] not in ("Findings", "Musing", "FeedbackReading"):
            return "{}"
        given = json.loads(prompt.utterances[0].text)
        match prompt.schema["title"]:
            case "Findings":
                return json.dumps(
                    {"findings": [found for each in given["remarks"] if (found := finding(each, given["known"]))]}
                )
            case "Musing":
                return json.dumps(said) if isinstance(said := musing(given), dict) else said
            case "FeedbackReading":
                wish = next((wish for words, wish in WISHES.items() if words in given["message"]), None)
                about = "that" in given["message"]
                return json.dumps({"is_feedback": bool(wish), "wish": wish or "less", "is_about_one_subject": about})

    return complete


class Thinking(Life):
    def __init__(self, count=1, *, musing=eager, answer=echo, **options):
        options.setdefault("routine", {"learn": learn, "muse": muse})
        super().__init__(count, script=script(musing, answer), **options)

    def say(self, text, seconds=10 * MINUTE, device=None):
        (device or self.device).soul.say(text)
        self.live(seconds)

    def find(self, text, seconds=10 * MINUTE, device=None):
        (device or self.device).call(NoteEvidence("tool", "logs", text, []))
        self.live(seconds)

    def dwell_on(self, subject):
        """Twice, so that a thought on it is ripe."""
        self.say(f"I love {subject}.", 2 * HOUR)
        self.say(f"I love {subject}.")

    def pool(self, device=None):
        return (device or self.device).soul.thoughts().pool

    def holds(self, device=None):
        return [each.hold.gate for each in self.pool(device) if each.hold]
