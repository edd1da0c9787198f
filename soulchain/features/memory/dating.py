"""When a note happened, by its front matter or its path. A date that can be read in two ways is not guessed at."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from soulchain import layout
from soulchain.base.soul_paths import inner_of
from soulchain.features.memory import dates, entry

_KEYS_OF_THE_EVENT = ("event", "date", "datum", "recorded")
_KEYS_OF_THE_FILE = re.compile(
    r"(date.?)?created(.?(at|on|date))?|creation.?date|erstellt(.am)?|published|publish.?date|timestamp"
)
_KEYS_OF_A_CHANGE = re.compile(r"(date.?|last.?)?(modified|updated|edited)(.?(at|on|date))?|lastmod|geändert(.am)?")
_YEAR = re.compile(dates.YEAR)
_PLACEHOLDER = re.compile(r"\{\{|<%|^(null|~)$")


class Dating(NamedTuple):
    time: datetime | None
    """It has a zone only if the note gives one."""
    doubt: str = ""
    """Why a date that the note gives was passed over."""


def dating(path: str, front_matter: Mapping[str, str]) -> Dating:
    doubt = ""
    for text, is_surely_a_date in _candidates(inner_of(path), front_matter):
        meanings = dates.readings(text)
        if len(meanings) == 1:
            is_settled = not doubt or any(str(meanings[0].date()) in word for word in doubt.split())
            return Dating(meanings[0], "" if is_settled else doubt)
        if meanings:
            doubt = doubt or dates.ambiguity(text, meanings)
        elif is_surely_a_date:
            doubt = doubt or f"{text[: dates.DATE_LETTERS_MAX]!r} is not understood"
    return Dating(None, doubt)


def is_stamp(key: str, raw: str) -> bool:
    """Whether this front matter only tells when the note was made or changed, as "due" or "born" does not."""
    is_its_key = key in _KEYS_OF_THE_EVENT or _KEYS_OF_THE_FILE.fullmatch(key) or _KEYS_OF_A_CHANGE.fullmatch(key)
    text = entry.scalar(raw)
    return bool(is_its_key and (not text or _PLACEHOLDER.search(text) or dates.readings(text)))


def _candidates(path: str, front_matter: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    """The most telling first: a daily note may have been created on another day than it is named for."""
    for key in _KEYS_OF_THE_EVENT:
        if key in front_matter and (text := entry.scalar(front_matter[key])) and not _PLACEHOLDER.search(text):
            yield text, key != "event" or bool(layout.tier_folder_of(path))  # elsewhere it may name a party
    if _YEAR.search(path):  # which is far quicker to rule out
        name = path.rpartition("/")[2]
        for found in (*re.finditer(dates.WHOLE_DATE, name), *reversed([*re.finditer(dates.WHOLE_DATE, path)])):
            yield found[0], False
    for key, raw in front_matter.items():
        if _KEYS_OF_THE_FILE.fullmatch(key):
            yield entry.scalar(raw), False
