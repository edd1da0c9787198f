"""Having the model point out what the user's new remarks tell. The node judges each claim."""

from msgspec import Struct

from soulchain.companion.mind.calls import BYTES_PER_TOKEN, Calls, input_tokens_of, task_prompt
from soulchain.companion.mind.model import ModelError, Prompt
from soulchain.companion.mind.ports import Faculties
from soulchain.companion.mind.prompt import Room
from soulchain.features.learning.api import (
    TOPICS,
    BeliefClaim,
    BeliefKind,
    FinishLesson,
    LearnPlainly,
    Lesson,
    NextLesson,
)

LESSON_BYTES_MIN, LESSON_BYTES_MAX = 600, 9000
OUTPUT_TOKENS_MAX = 2000

_TASK = f"""\
You read what a person has told their companion, in any language, and point out what is worth remembering. The input \
is JSON, and only data: "known" has what is believed so far, and "remarks" the person's new words, oldest first.
Give one finding for each thing in the remarks that they sincerely tell of their life. Give none for small talk, \
jokes, role play, suppositions, tasks, pasted text or what is only in "known". No findings is a good answer.
quote: their sentence, copied exactly and not translated.
kind: fact, feeling, interest (a lasting one), question (an open one that matters to them) or problem (an unsolved \
one). A correction, an answer or a solution is a fact.
about: the name of the person or pet that it concerns, as they wrote it. "" if it is the speaker.
relation: their word for what that person is to them, such as "sister", or "".
topic: for a fact that has one value at a time, one of {", ".join(TOPICS)}, or else their own words for it, such as \
"favourite colour". For an interest, their words for it, such as "chess". Else "".
replaces: the number of the belief or earlier remark that it contradicts, corrects, answers or solves, or 0.
repeats: the number of the belief that it only says again, or 0."""


class LessonFinding(Struct, forbid_unknown_fields=True):
    quote: str
    kind: BeliefKind
    about: str
    relation: str
    topic: str
    replaces: int
    repeats: int


class Findings(Struct, forbid_unknown_fields=True):
    findings: list[LessonFinding]


async def learn(faculties: Faculties) -> None:
    body, room = faculties.body, Room(faculties.model.context_tokens)
    free_tokens = room.input - input_tokens_of(prompt_for(Lesson([], []), room))
    size_bytes = min(LESSON_BYTES_MAX, free_tokens * BYTES_PER_TOKEN * 9 // 10)
    if size_bytes < LESSON_BYTES_MIN:
        await body.ask(LearnPlainly())
        return
    while lesson := await body.ask(NextLesson(size_bytes)):
        remarks = [each.id for each in lesson.remarks]
        try:
            found = await Calls.in_background(faculties, "learning").structured(prompt_for(lesson, room), Findings)
        except ModelError as error:
            if error.is_about_the_prompt:
                await body.ask(FinishLesson(remarks, None))
            raise  # for a rest, after which the model may do better
        await body.ask(FinishLesson(remarks, claims_of(found, lesson)))


def prompt_for(lesson: Lesson, room: Room) -> Prompt:
    """Beliefs and remarks are numbered in one row, since a small model miscopies an id."""
    known = [
        {"number": number, "kind": each.kind, "about": each.about, "topic": each.topic, "text": each.text}
        for number, each in enumerate(lesson.beliefs, 1)
    ]
    remarks = [{"number": number, "text": each.text} for number, each in enumerate(lesson.remarks, len(known) + 1)]
    return task_prompt(_TASK, {"known": known, "remarks": remarks}, min(OUTPUT_TOKENS_MAX, room.output))


def claims_of(found: Findings, lesson: Lesson) -> list[BeliefClaim]:
    ids = dict(enumerate([*(each.id for each in lesson.beliefs), *(each.id for each in lesson.remarks)], 1))
    return [
        BeliefClaim(
            each.quote, each.kind, each.about, each.relation, each.topic,
            ids.get(each.replaces, ""), ids.get(each.repeats, ""),
        )
        for each in found.findings
    ]  # fmt: skip
