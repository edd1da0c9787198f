"""Which beliefs a new statement ends or repeats. A claimant proposes that, and it counts only if the words allow it."""

from collections.abc import Iterable

from soulchain.features.learning.beliefs import Tenet, matters_of
from soulchain.features.learning.journal import Told
from soulchain.features.learning.rules import denied_by, kin_of, plain_claim
from soulchain.features.learning.terms import cues_of, terms_of
from soulchain.features.memory import speech
from soulchain.features.memory.words import is_english_or_german, names_in

_VERBS = "live move back work drive love enjoy now wohne lebe arbeite fahre liebe jetzt"
_REMINDING = "know said told mentioned remember still really course weißt gesagt erwähnt immer wirklich"


def related(text: str, current: list[Tenet], limit: int) -> list[Tenet]:
    """The few that it is likeliest to end. A change may share no word with a fact, so those get half the places."""
    terms, cues = terms_of(text), cues_of(text)

    def likelihood(held: Tenet) -> tuple[float, int]:
        told, own = held.first, terms_of(held.first.text)
        may_change = bool(told.topic and told.kind == "fact") + 0.8 * (told.kind in ("question", "problem"))
        return 4 * len(own & terms) / (len(own) or 1) + 2 * bool(own & cues) + may_change, held.mentions[-1].order

    ranked = sorted(current, key=likelihood, reverse=True)
    changeable = [each for each in ranked if each.first.topic and each.first.kind == "fact"][: limit // 2]
    return list(dict.fromkeys([*changeable, *ranked]))[:limit]


def may_end(new: Told, old: Told, topic: str) -> bool:
    """So that a careless model cannot put away "I live in Bonn" for "I love Bonn". `topic` is the one it gave `new`."""
    if new.kind == "question" != old.kind or not _may_be_one_person(new, old):
        return False
    if (sure := _sure_topic(new)) and (other := _sure_topic(old)):
        return sure == other
    if (denied := denied_by(new.text)) and _sure_topic(old):
        return bool(_value_in(denied) & _value_in(old.text))
    person = terms_of(f"{new.about} {new.relation} {old.relation}")
    is_linked = bool((terms_of(new.text) - person | cues_of(new.text)) & terms_of(old.text))
    is_foreign = not (is_english_or_german(new.text) or (new.text.isascii() and is_english_or_german(old.text)))
    may_mean_it = speech.announces_change(new.text) or is_foreign
    if old.kind in ("question", "problem"):
        return is_linked or may_mean_it or speech.tells_of_change(new.text) or speech.points_back(new.text)
    if old.kind == "fact" and old.topic:
        if old.topic.casefold() in (new.topic.casefold(), topic.strip().casefold()):
            return is_linked or may_mean_it or bool(new.topic)
        return is_linked and speech.tells_of_change(new.text)
    return is_linked or may_mean_it or (new.topic == "partner" and bool(old.relation))


def is_opposite(new: Told, old: Told) -> bool:
    """Whether one says just what the other denies, by the plain rules."""
    if _value_in(new.text).isdisjoint(terms_of(old.text)) or bool(denied_by(new.text)) == bool(denied_by(old.text)):
        return False
    texts = [denied_by(each.text) or each.text for each in (new, old)]
    one, other = (claim and (claim.kind, claim.about, claim.topic.casefold()) for claim in map(plain_claim, texts))
    shorter, longer = sorted(map(_value_in, texts), key=len)
    return bool(one and shorter) and one == other and shorter <= longer


def may_repeat(new: Told, old: Told) -> bool:
    """Whether it can be the same in other words. One that brings a word of its own may be news, and would be lost."""
    own, others = terms_of(new.text) - terms_of(_REMINDING), terms_of(old.text)
    return (
        (new.kind, new.about.casefold()) == (old.kind, old.about.casefold())
        and bool(own)
        and own <= others
        and speech.has_denial(new.text) == speech.has_denial(old.text)
        and not any(map(speech.tells_of_change, (new.text, old.text)))
        and not speech.is_bound_to_its_day(new.text)
    )


def echoes(new: Told, ended: list[Tenet], current: list[Tenet]) -> list[Tenet]:
    """Those that name an ended value in other words, as "Ana has moved to Riga" does for "Ana lives in Riga"."""
    gone = terms_of(" ".join(names_in(each.first.text) for each in ended)) - terms_of(f"{new.about} {new.text}")
    return [each for each in current if each.matters & matters_of(new) and gone & terms_of(names_in(each.first.text))]


def compatible(new: Told, current: Iterable[Tenet]) -> tuple[str, ...]:
    """The beliefs on its matter that stay, since nobody has said that they conflict."""
    matters, sure = matters_of(new), _sure_topic(new)
    return tuple(
        held.first.id
        for held in current
        if held.matters & matters
        and held.first.order <= new.order  # a late remark's reader cannot know that it is the older one
        and not (sure and sure == _sure_topic(held.first) and _may_be_one_person(new, held.first))
    )


def _may_be_one_person(new: Told, old: Told) -> bool:
    if new.about and old.about:
        # My sister Ana is not my colleague Ana. But a girlfriend may become a wife.
        are_namesakes = new.relation and old.relation and new.relation.casefold() != old.relation.casefold()
        return new.about.casefold() == old.about.casefold() and (not are_namesakes or new.topic == "partner")
    shared = terms_of(new.text) & terms_of(old.text)
    if name := terms_of(new.about or old.about):  # "Ana lives in Rome" does not end "I live in Bonn"
        is_by_relation = bool(old.relation) and terms_of(old.relation) <= shared
        is_unnamed = not new.about and (is_by_relation or not speech.names_its_speaker(new.text))
        return name <= shared or new.topic == old.topic == "partner" or (is_unnamed and bool(shared))
    kin, other = (terms_of(kin_of(each.text)) for each in (new, old))
    return kin == other or kin | other <= shared or (not kin and not speech.names_its_speaker(new.text))


def _value_in(text: str) -> frozenset[str]:
    return terms_of(text) - terms_of(_VERBS)


def _sure_topic(told: Told) -> str:
    return claim.topic.casefold() if (claim := plain_claim(told.text)) and claim.kind == "fact" else ""
