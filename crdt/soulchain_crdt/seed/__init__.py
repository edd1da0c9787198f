"""The seed kind: `SEED.md` merges by header field, block and facet.

Lists unite. Where both sides changed one key, the value saved under the later `#condensed` shows and the other is a
conflict. `#sessions` adds both sides' increments.
"""

import re

from soulchain_crdt.seed.reading import Entry, Seed, read_seed
from soulchain_crdt.seed.syntax import CONDENSED, HEADER, SESSIONS, parse
from soulchain_crdt.tree import Piece, Step, TreeKind

__all__ = ["Entry", "Seed", "SeedKind", "read_seed"]

_AROUND_A_NAME = re.compile(r"\[[^\]]*\]\s*|[:{\n].*", re.DOTALL)  # a memory's tag, and any value
_NEVER = re.compile(r":\W*(?:never|none|null|nie|noch.nicht)?$", re.IGNORECASE)


class SeedKind(TreeKind):
    def parse(self, text: str) -> Piece:
        return parse(text)

    def unwrap(self, source: str) -> str:
        return source.removeprefix("\n")

    def where(self, steps: list[Step]) -> str:
        return ".".join(_AROUND_A_NAME.sub("", step.text).strip() for step in steps if step.text)

    def caveat(self) -> str | None:
        """Names a header field that cannot play its part in a merge."""
        root = parse(self.render())
        headers = (piece for piece in map(root.parsed, root.children) if piece.key == HEADER)
        for field in (header.parsed(child) for header in headers for child in header.children):
            if field.key == CONDENSED and not field.quiet and not _NEVER.search(field.text):
                return (
                    f"{field.text!r} is no clear date, so of two values the one that was saved last shows; "
                    "write it as in 2026-03-30T18:00"
                )
            if field.key == SESSIONS and field.count is None:
                return f"{field.text!r} is no plain number, so the sessions of two devices do not add up"
        return None

    def looks_cut_short(self, text: str) -> bool:
        last_block = text[text.rfind("\n@") + 1 :]
        return last_block.count("{") > last_block.count("}") and not last_block.rstrip().endswith("\n}")
