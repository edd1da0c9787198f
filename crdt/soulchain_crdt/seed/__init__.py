"""The seed kind: `SEED.md` merges by header field, block and facet.

Lists unite. Where both sides changed one key, the value saved under the later `#condensed` shows and the other is a
conflict. `#sessions` adds both sides' increments.
"""

import re

from soulchain_crdt.seed.reading import Entry, Seed, read_seed
from soulchain_crdt.seed.syntax import parse
from soulchain_crdt.tree import Piece, TreeKind

__all__ = ["Entry", "Seed", "SeedKind", "read_seed"]

_AROUND_A_NAME = re.compile(r"\[[^\]]*\]\s*|[:{].*", re.DOTALL)  # a memory's tag, and any value


class SeedKind(TreeKind):
    def parse(self, text: str) -> Piece:
        return parse(text)

    def unwrap(self, source: str) -> str:
        return source.removeprefix("\n")

    def where(self, steps: list[tuple[int, str]]) -> str:
        return ".".join(_AROUND_A_NAME.sub("", text).strip() for _, text in steps if text)

    def looks_cut_short(self, text: str) -> bool:
        last_block = text[text.rfind("\n@") + 1 :]
        return last_block.count("{") > last_block.count("}") and not last_block.rstrip().endswith("\n}")
