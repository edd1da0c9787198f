"""Utterances in the one order that every provider and chat template takes."""

from collections.abc import Sequence
from itertools import groupby

from soulchain.companion.mind.model import Utterance

OPENING = Utterance("user", "(The conversation is under way.)")
PROMPTING = Utterance("user", "(Go on.)")


def alternating(utterances: Sequence[Utterance]) -> tuple[Utterance, ...]:
    """None is empty, the user speaks first, and nobody but a tool speaks twice in a row.

    The assistant is not the last either, since a server would refuse that, or continue its sentence.
    """
    turns: list[Utterance] = []
    spoken = (each for each in utterances if each.role == "tool" or each.text.strip() or each.images or each.calls)
    for role, group in groupby(spoken, lambda each: each.role):
        run = list(group)
        text = "\n\n".join(each.text for each in run if each.text.strip())
        images = tuple(image for each in run for image in each.images)
        calls = tuple(call for each in run for call in each.calls)
        turns += run if role == "tool" else [Utterance(role, text, images, calls)]
    if not turns or turns[0].role != "user":
        turns.insert(0, OPENING)
    return (*turns, PROMPTING) if turns[-1].role == "assistant" else tuple(turns)
