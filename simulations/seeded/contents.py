"""What users write. Every line, fact or value that they add holds one word that is written nowhere else.

These functions know the files' formats and nothing of how soulchain merges them. One that cannot parse its file raises,
which fails the seed.
"""

import json
import re
from collections.abc import Callable
from random import Random

Mint = Callable[[str | None], str]
"""Makes a new word. Words of one slot are rivals: the file can show only one of them."""

PATHS = "notes.md", "memory/café.md", "story.md", "log.jsonl", "memory.jsonl", "state.json", "SEED.md", "photo.jpg"
LARGE_SHARE = 0.02

_WORD = re.compile(rb"mark\d{4}")
_ENTITIES = "Heron", "Otter", "Wren"
_SEED = "#SEED v0.3\n#born:2026-03-02 #condensed:2026-03-02T09:00 #sessions:0\n\n@STATE{\n}\n\n@MEM{\n}\n"


def word(number: int) -> str:
    return f"mark{number:04}"


def words_in(content: bytes | None) -> list[str]:
    return [found.decode() for found in _WORD.findall(content or b"")]


def is_under_a_heading(each: str, content: bytes) -> bool:
    return b"## " in content.partition(each.encode())[0]


def family_of(path: str) -> str:
    """A file keeps its name when it moves, bar its case."""
    return path.rpartition("/")[2].casefold()


def is_binary(path: str) -> bool:
    return path.endswith(".jpg")


def is_text(path: str) -> bool:
    return not is_binary(path) and family_of(path) not in ("memory.jsonl", "state.json", "seed.md")


def is_log(path: str) -> bool:
    return family_of(path) in ("log.jsonl", "notes.md")


def new_line(path: str, chance: Random, mint: Mint) -> str:
    if path.endswith(".jsonl"):
        return json.dumps({"event": mint(None)}) + "\n"
    return chance.choice(["- {}\n", "- likes {} 🍵\n", "Met {} at the café.\n", "\n## Today\n- {}\n"]).format(
        mint(None)
    )


def edited(path: str, content: bytes | None, chance: Random, mint: Mint, *, only_adds: bool = False) -> bytes:
    if is_binary(path):
        size = 1_100_000 if chance.random() < LARGE_SHARE else chance.randrange(2000)
        return b"\xff\xd8\0" + mint("whole").encode() + b"\0" + chance.randbytes(size)
    edit = {"memory.jsonl": _graph, "state.json": _json, "seed.md": _seed, "story.md": _prose}.get(family_of(path))
    text = content.decode() if content else ""
    how = "add" if only_adds or not text else chance.choice(["add", "add", "rewrite", "remove"])
    return (edit or _lines)(path, text, how, chance, mint).encode()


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
    else:
        at = chance.randrange(len(items))
        items[at : at + chance.choice([1, 1, 2])] = [make()] if how == "rewrite" else []


def _lines(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    lines = text.splitlines(keepends=True)
    _change(lines, how, chance, lambda: new_line(path, chance, mint))
    return "".join(lines)


def _prose(path: str, text: str, how: str, chance: Random, mint: Mint) -> str:
    """Paragraphs stay long enough to merge by sentence, because of an opening that nobody edits."""
    opening = "It was a long winter, " + "and the snow lay deep on the roofs, " * 4 + "and we stayed in. Few came."
    paragraphs = text.splitlines() + [opening] * (opening not in text)
    at = chance.choice([n for n, paragraph in enumerate(paragraphs) if opening in paragraph])
    before, _, rest = paragraphs[at].partition(opening)
    sentences = re.findall(r"[^.]+\.", rest)
    _change(sentences, how, chance, lambda: f" Then {mint(None)} came by for tea.")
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
            del tasks[chance.randrange(len(tasks))]
    elif how == "remove" and part in state:
        del state[part]
    else:
        state[part] = mint(part)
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
        inside = [line for line in inside if not line.startswith(f"  {key}:")] + [f"  {key}:{mint(key)}"]
    lines[start:end] = inside
    return "\n".join(lines) + "\n"
