"""What the mind makes of the psyche, which the node derives."""

import json

from soulchain.features.psyche.api import Mood, Psyche

DOMAINS_MAX = 3
CONFIDENT_FROM = 0.4
CLOSE_FROM = 75
DISTANT_UNDER = 35
LONG_SILENCE_DAYS = 7


def has_moved(mood: Mood, before: Mood) -> bool:
    """Enough to tell of."""
    is_far = abs(mood.valence - before.valence) > 0.1 or abs(mood.energy - before.energy) > 0.15
    return is_far or mood.label != before.label


def standing_of(psyche: Psyche) -> list[str]:
    """Notes on the bond and the self-model, where there is anything to say."""
    notes = []
    if psyche.bond >= CLOSE_FROM:
        notes.append("You two have grown close.")
    elif psyche.bond < DISTANT_UNDER:
        notes.append("You two have grown apart. Do not reproach them for it.")
    if (psyche.days_silent or 0) >= LONG_SILENCE_DAYS:
        notes.append(f"You last talked {psyche.days_silent} days ago.")
    if domains := [each.domain for each in psyche.self_model if each.confidence >= CONFIDENT_FROM][:DOMAINS_MAX]:
        notes.append(f"They often come to you about: {json.dumps(domains, ensure_ascii=False)}.")
    return notes
