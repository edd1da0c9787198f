"""An agent's start, within a budget: who it is, what it must never lose, and what bears on the matter at hand.

Each part is sure of its share of the budget, and what one leaves over goes to the others, in their order.
"""

from typing import NamedTuple

CUT = "[cut to fit]\n"

_NO_ROOM = "[The budget is too small for any of it.]\n"
_NOTHING = "[Nothing yet: on this device the folder has no seed, identity or MEMORY.md, and no memory or daily note.]\n"


class Part(NamedTuple):
    heading: str
    items: list[str]
    share: float
    is_one_text: bool = False

    def within(self, room: int) -> str:
        """Whole items only. A text ends at the first line that does not fit, and says so."""
        heading, items = f"# {self.heading}\n", [f"{item}\n" for item in self.items]
        room -= len(heading) + 1
        ending = CUT if self.is_one_text and sum(map(len, items)) > room else ""
        room -= len(ending)
        taken = []
        for item in items:
            if len(item) <= room:
                taken.append(item)
                room -= len(item)
            elif self.is_one_text:
                break
        return "".join([heading, *taken, ending, "\n"]) if taken else ""


def assured(parts: list[Part], budget: int) -> set[str]:
    """The lines, without their bullets, that a briefing holds whatever other parts it has."""
    lines = (line for part in parts for line in part.within(int(budget * part.share)).splitlines())
    return {line.strip().lstrip("-*+ ") for line in lines}


def briefing(parts: list[Part], budget: int) -> list[str]:
    """A text for each part."""
    texts = [part.within(int(budget * part.share)) for part in parts]
    for number, part in enumerate(parts):
        texts[number] = part.within(budget - sum(map(len, texts)) + len(texts[number]))
    why_empty = _NO_ROOM if any(part.items for part in parts) else _NOTHING
    return texts if any(texts) else [why_empty[:budget]]
