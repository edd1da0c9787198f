"""Which tier each file is in, for a fork that takes only some. What is not known to be impersonal is personal."""

import re

from soulchain import layout
from soulchain.base.soul_paths import inner_of
from soulchain_crdt import decode, is_graph

PERSONAL = "personal"

TIERS = (*layout.TIERS, PERSONAL)

_CHARACTER = {
    *(*layout.PERSONA_PATHS, *layout.AXIOM_PATHS, *layout.PERSONALITY_PATHS.values()),
    *(layout.LANGUAGE_FILE, layout.IDENTITY, layout.AGENTS),
}
_BLOCK_START = re.compile(r"(?:^|(?<=\}))(?=[ \t]*@[^\W\d]\w*[ \t]*(?:\{|\r?$))", re.MULTILINE)
_BLOCK_NAME = re.compile(r"\s*@(\w+)")
_IMPERSONAL_META = re.compile(r"\b(?:proje[ck]t|modell?):[^|}\r\n]+", re.IGNORECASE)


def tier_of(path: str) -> str | None:
    """None for the agent's own character, which every fork takes."""
    if (inner := layout.WORKSPACE.sub("", inner_of(path))) in _CHARACTER:
        return None
    if is_graph(path):
        return "semantic"
    folder = "episodic" if layout.is_thinking(inner) else layout.tier_folder_of(inner)
    if folder == layout.ARCHIVE or inner.startswith((layout.PROPOSED, *(f"{each}/" for each in layout.DIARY_FOLDERS))):
        return "episodic"
    return folder or PERSONAL


def impersonal_seed(seed: bytes) -> bytes:
    """The seed's header, axioms and self-image. Its other blocks tell of people and days, and are left empty."""
    header, *blocks = _BLOCK_START.split(decoded[0] if (decoded := decode(seed)) else "")
    return "".join([header, *map(_impersonal_block, blocks)]).encode()


def _impersonal_block(block: str) -> str:
    name = found[1] if (found := _BLOCK_NAME.match(block)) else ""
    if name.upper() in ("KERN", "SELF"):
        return block
    kept = _IMPERSONAL_META.findall(block) if name.upper() == "META" else []
    return "".join([f"@{name}{{\n", *(f"  {facet}\n" for facet in kept), "}\n\n"])
