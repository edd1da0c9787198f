"""The traits and the style: how their file reads, what they tell a model, and how they lean recall."""

import json
import unicodedata
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property

from soulchain.base.errors import UserError
from soulchain.base.text import decoded
from soulchain.features.psyche.api import NATURAL, STYLE_LETTERS_MAX, Direction, Setting, Style, Traits

TRAITS = tuple(each.name for each in fields(Traits))
TRAIT_STEP = 0.05
FILE_BYTES_MAX = 64 << 10
LEAN_WEIGHT = 0.2
LEAN_MAX = 0.1
IMPORTANT_FROM = 8

# From the least to the most, each with what it asks of a model.
STYLES = {
    "warmth": {"low": "Keep a matter-of-fact tone.", NATURAL: "", "high": "Speak warmly."},
    "verbosity": {"low": "Keep your answers short.", NATURAL: "", "high": "Answer at length, with detail."},
    "humor": {"none": "Make no jokes.", NATURAL: "", "playful": "Be playful, and joke where it fits."},
    "emoji": {"none": "Use no emoji.", NATURAL: "", "frequent": "Use emoji often."},
}
_POLES = {
    "openness": ("practical, and fond of what is familiar", "curious, and drawn to new ideas"),
    "conscientiousness": ("easygoing and spontaneous", "thorough and orderly"),
    "extraversion": ("reserved and quiet", "outgoing and talkative"),
    "agreeableness": ("blunt, and ready to disagree", "gentle and cooperative"),
    "neuroticism": ("steady, and hard to unsettle", "sensitive, and quick to worry"),
}
_DEGREES = ((0.35, "very "), (0.15, ""), (0.0, "a little "))
_MEND = 'Mend it, or run "soulchain personality --reset".'
_SPELLINGS = {"humour": "humor", "humor_style": "humor", "emoji_usage": "emoji"}


@dataclass(frozen=True)
class Personality:
    traits: Traits = field(default_factory=Traits)
    style: Style = field(default_factory=Style)
    problems: tuple[str, ...] = ()

    @classmethod
    def read(cls, content: bytes) -> "Personality":
        """People edit the file, so what is wrong with one value leaves the others standing."""
        traits, style, problems = dict[str, float](), dict[str, str](), list[str]()
        try:
            given = _object_in(content)
        except UserError as error:
            return cls(problems=(str(error),))
        for name, value in given.items():
            try:
                facet, setting = checked(name, value)
            except UserError as error:
                problems.append(str(error))
            else:
                style.update({facet: setting}) if isinstance(setting, str) else traits.update({facet: setting})
        return cls(Traits(**traits), Style(**style), tuple(problems))

    @property
    def settings(self) -> dict[str, Setting]:
        return asdict(self.traits) | asdict(self.style)

    @cached_property
    def description(self) -> list[str]:
        lines = []
        for trait, value in asdict(self.traits).items():
            if distance := round(abs(value - 0.5), 2):
                degree = next(word for least, word in _DEGREES if distance >= least)
                lines.append(f"- You are {degree}{_POLES[trait][value > 0.5]} ({trait} {value:g} of 1).")
        for facet, word in asdict(self.style).items():
            if line := STYLES[facet].get(word, f"Your {facet}: {json.dumps(word, ensure_ascii=False)}."):
                lines.append(f"- {line}")
        return lines

    def lean(self, tier: str | None, importance: int, emotion: float, source: str | None) -> float:
        """The factor for a memory's score. It stays close to 1, so that relevance leads."""
        traits = self.traits
        pull = (
            (traits.openness - 0.5) * (tier in ("semantic", None))
            + (traits.conscientiousness - 0.5) * (tier == "procedural" or importance >= IMPORTANT_FROM)
            + (traits.extraversion - 0.5) * (tier == "episodic")
            + (traits.agreeableness - 0.5) * (source == "user")
            + (traits.neuroticism - 0.5) * emotion
        )
        return 1 + max(-LEAN_MAX, min(LEAN_MAX, LEAN_WEIGHT * pull))


def checked(name: str, value: object) -> tuple[str, Setting]:
    """A facet and its value, in their own spelling."""
    facet = _facet_of(name)
    if facet in TRAITS:
        with suppress(ValueError, OverflowError):
            is_numeric = isinstance(value, int | float | str) and not isinstance(value, bool)
            if is_numeric and 0 <= (number := float(str(value).replace(",", "."))) <= 1:
                return facet, abs(number)
        raise UserError(f"{facet} cannot be {value!r:.40}. Give a number from 0 to 1.")
    if facet not in STYLES:
        raise UserError(f"A personality has no {name!r:.40}. Choose from {', '.join([*TRAITS, *STYLES])}.")
    words = " ".join(value.split()) if isinstance(value, str) else ""
    if not (0 < len(words) <= STYLE_LETTERS_MAX and is_plain(words) and any(map(str.isalpha, words))):
        raise UserError(
            f"{facet} cannot be {value!r:.40}. Give {', '.join(STYLES[facet])}, "
            f"or words of your own in at most {STYLE_LETTERS_MAX} letters."
        )
    keyword = unicodedata.normalize("NFKC", words).lower().rstrip(".")
    return facet, keyword if keyword in STYLES[facet] else words


def is_plain(text: str) -> bool:
    """Emoji, and scripts such as Persian, need their joiners."""
    return text.replace("\u200c", "").replace("\u200d", "").isprintable()


def readable(given: dict[str, Setting]) -> dict[str, Setting]:
    """Without what no personality can hold."""
    settings = dict[str, Setting]()
    for name, value in given.items():
        with suppress(UserError):
            settings.update([checked(name, value)])
    return settings


def stepped(facet: str, value: Setting, direction: Direction) -> Setting:
    """One step on, or the same at the end of the scale. The owner's own words stand for its middle."""
    sign = 1 if direction == "more" else -1
    if not isinstance(value, str):
        return max(0.0, min(1.0, round(value + sign * TRAIT_STEP, 4)))
    scale = list(STYLES[facet])
    place = scale.index(value if value in scale else NATURAL) + sign
    return scale[place] if 0 <= place < len(scale) else value


def rewritten(content: bytes, settings: dict[str, Setting]) -> bytes:
    """It names only the facets that were ever set, so that devices apart can each set another."""
    try:
        given = _object_in(content)
    except UserError:
        if not settings.keys() >= {*TRAITS, *STYLES}:
            raise  # or what the owner has written there would be lost
        given = {}
    kept = {name: value for name, value in given.items() if name in settings or _facet_of(name) not in settings}
    return json.dumps(kept | settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _facet_of(name: str) -> str:
    facet = name.strip().lower()
    return _SPELLINGS.get(facet, facet)


def _object_in(content: bytes) -> dict[str, object]:
    if len(content) > FILE_BYTES_MAX:
        raise UserError(f"The personality's file is over {FILE_BYTES_MAX >> 10} kB. {_MEND}")
    text = decoded(content)
    try:
        given = json.loads(text) if text.strip() or (content and not text) else {}
    except (ValueError, RecursionError) as error:
        raise UserError(f"The personality's file is not valid JSON ({error}). {_MEND}") from None
    if not isinstance(given, dict):
        raise UserError(f"The personality's file is not a JSON object. {_MEND}")
    return given
