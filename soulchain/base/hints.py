"""Making the commands that a message suggests work on the soul that it is about.

Messages are written as if a device had one soul, and each frontend passes them through here. A command is recognised
in double quotes, after "run: ", or indented on a line of its own.
"""

import re

DEFAULT_SOUL = "default"

_COMMAND = re.compile(r'(?:"|\b[Rr]un: |^ +)soulchain (?=[a-z])(?![^"]*--soul\b)')
_SENTENCE_END = re.compile(r"(?<=\. )")
# A soul's name is each device's own choice, so it says nothing about a command that is to be run on another.
_ELSEWHERE = re.compile(r'" there\b|\b[Oo]n (another|both|each (other )?device|the server)\b')


def for_soul(message: str, soul: str | None) -> str:
    """`soul` is None where a command finds it unaided."""
    if soul is None:
        return message
    return "".join(
        sentence if _ELSEWHERE.search(sentence) else _COMMAND.sub(lambda found: f"{found[0]}--soul {soul} ", sentence)
        for sentence in _SENTENCE_END.split(message)
    )
