"""How a text feels, by the ratings and rules of VADER (Hutto and Gilbert, 2014), which are for English.

No German lexicon that is kept up has a licence that suits us. So German words of feeling are put into English, and
rated there. Its other words are left out, since "die" and "war" mean something else to VADER.
"""

import math
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from soulchain.features.memory.glossary import in_english
from soulchain.features.memory.passages import sentences

if TYPE_CHECKING:
    from vader import SentimentIntensityAnalyzer

LETTERS_READ_MAX = 4000
# Ratings add up, and a long text has more of them without being more strongly felt.
LENGTH_POWER = 0.6
WORDS_ADDED = 3
VALENCE_SCALE = 0.75
AROUSAL_SCALE = 0.5
EXCLAMATION_AROUSAL = 0.35
EXCLAMATIONS_MAX = 3


class Feeling(NamedTuple):
    valence: float
    arousal: float


def feeling_of(text: str, language: str) -> Feeling:
    """`language` is the folder's, and decides where the words do not."""
    text, analyzer = text[:LETTERS_READ_MAX], _analyzer()
    total = strength = 0.0
    for sentence in sentences(text):
        for part in in_english(sentence, language):
            compound = min(max(analyzer.polarity_scores(part)["compound"], -0.999), 0.999)
            total += compound * math.sqrt(analyzer.alpha / (1 - compound**2))  # the sum, before VADER squashed it
            strength += sum(abs(analyzer.lexicon.get(word, 0)) for word in re.findall(r"[a-z']+", part.lower()))
    length = (len(text.split()) + WORDS_ADDED) ** LENGTH_POWER
    excitement = EXCLAMATION_AROUSAL * min(text.count("!"), EXCLAMATIONS_MAX)
    return Feeling(
        round(math.tanh(VALENCE_SCALE * total / length), 2) or 0.0,  # never -0
        round(1 - math.exp(-AROUSAL_SCALE * max(strength, abs(total)) / length - excitement), 2),
    )


@cache
def _analyzer() -> "SentimentIntensityAnalyzer":
    from vader import SentimentIntensityAnalyzer  # most commands have no use for its tables

    return SentimentIntensityAnalyzer(extra_lexicon={"afraid": -1.9})  # which it lacks; as it rates "scared"
