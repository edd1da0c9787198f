"""What a founding does, whoever leads through it.

Each step begins from the notes as they were read, and ends by storing its result. So it can be killed at any point, and
what is forgotten or changed meanwhile is never written back from memory.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.companion.founding import wording as words
from soulchain.companion.founding.notes import ANSWER_BYTES_MAX, LANGUAGE, InterviewNotes, cleaned, notes_of
from soulchain.companion.founding.rendering import soul_files
from soulchain.companion.founding.wording import ENGLISH, NAME, OWNER, Wording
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


class TextForm(NamedTuple):
    bytes_max: int
    clean: Callable[[str], str]


A_NAME = TextForm(NAME_BYTES_MAX, one_line)
AN_ANSWER = TextForm(ANSWER_BYTES_MAX, cleaned)
AN_AXIOM = TextForm(AXIOM_BYTES_MAX, one_line)
AN_IDENTITY = TextForm(IDENTITY_BYTES_MAX, one_line)


class TooLongError(UserError):
    pass


class Narrator(Protocol):
    """Ctrl-C in either of these raises `KeyboardInterrupt`."""

    def tell(self, text: str) -> None: ...

    def waiting(self, text: str) -> AbstractContextManager[object]: ...


class Drafter(Protocol):
    """A model's help. It fails only with `ModelError`."""

    label: str

    def draft(self, notes: InterviewNotes, rejected: Sequence[str]) -> Character: ...

    def translate(self, questions: Sequence[str], language: str) -> list[str]: ...


class Asker(Protocol):
    def __call__(self, request: Request[T], /) -> T: ...


def form_of(key: str) -> TextForm:
    """Of the answer to a question."""
    return A_NAME if key in (OWNER, NAME) else AN_ANSWER


class FoundingSteps:
    def __init__(self, ask: Asker, narrator: Narrator, drafter: Drafter | None, now: Callable[[], datetime]) -> None:
        self._ask, self._narrator, self._now = ask, narrator, now
        self.drafter = drafter
        self.notes = InterviewNotes({})
        self.layout_language: str | None = None

    @property
    def wording(self) -> Wording:
        return self.notes.wording

    def read(self) -> None:
        if (founding := self._ask(api.GetFounding())).obstacle:
            raise UserError(founding.obstacle)
        self.notes, self.layout_language = InterviewNotes(founding.notes), founding.language

    def keep(self, notes: Mapping[str, str | None], *, is_derived: bool = True) -> bool:
        if not (is_kept := self._ask(api.KeepNotes(dict(notes), dict(self.notes.texts) if is_derived else {}))):
            self._narrator.tell(self.wording.changed)
        return is_kept

    def fitted(self, typed: str, form: TextForm) -> str:
        if (size_bytes := len((text := form.clean(typed)).encode())) > form.bytes_max:
            raise TooLongError(self.wording.too_long.format(letters=len(text) * form.bytes_max // size_bytes))
        if kinds := mask(typed).kinds:
            self._narrator.tell(self.wording.masked.format(kinds=", ".join(kinds)))
        return text

    def keep_language(self, named: str) -> None:
        known = words.written_out(named)
        self.keep({LANGUAGE: known.language if known else named}, is_derived=False)
        self.read()

    def translations(self) -> dict[str, str]:
        """By the English question. Empty if there is no model, or it fails."""
        questions, language, found = [each.text for each in ENGLISH.questions], self.notes.language, {}
        if drafter := self.drafter:
            with (
                suppress(ModelError, KeyboardInterrupt),
                self._narrator.waiting(words.TRANSLATING.format(model=drafter.label)),
            ):
                found = dict(zip(questions, drafter.translate(questions, language), strict=False))
        if not found:
            self._narrator.tell(words.OTHER_LANGUAGE.format(language=language))
        return found

    def keep_answer(self, key: str, answer: str) -> None:
        """A question comes again if its answer was forgotten, and then a draft may still hold it in other words."""
        self.keep({key: answer} | dict.fromkeys(notes_of(self.notes.draft)), is_derived=False)

    def draft(self, rejected: Sequence[str]) -> None:
        """Where another draft fails, the one before it stays."""
        wording, own, remark = self.wording, self.notes.in_own_words(), ""
        drafted = Character("", ())
        if not (drafter := self.drafter):
            remark = wording.no_model
        elif self.notes.has_answers:
            try:
                with self._narrator.waiting(wording.drafting.format(model=drafter.label)):
                    drafted = drafter.draft(self.notes, rejected)
                remark = wording.poor_draft.format(model=drafter.label)
            except ModelError as error:
                remark = str(error)
            except KeyboardInterrupt:
                pass
        if (drafted := replace(drafted, identity=drafted.identity or own.identity)).is_whole:
            self.keep(notes_of(drafted))
        elif rejected:
            self._narrator.tell(remark)
        else:
            self._narrator.tell(f"{remark} {wording.own_words}".lstrip())
            self.keep(notes_of(own))

    def tell_bounds(self) -> None:
        self._narrator.tell(self.wording.bounds.format(least=AXIOMS_MIN, most=AXIOMS_MAX))

    def found(self) -> bool:
        notes, language = self.notes, self.layout_language or self.wording.code
        if not notes.draft.is_whole:
            self.tell_bounds()
        elif self._ask(api.FoundSoul(soul_files(notes, language, self._now()), dict(notes.texts))):
            self._narrator.tell(self.wording.founded.format(path=layout.self_path(language, "CORE")))
            return True
        else:
            self._narrator.tell(self.wording.changed)
        return False
