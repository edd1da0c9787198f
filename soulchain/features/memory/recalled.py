"""What an answer cites of its briefing, so that it is forgotten together with what it may repeat."""

from contextlib import suppress

from soulchain.base.errors import UserError
from soulchain.base.provenance import citations
from soulchain.base.text import decoded
from soulchain.features.memory.citing import places_in
from soulchain.layout import memory_name_of
from soulchain.sync.files import Files
from soulchain.sync.forgetting.items import item_of

RECALLED_MAX = 3  # weaker matches stand in so many prompts that forgetting one would take the conversation along


def recalled_in(items: str, files: Files) -> tuple[str, ...]:
    """The ids of the first in a list. A line of a note has none, unless it cites one."""
    ids: list[str] = []
    for path, number in places_in(items)[:RECALLED_MAX]:
        if name := memory_name_of(path):
            ids.append(name)
            continue
        with suppress(UserError, IndexError):  # an item's own text can look like a place
            line = decoded(files.read(path)).split("\n")[number - 1]
            ids += [own] if (own := item_of(path, line).id) else citations(line)
    return tuple(dict.fromkeys(ids))
