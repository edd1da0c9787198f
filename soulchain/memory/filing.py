"""Putting memories into the soul's folders. Nothing here ever writes over a file."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from soulchain.errors import UserError
from soulchain.memory import entry
from soulchain.memory.entry import Memory
from soulchain.node.engine import Engine


def now(engine: Engine) -> datetime:
    return datetime.fromtimestamp(engine.world.clock_ms() // 1000, UTC)


def language(engine: Engine) -> str:
    return entry.language_of(engine.files.read(entry.LANGUAGE_FILE))


def text_of(engine: Engine, path: str) -> str:
    return (engine.files.read(path) or b"").decode("utf-8-sig", "replace")


def keep(engine: Engine, memory: Memory) -> str:
    """The name's hash is drawn by chance, so that it says nothing about the text even to a token holder."""
    recorded = now(engine).astimezone()
    event = memory.event or recorded
    path = entry.path_for(memory.tier, language(engine), event.date(), engine.world.entropy(entry.NAME_HASH_BYTES))
    engine.files.write(path, entry.render(replace(memory, event=event, recorded=recorded)))
    return path


def check_memory(engine: Engine, path: str) -> None:
    if entry.shelf_of(path) not in entry.TIERS or engine.files.read(path) is None:
        raise UserError(f'{path} is not a current memory. Give a path as "soulchain recall" shows it.')


def archive(engine: Engine, path: str) -> str:
    """Move a memory, byte for byte, to the archive beside it. Call it inside a transaction."""
    root, _, name = path.split("/", 2)
    folder = entry.folder_for(entry.ARCHIVE, "en" if entry.folder_for("core", "en").startswith(root) else "de")
    content = engine.files.read(path)
    places = (f"{folder}/{number}/{name}" if number > 1 else f"{folder}/{name}" for number in count(1))
    target = next(place for place in places if engine.files.read(place) in (None, content))
    engine.files.write(target, content)
    engine.files.write(path, None)
    return target


def append(engine: Engine, path: str, title: str, text: str) -> None:
    engine.files.edit(path, lambda old: (old.removesuffix(b"\n") or f"# {title}".encode()) + f"\n{text}".encode())
