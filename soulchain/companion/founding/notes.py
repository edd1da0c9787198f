"""The interview's notes: flat texts by key, so that a forget takes one away and leaves the rest.

People can edit the file that holds them, so each is cleaned again as it is read.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from soulchain.base.text import clipped, is_visible
from soulchain.companion.founding.wording import ENGLISH, IDENTITY, NAME, OWNER, Question, Wording, written_out
from soulchain.companion.mind.founding import (
    AXIOM_BYTES_MAX,
    AXIOMS_MAX,
    AXIOMS_MIN,
    IDENTITY_BYTES_MAX,
    NAME_BYTES_MAX,
    Character,
    one_line,
)
from soulchain.features.memory.masking import mask

LANGUAGE = "language"
ANSWER_BYTES_MAX = 8000

_IDENTITY = "draft.identity"
_AXIOMS = [f"draft.axiom.{number + 1}" for number in range(AXIOMS_MAX)]


def cleaned(answer: str) -> str:
    """It keeps its lines."""
    lines = ("".join(each if is_visible(each) else " " for each in line).rstrip() for line in answer.splitlines())
    return mask("\n".join(lines).strip()).text


def notes_of(character: Character) -> dict[str, str | None]:
    return dict.fromkeys(_AXIOMS) | dict(zip(_AXIOMS, character.axioms, strict=False)) | {_IDENTITY: character.identity}


@dataclass(frozen=True)
class InterviewNotes:
    texts: Mapping[str, str]

    @property
    def language(self) -> str:
        return self._name(LANGUAGE) or ENGLISH.language

    @property
    def wording(self) -> Wording:
        return written_out(self.language) or ENGLISH

    @property
    def owner(self) -> str:
        return self._name(OWNER)

    @property
    def name(self) -> str:
        return self._name(NAME)

    @property
    def unasked(self) -> Question | None:
        return next((question for question in self.wording.questions if question.key not in self.texts), None)

    @property
    def has_answers(self) -> bool:
        """Whether there is anything to draw axioms from."""
        return any(self.texts.get(each.key) for each in self.wording.questions if each.key not in (OWNER, NAME))

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """Each question that was not skipped, with its answer."""
        answers = ((each.text, cleaned(self.texts.get(each.key, ""))) for each in self.wording.questions)
        return [(question, answer) for question, answer in answers if answer]

    @property
    def draft(self) -> Character:
        axioms = (clipped(one_line(self.texts.get(key, "")), AXIOM_BYTES_MAX) for key in _AXIOMS)
        identity = clipped(one_line(self.texts.get(_IDENTITY, "")), IDENTITY_BYTES_MAX)
        return Character(identity, tuple(filter(None, axioms)))

    def in_own_words(self) -> Character:
        """Quoted, since no rule could turn the user's "I" and "you" around in every language."""
        wording = self.wording
        axioms = [self._quoted(each.title, each.key, AXIOM_BYTES_MAX) for each in wording.questions if each.title]
        axioms = list(filter(None, axioms))
        axioms += wording.usual_axioms[: max(0, AXIOMS_MIN - len(axioms))]
        identity = self._quoted(wording.identity, IDENTITY, IDENTITY_BYTES_MAX)
        return Character(identity or wording.usual_identity, tuple(axioms))

    def _quoted(self, title: str, key: str, bytes_max: int) -> str:
        room_bytes = bytes_max - len(self.wording.quoted.format(title=title, answer="").encode())
        answer = clipped(one_line(self.texts.get(key, "")), room_bytes)
        return answer and self.wording.quoted.format(title=title, answer=answer)

    def _name(self, key: str) -> str:
        return clipped(one_line(self.texts.get(key, "")), NAME_BYTES_MAX)
