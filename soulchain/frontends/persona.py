"""Who an agent is, from whichever files its folder keeps that in."""

from collections.abc import Callable

from soulchain import layout
from soulchain.base.provenance import without_citations
from soulchain.base.text import decoded

NONE = f"There is no {layout.SEED}, {layout.IDENTITY}, {layout.SOUL} or {layout.MEMORY} in this folder."

_WORKSPACE = layout.IDENTITY, layout.SOUL
_CHOICES = (layout.SEED,), _WORKSPACE, [layout.FIRST_WORKSPACE + name for name in _WORKSPACE], (layout.MEMORY,)

PATHS = tuple(path for paths in _CHOICES for path in paths)


def persona(read: Callable[[str], bytes | None]) -> dict[str, str]:
    """The text by path: the seed, or else OpenClaw's identity, or else Claude Code's index. Empty if there is none."""
    for paths in _CHOICES:
        if found := {path: without_citations(text) for path in paths if (text := decoded(read(path))).strip()}:
            return found
    return {}
