"""The course of the interview. Each step begins from the notes as the soul holds them, and ends by storing its result.

So it can be killed at any point, and what is forgotten or changed meanwhile is never written back from memory.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Protocol, TypeVar

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.companion.founding import wording as words
from soulchain.companion.founding.notes import ANSWER_BYTES_MAX, LANGUAGE, InterviewNotes, cleaned, notes_of
from soulchain.companion.founding.rendering import soul_files
from soulchain.companion.founding.wording import ENGLISH, NAME, OWNER, Question, Round, Wording
from soulchain.companion.mind.founding import (
    AXIOM_BYTES_MAX,
    AXIOMS_MAX,
    AXIOMS_MIN,
    IDENTITY_BYTES_MAX,
    NAME_BYTES_MAX,
    Character,
    one_line,
)
from soulchain.companion.mind.model import ModelError
from soulchain.features.founding import api
from soulchain.features.memory.masking import mask
from soulchain.rpc.request import Request

T = TypeVar("T")

_YES = ("y", "yes", "j", "ja")


class Dialogue(Protocol):
    """Ctrl-C in any of these raises `KeyboardInterrupt`."""

    def tell(self, text: str) -> None: ...

    def heading(self, text: str) -> None: ...

    def ask(self, question: str, *, hint: str = "", typed: str = "") -> str:
        """`typed` is there already, to be edited."""

    def present(self, name: str, character: Character) -> None: ...

    def waiting(self, text: str) -> AbstractContextManager[object]: ...


class Drafter(Protocol):
    """A model's help. It fails only with `ModelError`."""

    label: str

    def draft(self, notes: InterviewNotes, rejected: Sequence[str]) -> Character: ...

    def translate(self, questions: Sequence[str], language: str) -> list[str]: ...


class Asker(Protocol):
    def __call__(self, request: Request[T], /) -> T: ...


class Interview:
    def __init__(self, ask: Asker, dialogue: Dialogue, drafter: Drafter | None, now: Callable[[], datetime]) -> None:
        self._ask, self._dialogue, self._drafter, self._now = ask, dialogue, drafter, now
        self._notes = InterviewNotes({})
        self._layout_language: str | None = None
        self._translations: dict[str, str] = {}
        self._round: Round | None = None

    def run(self, likely_language: str) -> bool:
        """Returns whether the soul is founded. If not, the user has paused."""
        with suppress(KeyboardInterrupt, EOFError):
            self._begin(likely_language)
            while not self._step():
                self._read()
            return True
        self._dialogue.tell(self._wording.paused)
        return False

    @property
    def _wording(self) -> Wording:
        return self._notes.wording

    def _read(self) -> None:
        if (founding := self._ask(api.GetFounding())).obstacle:
            raise UserError(founding.obstacle)
        self._notes, self._layout_language = InterviewNotes(founding.notes), founding.language

    def _keep(self, notes: Mapping[str, str | None], *, is_derived: bool = True) -> None:
        if not self._ask(api.KeepNotes(dict(notes), dict(self._notes.texts) if is_derived else {})):
            self._dialogue.tell(self._wording.changed)

    def _begin(self, likely_language: str) -> None:
        self._read()
        is_resumed = len(self._notes.texts) > 1
        if LANGUAGE not in self._notes.texts:
            usual = (words.written_out(self._layout_language or likely_language) or ENGLISH).language
            named = self._text(words.LANGUAGE_QUESTION, NAME_BYTES_MAX, one_line, hint=f"Enter: {usual}") or usual
            known = words.written_out(named)
            self._keep({LANGUAGE: known.language if known else named}, is_derived=False)
            self._read()
        self._dialogue.tell(self._wording.resumed if is_resumed else self._wording.welcome)
        if self._notes.unasked and not words.written_out(self._notes.language):
            self._translate()

    def _translate(self) -> None:
        questions, language = [each.text for each in ENGLISH.questions], self._notes.language
        if drafter := self._drafter:
            with (
                suppress(ModelError, KeyboardInterrupt),
                self._dialogue.waiting(words.TRANSLATING.format(model=drafter.label)),
            ):
                self._translations = dict(zip(questions, drafter.translate(questions, language), strict=False))
        if not self._translations:
            self._dialogue.tell(words.OTHER_LANGUAGE.format(language=language))

    def _step(self) -> bool:
        if question := self._notes.unasked:
            self._pose(question)
        elif not self._notes.draft.axioms:
            self._draft(rejected=())
        else:
            return self._review()
        return False

    def _pose(self, question: Question) -> None:
        rounds = self._wording.rounds
        number, now = next((number, each) for number, each in enumerate(rounds, 1) if question in each.questions)
        if now is not self._round:
            self._round = now
            self._dialogue.heading(self._wording.round.format(number=number, count=len(rounds), title=now.title))
        bytes_max, clean = (NAME_BYTES_MAX, one_line) if question.key in (OWNER, NAME) else (ANSWER_BYTES_MAX, cleaned)
        text = self._translations.get(question.text, question.text)
        answer = self._text(text, bytes_max, clean, hint=question.text * (text != question.text))
        # A question comes again if its answer was forgotten, and then a draft may still hold it in other words.
        self._keep({question.key: answer} | dict.fromkeys(notes_of(self._notes.draft)), is_derived=False)

    def _text(
        self, question: str, bytes_max: int, clean: Callable[[str], str], *, hint: str = "", typed: str = ""
    ) -> str:
        while True:
            typed = self._dialogue.ask(question, hint=hint, typed=typed)
            if (size_bytes := len((text := clean(typed)).encode())) <= bytes_max:
                break
            self._dialogue.tell(self._wording.too_long.format(letters=len(text) * bytes_max // size_bytes))
        if kinds := mask(typed).kinds:
            self._dialogue.tell(self._wording.masked.format(kinds=", ".join(kinds)))
        return text

    def _draft(self, rejected: Sequence[str]) -> None:
        """Where another draft fails, the one before it stays."""
        wording, own, remark = self._wording, self._notes.in_own_words(), ""
        drafted = Character("", ())
        if not (drafter := self._drafter):
            remark = wording.no_model
        elif self._notes.has_answers:
            try:
                with self._dialogue.waiting(wording.drafting.format(model=drafter.label)):
                    drafted = drafter.draft(self._notes, rejected)
                remark = wording.poor_draft.format(model=drafter.label)
            except ModelError as error:
                remark = str(error)
            except KeyboardInterrupt:
                pass
        if (drafted := replace(drafted, identity=drafted.identity or own.identity)).is_whole:
            self._keep(notes_of(drafted))
        elif rejected:
            self._dialogue.tell(remark)
        else:
            self._dialogue.tell(f"{remark} {wording.own_words}".lstrip())
            self._keep(notes_of(own))

    def _review(self) -> bool:
        wording, draft = self._wording, self._notes.draft
        self._dialogue.present(self._notes.name, draft)
        choices = wording.choices.format(count=len(draft.axioms), model=wording.choice_of_model * bool(self._drafter))
        choice = self._dialogue.ask(wording.approval, hint=choices).strip().casefold()
        numbers = {str(number + 1): number for number in range(len(draft.axioms))}
        if choice in _YES:
            return self._found()
        if choice == "q":
            raise EOFError
        if choice in numbers:
            self._edit_axiom(numbers[choice])
        elif choice.startswith("-") and choice[1:].strip() in numbers:
            self._put_axiom(numbers[choice[1:].strip()], "")
        elif choice == "+" and len(draft.axioms) < AXIOMS_MAX:
            self._edit_axiom(len(draft.axioms))
        elif choice == "+":
            self._tell_bounds()
        elif choice == "i":
            self._edit_identity()
        elif choice == "name":
            self._keep({NAME: self._text(wording.questions[-1].text, NAME_BYTES_MAX, one_line, typed=self._notes.name)})
        elif choice == "o":
            self._keep(notes_of(self._notes.in_own_words()))
        elif choice == "d" and self._drafter:
            self._draft(rejected=draft.axioms)
        return False

    def _edit_identity(self) -> None:
        draft = self._notes.draft
        identity = self._text(self._wording.identity, IDENTITY_BYTES_MAX, one_line, typed=draft.identity)
        self._keep(notes_of(replace(draft, identity=identity or draft.identity)))

    def _edit_axiom(self, index: int) -> None:
        title, old = self._wording.axiom.format(number=index + 1), self._notes.draft.axioms[index : index + 1]
        self._put_axiom(index, self._text(title, AXIOM_BYTES_MAX, one_line, typed="".join(old)))

    def _put_axiom(self, index: int, text: str) -> None:
        """An empty one is removed."""
        draft = self._notes.draft
        axioms = tuple(filter(None, (*draft.axioms[:index], text, *draft.axioms[index + 1 :])))
        self._keep(notes_of(replace(draft, axioms=axioms)))

    def _tell_bounds(self) -> None:
        self._dialogue.tell(self._wording.bounds.format(least=AXIOMS_MIN, most=AXIOMS_MAX))

    def _found(self) -> bool:
        notes, language = self._notes, self._layout_language or self._wording.code
        if not notes.draft.identity:
            self._edit_identity()
        elif not notes.draft.is_whole:
            self._tell_bounds()
        elif self._ask(api.FoundSoul(soul_files(notes, language, self._now()), dict(notes.texts))):
            self._dialogue.tell(self._wording.founded.format(path=layout.self_path(language, "CORE")))
            return True
        else:
            self._dialogue.tell(self._wording.changed)
        return False
