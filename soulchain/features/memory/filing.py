"""Putting memories into the soul's folders. Nothing here ever writes over a file."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from soulchain import layout
from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.text import decoded
from soulchain.base.world import World
from soulchain.features.memory import entry
from soulchain.features.memory.entry import Memory
from soulchain.sync.files import Files


def now(world: World) -> datetime:
    """To the millisecond, which tells a correction from what was said just before it."""
    return datetime.fromtimestamp(world.clock_ms() / 1000, UTC)


def language(files: Files, folder: str) -> str:
    return layout.language_of(text_of(files, soul_paths.join(folder, layout.LANGUAGE_FILE)))


def text_of(files: Files, path: str) -> str:
    return decoded(files.read(path))


def keep(files: Files, world: World, folder: str, memory: Memory) -> str:
    """The name's hash is drawn by chance, so that it says nothing about the text even to a token holder."""
    recorded = now(world).astimezone()
    event = memory.event or recorded
    digest = world.entropy(layout.NAME_HASH_BYTES)
    path = soul_paths.join(folder, layout.memory_path(memory.tier, language(files, folder), event.date(), digest))
    files.write(path, entry.render(replace(memory, event=event, recorded=recorded)))
    return path


def current(files: Files, path: str) -> bytes:
    """The content of a memory that is not in the archive."""
    if layout.tier_folder_of(soul_paths.inner_of(path)) not in layout.TIERS or (content := files.read(path)) is None:
        raise UserError(f'{path} is not a current memory. Give a path as "soulchain recall" shows it.')
    return content


def archive(files: Files, path: str) -> str:
    """Move a memory, byte for byte, to the archive beside it. Call it inside a transaction."""
    content = current(files, path)
    files.write(target := place_in_archive(files, path, content), content)
    files.write(path, None)
    return target


def place_in_archive(files: Files, path: str, content: bytes) -> str:
    folder, inner = soul_paths.split(path)
    top, name = soul_paths.join(folder, layout.archive_beside(inner)), inner.split("/", 2)[2]
    places = (f"{top}/{number}/{name}" if number > 1 else f"{top}/{name}" for number in count(1))
    return next(place for place in places if files.read(place) in (None, content))
