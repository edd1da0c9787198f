"""A hit as a reader sees it: its text, and how far to trust it."""

import re
from dataclasses import replace
from datetime import tzinfo

from soulchain.features.memory.api import Hit
from soulchain.features.memory.passages import sentences
from soulchain.features.memory.statements import USER

OUTSIDE_MARK = "[from the web] "

_MARKS = {"web": OUTSIDE_MARK, "model": "[from a model] "}
_OUTSIDE = re.compile(rf"{re.escape(OUTSIDE_MARK)}|\((?:[\d-]{{10}}, )?tool[,)]")
_STANDING = r"(?:[\d-]{10}|user|tool|web|model|confidence [\d.]+), "
_PLACE = re.compile(rf" \((?>{_STANDING})*((?:[^()\n]|\([^()\n]*\))+):(\d{{1,9}})\)$", re.MULTILINE)


def marked(hit: Hit) -> str:
    """One line with the mark first, so that the text cannot pass for the user's, whatever it says."""
    return _MARKS.get(hit.source or "", "") + " ".join(hit.text.splitlines())


def in_zone(hit: Hit, zone: tzinfo | None = None) -> Hit:
    """With its day as it is there. None is this process's zone."""
    hit = replace(hit, later=[in_zone(each, zone) for each in hit.later])
    return replace(hit, time=(time := hit.time.astimezone(zone)), day=time.date()) if hit.time else hit


def standing(hit: Hit) -> list[str]:
    """When it was said, by whom and how surely, as far as that is known."""
    confidence = hit.confidence is not None and f"confidence {hit.confidence:g}"
    return [str(each) for each in (hit.day, hit.source, confidence) if each]


def item(hit: Hit, *, with_place: bool = True) -> str:
    """For a Markdown list. It is one item with what was said later, so that no budget parts the two."""
    return "\n  - later: ".join([f"- {_cited(hit, with_place=with_place)}", *map(_cited, hit.later)])


def items(hits: list[Hit]) -> list[str]:
    """Without those that an earlier one has brought along, or has said on the same day among other things."""
    shown, found = list[Hit](), []
    for hit in hits:
        if not all(any(_says(other, each) for other in shown) for each in (hit, *hit.later)):
            found.append(item(hit))
            shown += [hit, *hit.later]
    return found


def _says(shown: Hit, hit: Hit) -> bool:
    is_source = shown.tier == "episodic" != hit.tier and (shown.day, shown.source) == (hit.day, hit.source)
    is_among = is_source and hit.text in sentences(shown.text.removeprefix(USER))
    return is_among or (shown.path, shown.text) == (hit.path, hit.text)


def places_in(text: str) -> list[tuple[str, int]]:
    """The paths and lines that a list of items cites."""
    return [(path, int(line)) for path, line in _PLACE.findall(text)]


def has_outside_text(text: str) -> bool:
    """Whether any of these items came from the web or from a tool."""
    return bool(_OUTSIDE.search(text))


def paths_in(text: str) -> list[str]:
    return list(dict.fromkeys(path for path, _ in places_in(text)))


def _cited(hit: Hit, *, with_place: bool = True) -> str:
    place = [f"{hit.path}:{hit.line}"] if with_place else []
    return f"{marked(hit)} ({', '.join([*standing(hit), *place])})"
