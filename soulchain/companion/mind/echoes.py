"""Which earlier messages an answer repeats. It cites them, and so is forgotten with them.

To cite every turn of its prompt would have one forget take the rest of the conversation along.
"""

from collections.abc import Iterable

from soulchain.features.chat.turn_api import PastExchange
from soulchain.features.memory.passages import sentences
from soulchain.features.memory.words import Analyzer, names_in

SHARED_TERMS_MIN = 2
SHARE_MIN = 0.4


def echoed_by(answer: str, question: str, earlier: Iterable[PastExchange]) -> list[str]:
    """The ids of those from which it has a name, a number or much of a sentence that is not in its own question."""
    terms_of = Analyzer("en").content_terms
    brought = terms_of(answer) - terms_of(question)

    def is_repeated(sentence: str) -> bool:
        own = terms_of(sentence)
        is_much = len(own & brought) >= max(SHARED_TERMS_MIN, SHARE_MIN * len(own))
        return is_much or not brought.isdisjoint(terms_of(names_in(sentence)))

    return [each.id for each in earlier if any(map(is_repeated, sentences(each.user or each.companion)))]
