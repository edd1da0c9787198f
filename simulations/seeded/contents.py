"""What users write. Every line, fact or value that they add holds one word that is written nowhere else.

These functions know the files' formats and nothing of how soulchain merges them. One that cannot parse its file raises,
which fails the seed.
"""

import json
import re
from collections.abc import Callable
from random import Random

from simulations.seeded import outlines
from soulchain.base.soul_paths import folder_of, join

Mint = Callable[[str | None], str]
"""Makes a new word. Words of one unit share a line or an array's object, and so are forgotten together."""

BYSTANDER = "about.md"
FURTHER_FOLDERS = "workplace", "allotment"
OUTLINE = "people.md"
PATHS = (
    "notes.md",
    "memory/café.md",
    "story.md",
    OUTLINE,
    "log.jsonl",
    "memory.jsonl",
    "state.json",
    "SEED.md",
    "photo.jpg",
)
LARGE_SHARE = 0.02

_WORD = re.compile(rb"mark\d{4}")
_VALUE = re.compile(rb'(?:(\d+),\s+"note"|(mood|goal|focus)"?): ?"?(mark\d{4})')
_HOWS = "add", "add", "add", "add", "rewrite", "rewrite", "remove", "remove", "move", "sort"
_SEASONS = "winter", "spring", "autumn"
_ENTITIES = "Heron", "Otter", "Wren"
_SEED = "#SEED v0.3\n#born:2026-03-02 #condensed:2026-03-02T09:00 #sessions:0\n\n@STATE{\n}\n\n@MEM{\n}\n"


def word(number: int) -> str:
    return f"mark{number:04}"


def words_in(content: bytes | None) -> list[str]:
    return [found.decode() for found in _WORD.findall(content or b"")]


def keys_in(path: str, content: bytes | None) -> dict[str, str]:
    """The words that are the one value of something, each with its name."""
    if is_binary(path):
        return dict.fromkeys(words_in(content), "")
    return {found.decode(): (task or key).decode() for task, key, found in _VALUE.findall(content or b"")}


def family_of(path: str) -> str:
    """A file keeps its folder and its name when it moves, bar its case."""
    return join(folder_of(path), name_of(path))


def name_of(path: str) -> str:
    return path.rpartition("/")[2].casefold()


def is_binary(path: str) -> bool:
    return path.endswith(".jpg")


def has_records(path: str) -> bool:
    """Whether a word can go with the entity, task or entry that holds it, which is a removal of its own."""
    return name_of(path) in ("memory.jsonl", "state.json", "seed.md")


def is_list(path: str) -> bool:
    """Whether any of its lines can go or come without harm to the others."""
    return is_log(path) or name_of(path) == "café.md"


def is_log(path: str) -> bool:
    return name_of(path) in ("log.jsonl", "notes.md")


def new_line(path: str, chance: Random, mint: Mint) -> str:
    if path.endswith(".jsonl"):
        return json.dumps({"event": mint(None)}) + "\n"
    return chance.choice(["- {}\n", "- likes {} 🍵\n", "Met {} at the café.\n", "\n## Today\n- {}\n"]).format(
        mint(None)
    )


def edited(path: str, content: bytes | None, chance: Random, mint: Mint) -> bytes:
    if is_binary(path):
        size = 1_100_000 if chance.random() < LARGE_SHARE else chance.randrange(2000)
        return b"\xff\xd8\0" + mint(None).encode() + b"\0" + chance.randbytes(size)
    edits = {"memory.jsonl": _graph, "state.json": _json, "seed.md": _seed, "story.md": _prose, OUTLINE: _outline}
    text = content.decode() if content else ""
    how = chance.choice(_HOWS) if text else "add"
    return edits.get(name_of(path), _lines)(path, text, how, chance, mint).encode()


def must_parse(path: str, content: bytes) -> None:
    if path.endswith(".json"):
        json.loads(content)
    elif path.endswith(".jsonl"):
        for line in content.splitlines():
            json.loads(line)


def _change(items: list[str], how: str, chance: Random, make: Callable[[], str]) -> None:
    if how == "add" or not items:
        at = chance.choice([len(items), chance.randint(0, len(items))])
        items[at:at] = [make() for _ in range(chance.choice([1, 1, 2, 3]))]
    elif how == "sort":
        items.sort(reverse=chance.random() < 0.5)
    elif how == "move":
        moved = items.pop(chance.randrange(len(items)))
        items.insert(chance.randint(0, len(items)), moved)
    else:
        at = chance.randrange(len(items))
        items[at : at + chance.choice([1, 1, 2])] = [make()] if how == "rewrite" else []


def _lines(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    lines = text.splitlines(keepends=True)
    _change(lines, how, chance, lambda: new_line(path, chance, mint))
    return "".join(lines)


def _outline(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    return outlines.edited(text, how, chance, lambda: mint(None))


def _prose(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    """Paragraphs stay long enough to merge by sentence, because of an opening that nobody edits."""
    season = chance.choice(_SEASONS[: 1 + chance.randrange(len(_SEASONS))])
    opening = f"It was a long {season}, " + f"and the {season} sky lay low on the roofs, " * 4 + "and we stayed in."
    paragraphs = text.splitlines() + [opening] * (opening not in text)
    at = chance.choice([n for n, paragraph in enumerate(paragraphs) if opening in paragraph])
    if how == "move" and chance.random() < 0.5:
        _change(paragraphs, how, chance, str)
    else:
        before, _, rest = paragraphs[at].partition(opening)
        sentences = re.findall(r"[^.]+\.", rest)
        _change(sentences, how, chance, lambda: f" Then {mint(season)} came by for tea.")
        paragraphs[at] = before + opening + "".join(sentences)
    return "\n".join(paragraphs) + "\n"


def _graph(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    lines = [json.loads(line) for line in text.splitlines()]
    name, other = chance.sample(_ENTITIES, 2)
    entity = next((line for line in lines if line.get("name") == name), None)
    if how == "remove" and chance.random() < 0.5:
        del lines[chance.randrange(len(lines))]
    elif chance.random() < 0.2:
        lines.append({"type": "relation", "from": name, "to": other, "relationType": mint(None)})
    elif entity:
        _change(entity["observations"], how, chance, lambda: f"likes {mint(None)}")
    else:
        lines.insert(0, {"type": "entity", "name": name, "entityType": "bird", "observations": [f"is {mint(None)}"]})
    return "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)


def _json(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    state = json.loads(text or "{}")
    part = chance.choice(["mood", "goal", "tasks", "tags", "seen"])
    if part == "tags":
        _change(state.setdefault(part, []), how, chance, lambda: mint(None))
    elif part == "seen":
        keys = list(state.get(part, ()))
        _change(keys, how, chance, lambda: mint(None))
        state[part] = dict.fromkeys(keys, True)
    elif part == "tasks":
        tasks = state.setdefault(part, [])
        if how == "add" or not tasks:
            tasks.append({"id": (number := chance.getrandbits(40)), "note": mint(f"task {number}")})
        elif how == "rewrite":
            task = chance.choice(tasks)
            task["note"] = mint(f"task {task['id']}")
        else:
            _change(tasks, "remove" if how == "remove" else "move", chance, str)
    elif how == "remove" and part in state:
        del state[part]
    else:
        state[part] = mint(None)
    return json.dumps(state, indent=2) + "\n"


def _seed(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    lines = (text or _SEED).splitlines()
    block = chance.choice(["@STATE{", "@MEM{", "@MEM{"])
    start = lines.index(block) + 1
    inside = lines[start : (end := lines.index("}", start))]
    if block == "@MEM{":
        _change(inside, how, chance, lambda: f"  [active|c:0.8]2026-03-02.walk:met_{mint(None)}")
    else:
        key = chance.choice(["mood", "focus"])
        inside = [line for line in inside if not line.startswith(f"  {key}:")] + [f"  {key}:{mint(None)}"]
    lines[start:end] = inside
    return "\n".join(lines) + "\n"
