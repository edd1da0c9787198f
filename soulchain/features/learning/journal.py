"""What was learned, as lines of JSON that are only ever appended (docs/guides/learning.md, "Files").

Any line may be missing, since a forget takes whole lines. One may be there twice, from devices that were apart.
"""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from soulchain.base import json_lines
from soulchain.features.learning.api import BeliefKind, Ending

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{12}\Z")]
Time = Annotated[datetime, Meta(tz=True)]
Reader = Literal["model", "rules"]


class _Line(Struct, frozen=True, omit_defaults=True, tag=str.lower):
    pass


class Told(_Line, frozen=True):
    """One thing that the user said. It founds a belief, or is a mention of one."""

    id: Id
    """Its memory's name too, so the two are forgotten together."""
    sources: tuple[str, ...]
    """The remark, or none for the owner's correction."""
    time: Time
    order: int
    kind: BeliefKind
    text: str
    wording: str
    """Equal for two that say the same."""
    quote: str = ""
    """Empty if it is the text."""
    about: str = ""
    topic: str = ""
    relation: str = ""
    roots: tuple[str, ...] = ()
    """The first beliefs of the succession that it joins. Of all in one succession, only the latest holds."""
    beside: tuple[str, ...] = ()
    """Beliefs on the same matter that were known when it was learned, and that it does not contradict."""

    @property
    def insight(self) -> tuple[int, int]:
        """How much its reader found out."""
        return len(self.roots), bool(self.about) + bool(self.topic)


class Closure(_Line, frozen=True, tag="ended"):
    """So that a belief stays ended if what replaced it is forgotten. It holds no words."""

    belief: Id
    sources: tuple[str, ...]
    """Empty for one that is no line, but stands for the removal of the belief's memory."""
    time: Time
    order: int
    ending: Ending


class Merged(_Line, frozen=True):
    """Its memory was a copy of another's. So it was not the owner who deleted that file."""

    belief: Id


class Read(_Line, frozen=True):
    remarks: tuple[str, ...]
    by: Reader


Line = Told | Closure | Merged | Read


def lines_in(path: str, content: bytes | None, time_ms: int) -> list[Line]:
    return json_lines.items(content, Line)  # type: ignore[arg-type]
