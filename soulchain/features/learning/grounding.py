"""Judging a claim. Whoever makes one can only point at the user's words, and label them.

What is kept is the user's own sentence, never a claimant's wording of it. Each label is from a fixed list, or is itself
in those words. So there is no field in which an invention could be stored.
"""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from soulchain.features.learning.api import TOPICS, BeliefClaim, BeliefKind
from soulchain.features.learning.remarks import Saying
from soulchain.features.learning.rules import kin_of, plain_claim
from soulchain.features.learning.sentences import Sentence, bare
from soulchain.features.learning.terms import terms_of
from soulchain.features.memory.speech import Act, has_denial, is_bound_to_its_day, names_its_speaker, points_back
from soulchain.features.memory.topics import cue_words
from soulchain.features.memory.words import has_words, is_english_or_german, is_stop_word, names_in

QUOTE_BYTES_MIN = 4
SENTENCES_MAX = 3
LABEL_LETTERS_MAX = 40
LABEL_WORDS_MAX = 3

_THE_OWNER = re.compile(
    r"(?i)(?:the |der |die )?(?:user|owner|person|speaker|self|none|null|i|me|my|myself|we|you|ich"
    r"|nutzer|yo|je|я|我|私)?"
)
_ALSO_NAMES = ("will", "may", "don")
_CUES = {
    "employer": cue_words("work"),
    "occupation": f"{cue_words('work')} become became profession",
    "partner": f"{cue_words('partner')} broke split Schluss",
    "age": "age old turned alt Jahre",
    "birthday": "birthday born Geburtstag geboren",
}


class UnfoundedError(Exception):
    """Its message says why, to whoever made the claim."""


@dataclass(frozen=True)
class Grounded:
    heard: Saying
    text: str
    quote: str
    kind: BeliefKind
    about: str
    relation: str = ""
    topic: str = ""


def grounded(claim: BeliefClaim, batch: list[Saying], known_names: Collection[str]) -> list[Grounded]:
    """One for each remark that says it. Raises `UnfoundedError` if there is none."""
    if len((quote := bare(claim.quote)).encode()) < QUOTE_BYTES_MIN:
        raise UnfoundedError("The quote is too short. Give the user's sentence.")
    found = [(heard, span) for heard in batch if (span := _span_of(quote, heard.sentences))]
    if not found:
        raise UnfoundedError("The quote is not in the user's own words, or is small talk or beside a secret.")
    texts = [bare(" ".join(each.text for each in heard.sentences[span])) for heard, span in found]
    closest = min(texts, key=len)
    return [_judged(claim, *each, known_names) for each, text in zip(found, texts, strict=True) if text == closest]


def _span_of(quote: str, sentences: list[Sentence]) -> slice | None:
    """The fewest sentences that hold it, and of those the shortest."""
    for length in range(1, SENTENCES_MAX + 1):
        spans = (slice(start, start + length) for start in range(len(sentences) - length + 1))
        texts = ((bare(" ".join(each.text for each in sentences[span])), span) for span in spans)
        if holding := [(len(text), span.start, span) for text, span in texts if quote in text]:
            return min(holding)[2]
    return None


def _judged(claim: BeliefClaim, heard: Saying, span: slice, known_names: Collection[str]) -> Grounded:
    quoted = heard.sentences[span]
    for sentence in quoted:
        _check_mood(sentence, claim.kind)
    text = quoted[0].part_with(claim.quote) if len(quoted) == 1 else _joined(quoted)
    name = "" if _THE_OWNER.fullmatch(claim.about.strip()) else claim.about
    if not (about := _name_in(text, name, known_names)) and _is_a_thing(text, name):
        name = ""
    if (name and not about and not names_its_speaker(text)) or (not name and points_back(text)):
        # "She moved to Lyon" is kept with the sentence that says who.
        for start in range(span.start, max(0, span.stop - SENTENCES_MAX) - 1, -1):
            if (wider := _joined(heard.sentences[start : span.stop])) != text:
                text, about = wider, _name_in(wider, name, known_names)
                if about or not name:
                    break
    if name and not about:
        raise UnfoundedError("The quoted words do not name that person.")
    return _labelled(Grounded(heard, text, max(text, _joined(quoted), key=len), "fact", about), claim)


def _labelled(found: Grounded, claim: BeliefClaim) -> Grounded:
    """An interest or a relation stands in the graph without its sentence, so a denial in that leaves a bare fact."""
    text, topic = found.text, claim.topic.strip().casefold()
    if (sure := plain_claim(text)) and sure.kind == "fact":
        if sure.topic and not sure.about:  # whoever is given as the person, such as Bonn or the owner by name
            return replace(found, about="", topic=sure.topic.casefold())
        if claim.kind == "feeling" and not sure.about:  # it would lapse
            return found
    if claim.kind == "interest" and has_denial(text):
        return found
    relation = _label_in(text, claim.relation) if found.about and not has_denial(text) else ""
    if not found.about and kin_of(text) and topic != "partner":
        topic *= claim.kind != "fact"  # my sister's home is not mine
    is_change = bool(claim.replaces or claim.repeats) and not sure and _brings_a_value(found)
    is_listed = claim.kind == "fact" and topic in TOPICS and (is_change or _may_settle(text, topic))
    return replace(
        found,
        kind=claim.kind,
        relation=relation if _is_relation(text, relation, found.about) else "",
        topic=topic if is_listed else _label_in(text, topic),
    )


def _may_settle(text: str, topic: str) -> bool:
    """A wrong topic could end a true belief. In another language, the claimant is trusted with it."""
    cues = _CUES.get(topic) or cue_words(topic)
    return not is_english_or_german(text) or not terms_of(text).isdisjoint(terms_of(cues))


def _brings_a_value(found: Grounded) -> bool:
    """No list has every word for a topic. So a claimant is trusted who also says which belief a new name ends."""
    names = terms_of(names_in(found.text)) - terms_of(found.about)
    return bool(names and (found.about or names_its_speaker(found.text))) and not is_bound_to_its_day(found.text)


def _is_relation(text: str, relation: str, name: str) -> bool:
    """Whether it can be what that person is to the speaker."""
    is_own = re.search(rf"(?i)\b(?:my|our|mein\w*|unser\w*) (?:\w+ )?{re.escape(relation)}", text)
    return bool(relation and not has_words(relation, name) and (is_own or not is_english_or_german(text)))


def _check_mood(sentence: Sentence, kind: BeliefKind) -> None:
    if kind == "question":
        return
    if sentence.act is Act.QUESTION:
        raise UnfoundedError("The user asks this, and does not say that it is so.")
    if sentence.act is Act.REQUEST and kind != "problem":
        raise UnfoundedError("The user asks for a task, and tells nothing lasting.")
    if not sentence.is_meant:
        raise UnfoundedError("The user only supposes this, or takes it back.")


def _joined(sentences: list[Sentence]) -> str:
    return " ".join(each.text for each in sentences)


def _name_in(text: str, name: str, known_names: Collection[str]) -> str:
    """As it was first spelled. A name that is known already may stand in another case, as Russian's do."""
    terms = terms_of(name)
    for known in known_names:
        if known.casefold() == name.casefold() and terms and terms <= terms_of(text):
            return known
    return "" if _is_a_thing(text, name) else _label_in(text, name)


def _is_a_thing(text: str, name: str) -> bool:
    """Whether these words of the text are no name, such as "boat" or "Die Prüfung". Some people write no capitals."""
    first, *others = _label_in(text, name).split() or [""]
    is_phrase = bool(others) and is_stop_word(first) and first.casefold() not in _ALSO_NAMES
    return is_phrase or (first.islower() and not text.islower())


def _label_in(text: str, label: str) -> str:
    """The label in the text's own spelling, or "". It has only letters, digits and what joins them, as a path may."""
    label = " ".join(unicodedata.normalize("NFC", label).split())
    is_plain = all(unicodedata.category(each)[0] in "LMN" or each in " -'’" for each in label)
    is_short = len(label) <= LABEL_LETTERS_MAX and label.count(" ") < LABEL_WORDS_MAX and bare(label) != bare(text)
    if not (is_plain and is_short and label[:1].isalnum() and has_words(text, label)):
        return ""
    spellings = re.finditer(re.escape(label), text := unicodedata.normalize("NFC", text), re.IGNORECASE)
    found = min(spellings, key=lambda each: text[: each.start()][-1:].isalpha(), default=None)  # "Ana", not "banana"
    return found[0] if found else ""
