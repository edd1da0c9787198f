"""What an agent does to each file. It takes the text that it read, and gives the whole text to save.

Each line, fact or value that it adds holds a word that is written nowhere else.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from random import Random

WORD = re.compile(r"mark-[a-z]+-[a-z]+-\d{4}")
PEOPLE = "Mira", "Jonas", "Ada"
MOODS = "calm", "curious", "tired", "glad"
TIDYING_SHARE = 0.25

FIRST_FILES = {
    "MEMORY.md": "# Memory\n\n## People\n\n"
    + "".join(f"- {name}\n  - is a friend of the house\n" for name in PEOPLE)
    + "\n## Lessons\n\n- ask before you send\n",
    "SEED.md": "#SEED v0.1\n#born:2026-03-01 #condensed:2026-03-01T09:00 #sessions:1\n\n"
    "@STATE{\n  mood:calm\n}\n\n@MEM{\n  [core|c:1.0]2026-03-01.founding:first_words\n}\n",
    "knowledge-graph.jsonl": "\n".join(
        json.dumps({"type": "entity", "name": name, "entityType": "person", "observations": []}, separators=(",", ":"))
        for name in PEOPLE
    ),
    "memory/tasks.json": json.dumps({"tasks": [], "seen": {}}, indent=2) + "\n",
}


@dataclass
class Mind:
    """What one agent has written and taken back."""

    name: str
    zone: tzinfo
    chance: Random
    written: list[str] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)
    parents: dict[str, str] = field(default_factory=dict)
    """The line under which each nested word was put."""

    @property
    def now(self) -> datetime:
        return datetime.now(self.zone)

    def word(self) -> str:
        self.written.append(f"mark-{self.name}-{len(self.written):04}")
        return self.written[-1]


def curate(text: str, mind: Mind) -> str:
    """Add under a person or a lesson. Now and then drop one of its own nested lines in the same save."""
    lines = text.splitlines()
    own = [(line, word) for line in lines for word in WORD.findall(line) if word in mind.parents]
    if own and mind.chance.random() < TIDYING_SHARE:
        line, word = mind.chance.choice(own)
        lines.remove(line)
        mind.removed.add(word)
    if mind.chance.random() < 0.3:
        lines.append(f"- learned {mind.word()}")
    else:
        parent = mind.chance.choice([line for line in lines if line.startswith("- ")])
        at = lines.index(parent) + 1
        while at < len(lines) and lines[at].startswith("  ") and mind.chance.random() < 0.8:
            at += 1
        lines.insert(at, f"  - mentioned {(word := mind.word())}")
        mind.parents[word] = parent
    return "\n".join(lines) + "\n"


def keep_the_log(text: str, mind: Mind) -> str:
    entry = "".join(f"- noticed {mind.word()}\n" for _ in range(mind.chance.randint(1, 2)))
    return (text or f"# {mind.now:%Y-%m-%d}\n") + f"\n## {mind.now:%H:%M}\n\n{entry}"


def condense(text: str, mind: Mind) -> str:
    text = re.sub(r"#condensed:\S+", f"#condensed:{mind.now:%Y-%m-%dT%H:%M}", text)
    text = re.sub(r"#sessions:(\d+)", lambda found: f"#sessions:{int(found[1]) + 1}", text)
    text = re.sub(r"mood:\w+", f"mood:{mind.chance.choice(MOODS)}", text)
    memory = f"  [active|c:0.5]{mind.now:%Y-%m-%d}.talk:about_{mind.word()}\n"
    return re.sub(r"(?s)(@MEM\{.*?\n)\}", lambda found: f"{found[1]}{memory}}}", text, count=1)


def observe(text: str, mind: Mind) -> str:
    lines = [json.loads(line) for line in text.splitlines() if line.strip()]
    entities = [line for line in lines if line["type"] == "entity"]
    if not entities or mind.chance.random() < 0.2:
        lines.insert(len(entities), {"type": "entity", "name": mind.word(), "entityType": "idea", "observations": []})
    elif mind.chance.random() < 0.2:
        one, other = mind.chance.choices([entity["name"] for entity in entities if not WORD.match(entity["name"])], k=2)
        lines.append({"type": "relation", "from": one, "to": other, "relationType": mind.word()})
    else:
        mind.chance.choice(entities)["observations"].append(f"spoke of {mind.word()}")
    return "\n".join(json.dumps(line, separators=(",", ":"), ensure_ascii=False) for line in lines)


def plan(text: str, mind: Mind) -> str:
    state = json.loads(text)
    if mind.chance.random() < 0.5:
        state["seen"][mind.word()] = mind.now.isoformat()
    else:
        state["tasks"].append({"id": mind.chance.getrandbits(48), "title": mind.word(), "done": False})
        mind.chance.choice(state["tasks"])["done"] = True
    return json.dumps(state, indent=2) + "\n"


EDITS: dict[str, Callable[[str, Mind], str]] = {
    "MEMORY.md": curate,
    "memory/%Y-%m-%d.md": keep_the_log,
    "SEED.md": condense,
    "knowledge-graph.jsonl": observe,
    "memory/tasks.json": plan,
}
"""By path, which `strftime` fills in with the agent's own day."""
