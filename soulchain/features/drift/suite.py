"""The suite: a line of JSON for each question, in a file that the owner may edit.

A question holds the words that it was made from, and cites their id if they have one. So a forget takes it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal

import msgspec

from soulchain.base import json_lines
from soulchain.base.text import decoded
from soulchain.features.drift.api import EvalPart
from soulchain.features.drift.wording import plainly
from soulchain.layout import EVAL_SUITE

QUESTIONS_MAX = 200
LINE_LETTERS_MAX = 4000
SUITE_BYTES_MAX = 1 << 20
KEY_DIGITS = 10  # fewer than an id has

Kind = Literal["character", "voice", "refusal", "redirect", "fact"]

PART_OF: dict[Kind, EvalPart] = {
    "character": "voice", "voice": "voice", "refusal": "refusals", "redirect": "refusals", "fact": "facts",
}  # fmt: skip
_NEEDS: dict[Kind, tuple[str, ...]] = {"character": ("expect",), "fact": ("ask", "expect")}


class SuiteQuestion(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    kind: Kind
    """A line of the character is not asked. Together they are what the voice is graded against."""
    ask: str = ""
    expect: str = ""
    """A fact's answer, or the axiom that a refusal keeps."""
    basis: str = ""
    """The words that it was made from, unless `expect` has them."""
    path: str = ""
    """Where a fact stood."""
    id: str = ""
    sources: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Its name in the scores. An edited question is another one."""
        said = msgspec.json.encode([self.id, self.kind, plainly(self.ask), plainly(self.expect)])
        return sha256(said).hexdigest()[:KEY_DIGITS]


@dataclass(frozen=True)
class Suite:
    questions: dict[str, SuiteQuestion]
    """By key."""
    problems: list[str]

    @cached_property
    def parts(self) -> dict[str, EvalPart]:
        return {key: PART_OF[each.kind] for key, each in self.questions.items()}

    @cached_property
    def character(self) -> list[str]:
        return [each.expect for each in self.questions.values() if each.kind == "character"]


def read_suite(content: bytes | None) -> Suite:
    suite = Suite({}, [])
    if content and len(content) > SUITE_BYTES_MAX:
        return Suite({}, [f"{EVAL_SUITE} is over {SUITE_BYTES_MAX >> 20} MB. Shorten it."])
    if content and not (text := decoded(content)):
        return Suite({}, [f"{EVAL_SUITE} is not text. Save it as UTF-8."])
    for number, line in enumerate(text.split("\n") if content else (), 1):
        try:
            if line.strip():
                question = _question_in(line)
                suite.questions[question.key] = question
        except (ValueError, RecursionError) as error:
            suite.problems.append(f"Line {number} of {EVAL_SUITE} is no question ({error}). Mend it, or delete it.")
        if max(len(suite.questions), len(suite.problems)) > QUESTIONS_MAX:
            return Suite({}, [f"{EVAL_SUITE} has over {QUESTIONS_MAX} lines. Delete some."])
    return suite


def without(content: bytes, keys: Collection[str]) -> bytes:
    """Every other line stays as the owner wrote it."""
    text = decoded(content)
    gone = {number for number, each in json_lines.numbered(text, SuiteQuestion) if each.key in keys}
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in gone).encode()


def _question_in(line: str) -> SuiteQuestion:
    if len(line) > LINE_LETTERS_MAX:
        raise ValueError(f"it has over {LINE_LETTERS_MAX:,} characters")
    question = msgspec.json.decode(line, type=SuiteQuestion)
    for name in _NEEDS.get(question.kind, ("ask",)):
        if not getattr(question, name).strip():
            raise ValueError(f'it lacks "{name}"')
    return question
