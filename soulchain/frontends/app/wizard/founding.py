"""The founding interview for a page, which shows any question and the whole draft. The soul holds all its state."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime

from soulchain.base.errors import UserError
from soulchain.companion.founding.drafter import ModelDrafter
from soulchain.companion.founding.notes import LANGUAGE, InterviewNotes, cleaned, notes_of
from soulchain.companion.founding.steps import A_NAME, AN_AXIOM, AN_IDENTITY, FoundingSteps, form_of
from soulchain.companion.founding.wording import NAME, written_out
from soulchain.companion.mind.founding import AXIOMS_MAX, AXIOMS_MIN, Character
from soulchain.features.companion.api import GetSetup
from soulchain.features.founding.api import GetFounding
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.wizard import api
from soulchain.frontends.app.wizard.api import AskedQuestion, InterviewState
from soulchain.rpc.router import Route, route


class PageInterview:
    def __init__(self, node: OwnNode) -> None:
        self._node = node

    def routes(self) -> list[Route]:
        return [
            route(api.OpenInterview).to(self.open),
            route(api.TranslateQuestions).to(self.translate),
            route(api.AnswerQuestion).to(self.answer),
            route(api.DraftCharacter).to(self.draft),
            route(api.ReviseCharacter).to(self.revise),
        ]

    def open(self, language: str) -> InterviewState:
        def begin(steps: FoundingSteps) -> None:
            named = steps.fitted(language, A_NAME)
            if named and steps.notes.texts.get(LANGUAGE) != (
                known.language if (known := written_out(named)) else named
            ):
                steps.keep_language(named)

        return self._sit(begin)

    def translate(self) -> dict[str, str]:
        found: dict[str, str] = {}
        self._sit(lambda steps: found.update(steps.translations()))
        return found

    def answer(self, key: str, answer: str) -> InterviewState:
        def keep(steps: FoundingSteps) -> None:
            if key not in (each.key for each in steps.wording.questions):
                raise UserError("The interview has no such question. Reload the page.")
            if (text := steps.fitted(answer, form_of(key))) != steps.notes.texts.get(key):
                steps.keep_answer(key, text)

        return self._sit(keep)

    def draft(self, is_in_own_words: bool) -> InterviewState:
        if is_in_own_words:
            return self._sit(lambda steps: steps.keep(notes_of(steps.notes.in_own_words())))
        return self._sit(lambda steps: steps.draft(rejected=steps.notes.draft.axioms))

    def revise(
        self, name: str, identity: str, axioms: list[str], based_on: dict[str, str], is_approved: bool
    ) -> InterviewState:
        def keep(steps: FoundingSteps) -> None:
            kept = tuple(filter(None, (steps.fitted(each, AN_AXIOM) for each in axioms)))
            if len(kept) > AXIOMS_MAX:
                steps.tell_bounds()
                return
            character = Character(steps.fitted(identity, AN_IDENTITY) or steps.notes.draft.identity, kept)
            revised = notes_of(character) | {NAME: steps.fitted(name, A_NAME)}
            steps.notes = InterviewNotes(based_on)
            if steps.keep(revised) and is_approved:
                steps.notes = InterviewNotes({k: text for k, text in (based_on | revised).items() if text is not None})
                steps.found()

        return self._sit(keep)

    def _sit(self, work: Callable[[FoundingSteps], object]) -> InterviewState:
        ask, remarks = self._node.ask, _Remarks()
        model = ask(GetSetup()).model
        drafter = ModelDrafter(self._node.backend, model) if model else None
        steps = FoundingSteps(ask, remarks, drafter, lambda: datetime.now().astimezone())
        if not ask(GetFounding()).obstacle:
            steps.read()
            work(steps)
        notes = InterviewNotes((founding := ask(GetFounding())).notes)
        wording, texts = notes.wording, notes.texts
        questions = [
            AskedQuestion(
                each.key,
                wording.heading_of(wording.round_of(each)),
                each.text,
                cleaned(texts[each.key]) if each.key in texts else None,
            )
            for each in wording.questions
        ]
        return InterviewState(
            founding.obstacle,
            founding.awaits_sync,
            founding.notes,
            wording.code,
            needs_translation=not written_out(notes.language),
            questions=questions,
            name=notes.name,
            identity=notes.draft.identity,
            axioms=list(notes.draft.axioms),
            axioms_range=(AXIOMS_MIN, AXIOMS_MAX),
            model=model.label if model else "",
            remarks=remarks.told,
            is_outdated=steps.wording.changed in remarks.told,
        )


class _Remarks:
    """A `Narrator`. The page knows by itself when it waits."""

    def __init__(self) -> None:
        self.told: list[str] = []

    def tell(self, text: str) -> None:
        self.told += filter(None, [text])

    def waiting(self, text: str) -> AbstractContextManager[object]:
        return nullcontext()
