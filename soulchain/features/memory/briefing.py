"""An agent's start, within a budget: who it is, what it must never lose, and what bears on the matter at hand.

Each part is sure of its share of the budget, and what one leaves over goes to the others, the seed first.
"""

from typing import NamedTuple

CUT = "[cut to fit]\n"


class _Part(NamedTuple):
    heading: str
    items: list[str]
    share: float
    is_one_text: bool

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


def briefing(seed: str, core: list[str], relevant: list[str], budget: int) -> str:
    parts = [
        _Part("Seed", seed.strip().splitlines(), 0.5, is_one_text=True),
        _Part("Core memories", core, 0.25, is_one_text=False),
        _Part("Relevant", relevant, 0.25, is_one_text=False),
    ]
    texts = [part.within(int(budget * part.share)) for part in parts]
    for number, part in enumerate(parts):
        texts[number] = part.within(budget - sum(map(len, texts)) + len(texts[number]))
    return "".join(texts).removesuffix("\n")
