"""The soul's card, as far as its files say. They are written by hand and by models, so any text can be read.

phone/src/ui/model/portrait.ts is its twin, and tests/vectors/cards.json holds both to one reading.
"""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from soulchain import layout
from soulchain.base.provenance import without_citations
from soulchain.base.text import decoded
from soulchain.frontends.profile import fields_of, items_of, lines_of, opening_of, plain, said, section_of
from soulchain_crdt.seed import Entry, read_seed

_PAGES = layout.IDENTITY, layout.SOUL, layout.USER
_CORES = tuple(layout.self_path(language, "CORE") for language in layout.LANGUAGES)
PATHS = (layout.SEED, layout.IMPULSE_STATE, *_CORES, *_PAGES, *(layout.FIRST_WORKSPACE + page for page in _PAGES))

_VALUES = "truths|values|principles|axiom|werte|prinzipien"
# In a block with no sub-blocks, these keys have a person's name as their value, or say something of the last person.
_NAMING = ("mensch", "human", "person", "name")
_DESCRIBING = ("status", "stand", "since", "seit", "role", "rolle", "trust", "vertrauen", "dynamic", "dynamik")
_PAIR = re.compile(r"(?:- )?(.*?)(?::| [—–] )(.*)", re.DOTALL)


@dataclass(frozen=True)
class Acquaintance:
    name: str
    facets: list[str]


@dataclass(frozen=True)
class Portrait:
    """What the files do not say is empty."""

    name: str
    emoji: str
    about: str
    born: str
    mood: str
    axioms: list[str]
    bonds: list[Acquaintance]


def portrait(read: Callable[[str], bytes | None]) -> Portrait:
    def text_of(path: str) -> str:
        return without_citations(decoded(read(path))).replace("\r", "")

    identity, soul, user = (lines_of(text_of(page) or text_of(layout.FIRST_WORKSPACE + page)) for page in _PAGES)
    seed_text, fields = text_of(layout.SEED), fields_of(soul) | fields_of(identity)
    seed = read_seed(seed_text)

    def entries(*blocks: str) -> list[Entry]:
        return [entry for block in blocks for entry in seed.blocks.get(block, ())]

    name = _facet(entries("META", "SELF"), "name") or fields.get("name") or _facet(entries("META"), "project|projekt")
    nature = " · ".join(fields[label] for label in ("creature", "vibe") if label in fields)
    mood = _live_mood(text_of(layout.IMPULSE_STATE)) or _facet(entries("STATE"), "mood|stimmung|zustand|state")
    core = lines_of(next(filter(None, map(text_of, _CORES)), ""))
    return Portrait(
        name="" if name == "unnamed" else name,
        emoji=_start(r"[^\s -~]+", fields.get("emoji", "")),
        about=_facet(entries("SELF"), "identity|bin") or nature or opening_of(soul),
        born=_start(r"\d{4}-\d\d-\d\d", seed.header.get("born", "")),
        mood=re.sub(", *", ", ", mood),
        axioms=_axioms(seed_text, entries("KERN", "CORE"), core, soul),
        bonds=_by_name([*_bonds(entries("BONDS")), *_owner(user)]),
    )


def _axioms(seed: str, entries: list[Entry], core: list[str], soul: list[str]) -> list[str]:
    """A block with no braces holds only the first 500 characters of the core's page."""
    facets = list(map(_source, entries))
    has_braces = re.search(r"(?im)^[ \t]*@(KERN|CORE)[ \t]*\{", seed)
    is_of_facets = has_braces or any(re.match(r"\d+:", facet) for facet in facets)
    own = [axiom for facet in facets if is_of_facets and (axiom := _spoken(re.sub(r"^\d+[:.]", "", facet)))]
    return own or items_of(core) or items_of(facets) or items_of(section_of(soul, _VALUES))


def _facet(entries: Sequence[Entry], keys: str) -> str:
    found = (re.match(rf"(?is)(?:- )?(?:{keys}):(.*)", _source(entry)) for entry in entries)
    return next(filter(None, (_spoken(each[1]) for each in found if each)), "")


def _bonds(entries: Sequence[Entry]) -> list[Acquaintance]:
    bonds: list[Acquaintance] = []
    is_named = False
    for entry in entries:
        facet = _source(entry)
        key, value = pair.groups() if (pair := _PAIR.fullmatch(facet)) else (facet, "")
        if entry.entries:
            bonds.append(Acquaintance(_spoken(key), [_labelled(_source(each)) for each in entry.entries]))
        elif not said(facet):
            continue
        elif key.lower() in _NAMING:
            bonds.append(Acquaintance(_spoken(value), []))
        elif bonds and not facet.startswith("- ") and (is_named or key.lower() in _DESCRIBING):
            bonds[-1].facets.append(_labelled(facet))
        else:
            bonds.append(Acquaintance(_spoken(key), [_spoken(value)]))
        is_named = not entry.entries and (is_named or key.lower() in _NAMING)
    return bonds


def _owner(user: list[str]) -> list[Acquaintance]:
    fields = fields_of(user)
    name = fields.get("name") or fields.get("what to call them") or "You"
    wishes = (said(line) for line in section_of(user, "directives") if line.startswith("- "))
    facets = [*(f"{label}: {value}" for label, value in fields.items() if value != name), *filter(None, wishes)]
    return [Acquaintance(name, facets)] if fields or facets else []


def _by_name(bonds: list[Acquaintance]) -> list[Acquaintance]:
    """Upkeep gives each fact about a person a line of its own, and the founding calls the owner `owner{name:Ada}`."""
    naming = re.compile("(?is)name: (.+)").match
    names = {bond.name.lower(): found[1] for bond in bonds for facet in bond.facets if (found := naming(facet))}
    merged: dict[str, Acquaintance] = {}
    for bond in bonds:
        if name := bond.name and names.get(bond.name.lower(), bond.name):
            known = merged.setdefault(name.lower(), Acquaintance(name, []))
            known.facets.extend(facet for facet in bond.facets if facet and not naming(facet))
    return list(merged.values())


def _live_mood(state: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):  # the seed's mood will do
        return _spoken(json.loads(state)["mood"]["label"])
    return ""


def _source(entry: Entry) -> str:
    if entry.key is None:
        return entry.value
    return f"{entry.key}:{entry.value or ', '.join(map(_source, entry.entries))}"


def _start(pattern: str, text: str) -> str:
    return found[0] if (found := re.match(pattern, text)) else ""


def _labelled(facet: str) -> str:
    return _spoken(re.sub(r"^([^\W\d]+):(?!//)\s*", r"\1: ", facet))


def _spoken(text: str) -> str:
    return plain(re.sub(r"^\s*- ", "", text)).replace("_", " ")
