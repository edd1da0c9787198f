"""The wizard's requests, and their answers."""

from dataclasses import dataclass

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Choices:
    """What the user has chosen so far. None of it is secret."""

    step: str = "language"
    language: str = ""
    folder: str = ""
    device: str = ""
    question: int | None = None
    """The interview's open one. Its answer is saved as it is typed, and so may be only half of one."""


@dataclass(frozen=True)
class WizardState:
    choices: Choices
    has_soul: bool
    is_creator: bool
    """Whether this wizard has made the soul. Only then does it show the words."""
    about_the_dht: str
    """Empty unless the node is going to use the public one."""
    may_keep_to_lan: bool


@dataclass(frozen=True)
class FolderSurvey:
    path: str
    exists: bool
    is_of_a_soul: bool
    """Then it can only be joined, and is not looked into before the words are known."""
    files: int
    size_bytes: int
    taken: list[str]
    left_out: list[tuple[str, str]]
    """Paths, each with the reason. Both lists hold only the first few."""
    left_out_count: int


@dataclass(frozen=True)
class SoulWords:
    words: list[str]
    code: list[list[int]]


class GetWizard(Request[WizardState | None]):
    """None if there is a soul, and no wizard to go on with."""


class KeepChoices(Request[None]):
    choices: Choices


class FinishWizard(Request[None]):
    pass


class SuggestFolders(Request[list[str]]):
    typed: str


class SurveyFolder(Request[FolderSurvey]):
    """What would enter a new soul, or with words the one that they open. It changes nothing."""

    folder: str
    device: str
    words: str | None


class MakeSoul(Request[None]):
    """With words, it joins."""

    choices: Choices
    words: str | None
    keeps_to_lan: bool


class ShowWords(Request[SoulWords]):
    pass


@dataclass(frozen=True)
class AskedQuestion:
    key: str
    heading: str
    text: str
    answer: str | None


@dataclass(frozen=True)
class InterviewState:
    """The interview as it stands."""

    obstacle: str
    awaits_sync: bool
    notes: dict[str, str]
    """To be given back as `based_on`."""
    code: str
    """Of the language that the questions are in."""
    needs_translation: bool
    questions: list[AskedQuestion]
    name: str
    identity: str
    axioms: list[str]
    axioms_range: tuple[int, int]
    model: str
    remarks: list[str]
    is_outdated: bool
    """Whether the request was made from notes that have changed, and so did nothing."""


class OpenInterview(Request[InterviewState]):
    language: str


class TranslateQuestions(Request[dict[str, str]]):
    pass


class AnswerQuestion(Request[InterviewState]):
    key: str
    answer: str


class DraftCharacter(Request[InterviewState]):
    is_in_own_words: bool


class ReviseCharacter(Request[InterviewState]):
    """`is_approved` also founds the soul, after which there is an obstacle."""

    name: str
    identity: str
    axioms: list[str]
    based_on: dict[str, str]
    is_approved: bool
