"""Which beliefs a new statement ends or repeats. A claimant proposes that, and it counts only if the words allow it."""

from collections.abc import Iterable

from soulchain.features.learning.beliefs import Tenet, matters_of
from soulchain.features.learning.journal import Told
from soulchain.features.learning.rules import plain_claim
from soulchain.features.learning.terms import cues_of, terms_of
from soulchain.features.memory import speech
from soulchain.features.memory.words import is_english_or_german


def related(text: str, current: list[Tenet], limit: int) -> list[Tenet]:
    """The few that it is likeliest to end. A change may share no word with a belief, so any that can change may do."""
    terms, cues = terms_of(text), cues_of(text)

    def likelihood(held: Tenet) -> tuple[float, int]:
        told, own = held.first, terms_of(held.first.text)
        may_change = bool(told.topic and told.kind == "fact") + 0.8 * (told.kind in ("question", "problem"))
        return 4 * len(own & terms) / (len(own) or 1) + 2 * bool(own & cues) + may_change, held.mentions[-1].order

    return sorted(current, key=likelihood, reverse=True)[:limit]


def may_end(new: Told, old: Told) -> bool:
    """So that a careless model cannot put away "I live in Bonn" for "I like tea"."""
    if new.about and old.about and new.about.casefold() != old.about.casefold():
        return False
    own, others = terms_of(new.text), terms_of(old.text)
    if new.kind == "question" != old.kind:
        return False
    if bool(new.about) != bool(old.about):  # "Ana lives in Rome" does not end "I live in Bonn"
        name = terms_of(new.about or old.about)
        return name <= own & others or (not new.about and not speech.names_its_speaker(new.text) and bool(own & others))
    if (sure := _sure_topic(new)) and (other := _sure_topic(old)):
        return sure == other
    if own & others or cues_of(new.text) & others:
        return True
    may_mean_it = speech.tells_of_change(new.text) or speech.points_back(new.text) or not is_english_or_german(new.text)
    is_same_matter = new.topic.casefold() == old.topic.casefold() or not new.topic
    return may_mean_it and (is_same_matter or old.kind in ("question", "problem"))


def may_repeat(new: Told, old: Told) -> bool:
    """Whether it can be the same in other words. One that brings a name, a number or a denial is news."""
    own, others = terms_of(new.text), terms_of(old.text)
    names = _names_in(new.text)
    return (
        (new.kind, new.about.casefold()) == (old.kind, old.about.casefold())
        and terms_of(names) <= others
        and bool(own & others)
        and (own <= others or bool(names))
        and not any(map(speech.tells_of_change, (new.text, old.text)))
        and not speech.is_bound_to_its_day(new.text)
    )


def echoes(new: Told, ended: list[Tenet], current: list[Tenet]) -> list[Tenet]:
    """Those that name an ended value in other words, as "Ana has moved to Riga" does for "Ana lives in Riga"."""
    gone = terms_of(" ".join(_names_in(each.first.text) for each in ended)) - terms_of(f"{new.about} {new.text}")
    return [each for each in current if each.matters & matters_of(new) and gone & terms_of(_names_in(each.first.text))]


def compatible(new: Told, current: Iterable[Tenet]) -> tuple[str, ...]:
    """The beliefs on its matter that stay, since nobody has said that they conflict."""
    matters, sure = matters_of(new), _sure_topic(new)
    return tuple(
        held.first.id
        for held in current
        if held.matters & matters
        and held.first.order <= new.order  # a late remark's reader cannot know that it is the older one
        and not (sure and sure == _sure_topic(held.first))
    )


def _names_in(text: str) -> str:
    """Numbers too."""
    return " ".join(word for word in text.split()[1:] if word[0].isupper() or any(map(str.isdigit, word)))


def _sure_topic(told: Told) -> str:
    return claim.topic.casefold() if (claim := plain_claim(told.text)) and claim.kind == "fact" else ""
