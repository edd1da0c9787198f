"""The course of the interview, as a dialogue of one question at a time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from soulchain.companion.founding import wording as words
from soulchain.companion.founding.notes import LANGUAGE, InterviewNotes, notes_of
from soulchain.companion.founding.steps import (
    A_NAME,
    AN_AXIOM,
    AN_IDENTITY,
    Asker,
    Drafter,
    FoundingSteps,
    Narrator,
    TextForm,
    TooLongError,
    form_of,
)
from soulchain.companion.founding.wording import ENGLISH, NAME, Question, Round, Wording
from soulchain.companion.mind.founding import AXIOMS_MAX, Character

_YES = ("y", "yes", "j", "ja")


class Dialogue(Narrator, Protocol):
    """Ctrl-C in any of these raises `KeyboardInterrupt`."""

    def heading(self, text: str) -> None: ...

    def ask(self, question: str, *, hint: str = "", typed: str = "") -> str:
        """`typed` is there already, to be edited."""

    def present(self, name: str, character: Character) -> None: ...


class Interview:
    def __init__(self, ask: Asker, dialogue: Dialogue, drafter: Drafter | None, now: Callable[[], datetime]) -> None:
        self._steps, self._dialogue = FoundingSteps(ask, dialogue, drafter, now), dialogue
        self._translations: dict[str, str] = {}
        self._round: Round | None = None

    def run(self, likely_language: str) -> bool:
        """Returns whether the soul is founded. If not, the user has paused."""
        with suppress(KeyboardInterrupt, EOFError):
            self._begin(likely_language)
            while not self._step():
                self._steps.read()
            return True
        self._dialogue.tell(self._wording.paused)
        return False

    @property
    def _notes(self) -> InterviewNotes:
        return self._steps.notes

    @property
    def _wording(self) -> Wording:
        return self._steps.wording

    def _begin(self, likely_language: str) -> None:
        self._steps.read()
        is_resumed = len(self._notes.texts) > 1
        if LANGUAGE not in self._notes.texts:
            usual = (words.written_out(self._steps.layout_language or likely_language) or ENGLISH).language
            self._steps.keep_language(self._text(words.LANGUAGE_QUESTION, A_NAME, hint=f"Enter: {usual}") or usual)
        self._dialogue.tell(self._wording.resumed if is_resumed else self._wording.welcome)
        if self._notes.unasked and not words.written_out(self._notes.language):
            self._translations = self._steps.translations()

    def _step(self) -> bool:
        if question := self._notes.unasked:
            self._pose(question)
        elif not self._notes.draft.axioms:
            self._steps.draft(rejected=())
        else:
            return self._review()
        return False

    def _pose(self, question: Question) -> None:
        if (now := self._wording.round_of(question)) is not self._round:
            self._round = now
            self._dialogue.heading(self._wording.heading_of(now))
        text = self._translations.get(question.text, question.text)
        answer = self._text(text, form_of(question.key), hint=question.text * (text != question.text))
        self._steps.keep_answer(question.key, answer)

    def _text(self, question: str, form: TextForm, *, hint: str = "", typed: str = "") -> str:
        while True:
            try:
                return self._steps.fitted(typed := self._dialogue.ask(question, hint=hint, typed=typed), form)
            except TooLongError as error:
                self._dialogue.tell(str(error))

    def _review(self) -> bool:
        steps, wording, draft = self._steps, self._wording, self._notes.draft
        self._dialogue.present(self._notes.name, draft)
        choices = wording.choices.format(count=len(draft.axioms), model=wording.choice_of_model * bool(steps.drafter))
        choice = self._dialogue.ask(wording.approval, hint=choices).strip().casefold()
        numbers = {str(number + 1): number for number in range(len(draft.axioms))}
        if choice in _YES and draft.identity:
            return steps.found()
        if choice == "q":
            raise EOFError
        if choice in numbers:
            self._edit_axiom(numbers[choice])
        elif choice.startswith("-") and choice[1:].strip() in numbers:
            self._put_axiom(numbers[choice[1:].strip()], "")
        elif choice == "+" and len(draft.axioms) < AXIOMS_MAX:
            self._edit_axiom(len(draft.axioms))
        elif choice == "+":
            steps.tell_bounds()
        elif choice in ("i", *_YES):
            self._edit_identity()
        elif choice == "name":
            steps.keep({NAME: self._text(wording.questions[-1].text, A_NAME, typed=self._notes.name)})
        elif choice == "o":
            steps.keep(notes_of(self._notes.in_own_words()))
        elif choice == "d" and steps.drafter:
            steps.draft(rejected=draft.axioms)
        return False

    def _edit_identity(self) -> None:
        draft = self._notes.draft
        identity = self._text(self._wording.identity, AN_IDENTITY, typed=draft.identity)
        self._steps.keep(notes_of(replace(draft, identity=identity or draft.identity)))

    def _edit_axiom(self, index: int) -> None:
        title, old = self._wording.axiom.format(number=index + 1), self._notes.draft.axioms[index : index + 1]
        self._put_axiom(index, self._text(title, AN_AXIOM, typed="".join(old)))

    def _put_axiom(self, index: int, text: str) -> None:
        """An empty one is removed."""
        draft = self._notes.draft
        axioms = tuple(filter(None, (*draft.axioms[:index], text, *draft.axioms[index + 1 :])))
        self._steps.keep(notes_of(replace(draft, axioms=axioms)))
