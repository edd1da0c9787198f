"""A remark, cut only where no meaning is lost. A belief is made of whole pieces, so it cannot shed a "not" or an "if".

A quotation is never cut open. Code and lines that quote someone else are left out.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from soulchain.features.memory.masking import MASK, mask
from soulchain.features.memory.speech import (
    LETTERS_READ_MAX,
    Act,
    act_of,
    has_form_of_a_question,
    is_hypothetical,
    is_qualified,
)
from soulchain.features.memory.statements import without_padding
from soulchain.features.memory.timers import without_stamps

SENTENCE_LETTERS_MAX = 500

_NOT_OWN = re.compile(r"(```|~~~).*?(?:\1|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTATION = r'"[^"]*"|“[^“”]*”|„[^“”]*[“”]|«[^»]*»|»[^«]*«|「[^」]*」|『[^』]*』'
_ABBREVIATION = r"\b(?:[^\W\d_]|\d\d?(?=\. [A-ZÄÖÜ]\w+ \d)|(?i:dr|mrs?|ms|prof|st|sra?|bzw|ca|vs|nr))\."
# A line that ends in a colon introduces the rest of its paragraph, and one in lower case goes on from the line before.
_GOES_ON = r"[:：][ \t]*\n+(?:[^\n]+\n)*[^\n]*(?=[^\n])|(?<=[\w,])\n(?=[a-z])|\.\.\.+"
_END = re.compile(rf"{_QUOTATION}|{_ABBREVIATION}|{_GOES_ON}|(?P<end>[.!?؟।]+(?=\s)|[。！？]+|\n)")
_SUBJECT = r"(?:I|[Mm]y|we|[Ii]ch|meine?|wir|I['’]m) "
_JOINT = re.compile(rf",? (?:and|but|und|aber) (?={_SUBJECT})")
_JOINT_OR_COMMA = re.compile(rf"{_JOINT.pattern}|, (?={_SUBJECT})")
_ASKED = re.compile(r"[?？؟][!\W]*\Z|\A¿|[吗嗎]\W*\Z|[でま]すか\W*\Z")
_TAKEN_BACK = re.compile(
    r"(?i)\W*(?:(?:no|nah|haha|lol),? )?(?:(?:i'm |i was )?(?:just |only )?(?:kidding|joking)|jk|not really|i wish"
    r"|(?:war |das war )?(?:nur )?(?:ein )?(?:spaß|scherz|witz)|schön wär['’]?s|es broma|je plaisante"
    r"|шучу|шутка|开玩笑\w*)\W*"
)
_MARKS = str.maketrans(dict.fromkeys("‘’‚‛`´“”„‟«»\"'", "") | dict.fromkeys("‐‑–—", "-"))


@dataclass(frozen=True)
class Sentence:
    text: str
    act: Act
    is_meant: bool
    """False for what is only imagined, or is taken back at once."""

    @property
    def parts(self) -> list[str]:
        """Of "I moved to Lyon and my sister has a dog" the two halves, since one may outlast the other."""
        is_a_list = re.match(_SUBJECT, self.text)  # and not "According to Tom, I am rich"
        parts = (_JOINT_OR_COMMA if is_a_list else _JOINT).split(self.text)
        are_clauses = all(len(re.split("[ '’]", part)) > 2 for part in parts)
        return parts if are_clauses and not is_qualified(self.text) else [self.text]

    def part_with(self, quote: str) -> str:
        return next((part for part in self.parts if bare(quote) in bare(part)), self.text)


def own_sentences(text: str) -> list[Sentence]:
    """Those that could be learned from: no small talk, and none with a secret."""
    own = without_stamps(_NOT_OWN.sub("\n", mask(text[: 2 * LETTERS_READ_MAX]).text))
    said = list(_split(own[:LETTERS_READ_MAX]))[: -1 if len(own) > LETTERS_READ_MAX else None]
    found = []
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        if len(sentence) <= SENTENCE_LETTERS_MAX and MASK not in sentence and not _TAKEN_BACK.fullmatch(sentence):
            act = act_of(sentence)
            is_asked = _ASKED.search(sentence) or has_form_of_a_question(without_padding(sentence))
            is_meant = not (is_hypothetical(sentence) or _TAKEN_BACK.fullmatch(following))
            found += [Sentence(sentence, Act.QUESTION if is_asked else act, is_meant)] * (act is not Act.SMALL_TALK)
    return found


def bare(text: str) -> str:
    """For finding a quote, however a model has changed its case, spacing, quotation marks and last stop."""
    plain = unicodedata.normalize("NFKC", text.translate(_MARKS)).casefold()
    return "".join(plain.split()).strip(".,;:!?。、…-")


def _split(text: str) -> Iterator[str]:
    ends = [found.end() for found in _END.finditer(text) if found["end"]]
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if re.search(r"\w", sentence := " ".join(text[start:end].split())):
            yield sentence
