"""An owner whose life changes, and who tells of it among everyday talk."""

from random import Random
from typing import NamedTuple

CHANGE_DAYS = 45
REPEAT_DAYS = 30


class Matter(NamedTuple):
    """Something that has one value at a time."""

    about: str
    topic: str
    wordings: tuple[str, ...]
    values: str


MATTERS = (
    Matter("", "home", ("I live in {}.", "I moved to {}."), "Bonn Lyon Porto Ghent Turin Graz Malmo Leeds Brno Split"),
    Matter("", "employer", ("I work at {}.", "Since Monday {} pays my salary."),
           "Acme Globex Initech Hooli Vandelay Wonka Stark Tyrell Soylent Oscorp"),
    Matter("", "vehicle", ("I drive a {}.", "Ich fahre jetzt einen {}."),
           "Volvo Fiat Skoda Toyota Renault Saab Mazda Subaru Dacia Lancia"),
    Matter("", "favourite colour", ("My favourite colour is {}.", "These days my favourite colour is {}."),
           "teal ochre crimson indigo mauve amber scarlet turquoise lilac maroon"),
    Matter("Ana", "home", ("My sister Ana lives in {}.", "Ana has moved to {}."),
           "Oslo Riga Cork Basel Nantes Bergen Tartu Gdansk Bilbao Utrecht"),
)  # fmt: skip
INTERESTS = ["chess", "pottery", "beekeeping", "astronomy", "rowing", "calligraphy", "baking", "climbing"]

_PEOPLE = ["Mira", "Jonas", "Priya", "Tomas", "Elif", "Kwame", "Noor", "Ingrid"]
_DEEDS = (
    "repaired the old bicycle", "planted tomatoes", "painted the kitchen", "visited the museum", "cooked a curry",
    "walked along the river", "argued about money", "rehearsed a song", "cleared the attic", "missed the last train",
    "finished the report", "went to a funeral", "celebrated a birthday", "swam in the lake", "built a bookshelf",
)  # fmt: skip
_FEELINGS = ("I was so happy.", "It was wonderful!", "I felt sad and tired.", "I was furious.", "It was fine.")
_SMALL_TALK = ("Good morning!", "Thanks.", "Where do I live?", "What should I cook tonight?", "Tell me a joke.")


class Meaning(NamedTuple):
    kind: str
    about: str = ""
    topic: str = ""
    value: str = ""


class Owner:
    def __init__(self, chance: Random) -> None:
        self.told: dict[Matter, list[str]] = {matter: [] for matter in MATTERS}
        """The values of each, the latest last."""
        self.meanings: dict[str, Meaning] = {}
        """Of each sentence that is worth learning."""
        self._chance = chance

    def messages_of_a_day(self) -> list[str]:
        chance, messages = self._chance, []
        for matter, told in self.told.items():
            unused = [value for value in matter.values.split() if value not in told]
            if unused and (not told or chance.random() < 1 / CHANGE_DAYS):
                told.append(unused[0])
                wording = chance.choice(matter.wordings) if len(told) > 1 else matter.wordings[0]
                messages.append(self._meaning(wording.format(told[-1]), Meaning("fact", *matter[:2], told[-1])))
            elif chance.random() < 1 / REPEAT_DAYS:
                messages.append(
                    self._meaning(matter.wordings[0].format(told[-1]), Meaning("fact", *matter[:2], told[-1]))
                )
        if chance.random() < 0.05:
            interest = chance.choice(INTERESTS)
            messages.append(self._meaning(f"I love {interest}.", Meaning("interest", topic=interest)))
        for _ in range(chance.randint(0, 2)):
            person, deed = chance.choice(_PEOPLE), chance.choice(_DEEDS)
            messages.append(f"Today {person} and I {deed}. {chance.choice(_FEELINGS)}")
        if chance.random() < 0.15:
            person, deed = chance.choice(_PEOPLE), chance.choice(_DEEDS)
            messages.append(self._meaning(f"My friend {person} once {deed}.", Meaning("fact", person)))
        messages += chance.sample(_SMALL_TALK, chance.randint(0, 2))
        chance.shuffle(messages)
        return messages

    def _meaning(self, sentence: str, meaning: Meaning) -> str:
        self.meanings[sentence] = meaning
        return sentence
