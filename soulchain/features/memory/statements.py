"""When two sentences say the same: most of their words agree, and so do their numbers and whether they deny."""

import re
from typing import NamedTuple

from soulchain.features.memory.words import Analyzer

ALIKE = 0.6
USER, AGENT = "User: ", "Agent: "

_DENIAL = re.compile(
    r"\b(?:no|not|never|cannot|nicht|nie|niemals|kein\w*|не|нет|никогда)\b|n['’]t\b|[不没]|ない", re.IGNORECASE
)
_SPEAKER = re.compile(r"\b(?:i|my|we|our|ich|mein\w*|wir|unser\w*|я|мо[йяи]|меня|мы)\b|[我私]", re.IGNORECASE)
_LISTENER = re.compile(r"\b(?:you|your|du|dir|dich|dein\w*|ты|тебе|тебя)\b|你", re.IGNORECASE)
_DENIED = "¬"
_SMALL_TALK = """ok okay yes yeah yep sure thanks thank please hi hello hey bye goodbye good great fine nice cool
welcome morning night today really well think know see let help lol hmm oh right got sounds wow awesome definitely lot
ja nein danke bitte hallo tschüss gut guten morgen tag nacht gern gerne klar alles genau heute wirklich привет спасибо
пока хорошо"""


class Gist(NamedTuple):
    terms: frozenset[str]

    def is_like(self, other: "Gist") -> bool:
        return self.likeness(other) >= ALIKE

    def likeness(self, other: "Gist") -> float:
        differing = self.terms ^ other.terms
        if not self.terms or any(term == _DENIED or term[0].isdigit() for term in differing):
            return 0.0
        return 1 - len(differing) / len(self.terms | other.terms)


class StatementReader:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._small_talk = analyzer.content_terms(_SMALL_TALK)

    def gist(self, text: str) -> Gist:
        terms = self._analyzer.content_terms(_DENIAL.sub(" ", text)) - self._small_talk
        return Gist(terms | {_DENIED} if terms and _DENIAL.search(text) else terms)


def is_personal(sentence: str) -> bool:
    """Whether its speaker tells something of their own."""
    return bool(_SPEAKER.search(sentence)) and not sentence.endswith(("?", "？"))


def is_claim(sentence: str) -> bool:
    """Questions are not, nor are the cheers and courtesies that every conversation repeats."""
    is_chatter = sentence.endswith(("?", "？", "!", "！")) or _LISTENER.search(sentence)
    return not is_chatter or is_personal(sentence)


def exchange(user: str, agent: str) -> str:
    return f"{USER}{user}\n{AGENT}{agent}" if agent else f"{USER}{user}"


def users_lines(lines: list[str]) -> list[str]:
    """What an episode says, without headings or the agent's side. An agent repeating itself is no evidence."""
    said, is_agent = [], False
    for line in lines:
        is_agent = line.startswith(AGENT) or (is_agent and not line.startswith(USER))
        if not is_agent and not line.startswith("#"):
            said.append(line.removeprefix(USER))
    return said
