"""Putting memories into the soul's folders. Nothing here ever writes over a file."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from soulchain.base.errors import UserError
from soulchain.features.memory import entry
from soulchain.features.memory.entry import Memory
from soulchain.sync.core import SyncCore


def now(core: SyncCore) -> datetime:
    return datetime.fromtimestamp(core.world.clock_ms() // 1000, UTC)


def language(core: SyncCore) -> str:
    return entry.language_of(core.files.read(entry.LANGUAGE_FILE))


def text_of(core: SyncCore, path: str) -> str:
    return (core.files.read(path) or b"").decode("utf-8-sig", "replace")


def keep(core: SyncCore, memory: Memory) -> str:
    """The name's hash is drawn by chance, so that it says nothing about the text even to a token holder."""
    recorded = now(core).astimezone()
    event = memory.event or recorded
    path = entry.path_for(memory.tier, language(core), event.date(), core.world.entropy(entry.NAME_HASH_BYTES))
    core.files.write(path, entry.render(replace(memory, event=event, recorded=recorded)))
    return path


def check_memory(core: SyncCore, path: str) -> None:
    if entry.shelf_of(path) not in entry.TIERS or core.files.read(path) is None:
        raise UserError(f'{path} is not a current memory. Give a path as "soulchain recall" shows it.')


def archive(core: SyncCore, path: str) -> str:
    """Move a memory, byte for byte, to the archive beside it. Call it inside a transaction."""
    root, _, name = path.split("/", 2)
    folder = entry.folder_for(entry.ARCHIVE, "en" if entry.folder_for("core", "en").startswith(root) else "de")
    content = core.files.read(path)
    places = (f"{folder}/{number}/{name}" if number > 1 else f"{folder}/{name}" for number in count(1))
    target = next(place for place in places if core.files.read(place) in (None, content))
    core.files.write(target, content)
    core.files.write(path, None)
    return target


def append(core: SyncCore, path: str, title: str, text: str) -> None:
    core.files.edit(path, lambda old: (old.removesuffix(b"\n") or f"# {title}".encode()) + f"\n{text}".encode())
