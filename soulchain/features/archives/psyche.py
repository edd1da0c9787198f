"""The psyche in soul-protocol's terms. An export changes only those imported fields that have moved on."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeGuard

import msgspec

from soulchain.features.archives.entries import OUR_FIELD
from soulchain.features.archives.members import SOUL, Fields, Members, ShapeError, dump, load_object, whole
from soulchain.features.psyche.api import BOND_AT_FIRST, NATURAL, STYLE_LETTERS_MAX, Heritage, Mood, Psyche, Setting

SELF_MODEL = "memory/self_model.json"
STATE_COPY = "state.json"
DNA_COPY = "dna.md"
EVIDENCE_MAX = 1 << 31

_STYLE_NAMES = {"warmth": "warmth", "verbosity": "verbosity", "humor": "humor_style", "emoji": "emoji_usage"}
_MOODS = {
    "satisfied": Mood(0.5, 0.4),
    "excited": Mood(0.6, 0.8),
    "contemplative": Mood(0.0, 0.3),
    "curious": Mood(0.2, 0.7),
    "focused": Mood(0.1, 0.6),
    "tired": Mood(-0.3, 0.2),
    "concerned": Mood(-0.4, 0.6),
}
_MOOD_NAMES = {mood.label: name for name, mood in reversed(_MOODS.items())}


def heritage_in(members: Members) -> Heritage:
    """What has another shape than soul-protocol's is passed over. It stays in the soul with the rest."""
    soul = load_object(members, SOUL)
    style, bond = _at(soul, "dna", "communication"), _at(soul, "identity", "bond")
    given = _at(soul, "dna", "personality") | {ours: style.get(theirs) for ours, theirs in _STYLE_NAMES.items()}
    personality: dict[str, Setting] = {
        name: value for name, value in given.items() if isinstance(value, str) or _is_within(value, 1)
    }
    strength = bond.get("bond_strength")
    is_bonded = _is_within(strength, 100) and (strength != BOND_AT_FIRST or bond.get("interaction_count"))
    return Heritage(personality, _mood_in(_at(soul, "state")), strength if is_bonded else None, _evidence_in(members))


def with_psyche(members: Members, psyche: Psyche, *, was_imported: bool) -> Members:
    members, soul = dict(members), load_object(members, SOUL)
    if psyche.path or not was_imported:
        before = dump(soul)
        _put_personality(soul, psyche)
        if dump(soul) != before:
            members.pop(DNA_COPY, None)  # a rendering for people, which would now be wrong
    if psyche.days_silent is not None:
        bond = _place(soul, "identity", "bond")
        if not (_is_within(held := bond.get("bond_strength"), 100) and round(held, 1) == psyche.bond):
            bond["bond_strength"] = psyche.bond
        if psyche.days_talked and not _is_within(bond.get("interaction_count"), EVIDENCE_MAX, psyche.days_talked):
            bond["interaction_count"] = psyche.days_talked
    if psyche.days_talked:
        _place(soul, "state").update({"mood": _MOOD_NAMES[psyche.mood.label], OUR_FIELD: asdict(psyche.mood)})
        members |= {STATE_COPY: dump(soul["state"])} if STATE_COPY in members else {}
    known = _evidence_in(members)
    if grown := [each for each in psyche.self_model if each.evidence > known.get(each.domain, 0)]:
        images = _place(model := load_object(members, SELF_MODEL), "self_images")
        for each in grown:
            name = each.domain.replace(" ", "_")
            images[name] = {"domain": name, "confidence": each.confidence, "evidence_count": each.evidence}
        members[SELF_MODEL] = dump(model)
    return members | {SOUL: dump(soul)}


def _put_personality(soul: Fields, psyche: Psyche) -> None:
    _place(soul, "dna", "personality").update(asdict(psyche.traits))
    style = _place(soul, "dna", "communication")
    for facet, words in asdict(psyche.style).items():
        was_too_long_to_take = len(str(style.get(name := _STYLE_NAMES[facet]))) > STYLE_LETTERS_MAX
        if not (words == NATURAL and was_too_long_to_take):
            style[name] = words


def _mood_in(state: Fields) -> Mood | None:
    with suppress(msgspec.ValidationError):
        if abs((mood := msgspec.convert(state.get(OUR_FIELD), Mood)).valence) <= 1 and 0 <= mood.energy <= 1:
            return mood
    return _MOODS.get(str(state.get("mood")))


def _evidence_in(members: Members) -> dict[str, int]:
    """By domain. soul-protocol names a new one after the two longest words of a message, which means nothing."""
    try:
        model = load_object(members, SELF_MODEL)
    except ShapeError:
        return {}
    evidence = {}
    for name in _at(model, "self_images"):
        count, keywords = _at(model, "self_images", name).get("evidence_count"), _at(model, "domain_keywords").get(name)
        words = name.split("_")
        is_made_up = len(words) == 2 and isinstance(keywords, list) and all(word in keywords for word in words)
        if _is_within(count, EVIDENCE_MAX) and not is_made_up:
            evidence[whole(" ".join(words))] = int(count)
    return evidence


def _at(fields: Fields, *keys: str) -> Fields:
    for key in keys:
        fields = inner if isinstance(inner := fields.get(key), dict) else {}
    return fields


def _place(fields: Fields, *keys: str) -> Fields:
    """Like `_at`, but what is missing is made."""
    for key in keys:
        fields[key] = inner = _at(fields, key)
        fields = inner
    return fields


def _is_within(value: Any, most: float, least: float = 0) -> TypeGuard[float]:
    return type(value) in (int, float) and least <= value <= most
