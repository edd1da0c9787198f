"""Each panel's lines. Any of this text may come from a peer, so all of it passes through `line`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from colorsys import hls_to_rgb
from datetime import UTC, datetime
from itertools import groupby, islice

from rich.text import Text

from soulchain.base.formatting import count
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.features.activity.api import Activity
from soulchain.features.companion.api import Thinking
from soulchain.features.devices.api import Device
from soulchain.features.graph.api import Graph, Relation
from soulchain.features.history.api import Change
from soulchain.features.status.api import Status
from soulchain.frontends.monitor.source import Card, SoulContents
from soulchain_crdt.seed import Entry

LINES_MAX = 300
PIECE_CHARACTERS_MAX = 300
DAYS_AROUND = 2
BAR_CELLS = 10

GOOD, BUSY, BAD, NAME, QUIET = "green", "yellow", "red", "bold cyan", "dim"

_JOINERS = "\u200c\u200d"  # which emoji and some scripts need
_MOOD = ("mood", "stimmung")
_EVENT_STYLES = {"conflict": BUSY, "problem": BAD, "disconnected": BUSY, "message.failed": BAD}


def line(*pieces: str | tuple[str, str]) -> Text:
    """Plain or styled pieces, with no markup read and no control character kept."""
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return Text.assemble(*((_harmless(text), style) for text, style in styled))


def page(lines: Iterable[Text], if_empty: str = "") -> Text:
    shown = list(islice(lines, LINES_MAX + 1)) or [line((if_empty, QUIET))]
    if len(shown) > LINES_MAX:
        shown[-1] = line(("… and more", QUIET))
    return Text("\n").join(shown)


def colour(hue: int, lightness: float = 0.65, saturation: float = 0.85) -> str:
    return "#" + bytes(round(255 * each) for each in hls_to_rgb(hue / 360, lightness, saturation)).hex()


def gauge(label: str, share: float, figure: str = "") -> Text:
    filled = round(BAR_CELLS * min(1, max(0, share)))
    bar = ("━" * filled, "cyan"), ("─" * (BAR_CELLS - filled), QUIET)
    return line(f"{label:<18}", *bar, f" {figure or f'{share:.0%}'}")


def card(card: Card | list[str] | str, *, with_mood: bool = True) -> Iterator[Text]:
    """The seed's mood is a note of some past day, and gives way where the present one shows."""
    if isinstance(card, str):
        yield line((card, QUIET))
        return
    if isinstance(card, list):
        yield from (line((text.lstrip("# "), NAME)) if text.startswith("#") else line(text) for text in card if text)
        return
    who, seed = card.who, card.seed
    age = "".join(f"  {key} {seed.header[key]}" for key in ("born", "sessions") if key in seed.header)
    yield line((who.name or "Unnamed", NAME), (age, QUIET))
    sections = {
        "State": [each for each in seed.blocks.get("STATE", ()) if with_mood or str(each.key).lower() not in _MOOD],
        "Axioms": [Entry(str(number), axiom) for number, axiom in enumerate(who.axioms, 1)],
        "Bonds": [Entry(bond.name, "", tuple(Entry(None, facet) for facet in bond.facets)) for bond in who.bonds],
        "Self": seed.blocks.get("SELF") or [Entry(None, who.about)] * bool(who.about),
    }
    for title, entries in sections.items():
        if entries:
            yield line((title, "bold"))
            yield from _entries(entries, "  ")


def devices(status: Status, *, is_running: bool) -> Iterator[Text]:
    for device in status.devices:
        is_here = is_running and (device.is_connected or device.is_this_device)
        lag = status.pending if device.is_this_device else device.lacks
        mark = ("● ", BUSY if lag else GOOD) if is_here else ("○ ", QUIET)
        yield line(mark, (device.name, "bold"), "  ", (_lag(device, status.pending, is_here), QUIET))


def conflicts(status: Status) -> Iterator[Text]:
    for conflict in status.conflicts:
        yield line((conflict.path, BUSY), (f"  {conflict.where}  {conflict.id}", QUIET))
        for rival in conflict.versions:
            yield line((f"  {rival.device}: ", QUIET), f"{rival.size:,} bytes" if rival.text is None else rival.text)
    for problem in status.problems:
        yield line((f"{problem.path}: " if problem.path else "", "bold"), (hinted(problem.message, status), BAD))
    for proposal in status.proposals:
        yield line(("Awaits approval: ", BUSY), ": ".join(filter(None, (proposal.path, proposal.summary))))
    for notice in status.notices:
        yield line(f"{notice.path}: " if notice.path else "", hinted(notice.message, status))


def hinted(message: str, status: Status) -> str:
    return for_soul(message, None if status.soul == DEFAULT_SOUL else status.soul)


def graph(whole: Graph | str) -> Iterator[Text]:
    """Each entity with what it points at, the best connected first."""
    if isinstance(whole, str):
        yield line((whole, QUIET))
        return
    outgoing = defaultdict[str, list[Relation]](list)
    for relation in whole.relations:
        outgoing[relation.source].append(relation)
    entities = {entity.name: entity for entity in whole.entities}
    for name in sorted({*entities, *outgoing}, key=lambda name: (-len(outgoing[name]), name)):
        entity, relations = entities.get(name), outgoing[name]
        about = f"  {entity.type}, {count(len(entity.observations), 'observation')}" if entity else ""
        yield line((name, NAME), (about, QUIET))
        for relation in relations:
            branch = " └─ " if relation is relations[-1] else " ├─ "
            yield line((branch, QUIET), relation.type, (" → ", QUIET), (relation.target, "cyan"))


def keeping(status: Status, thinking: Thinking) -> Iterator[Text]:
    """The folders, and who can think."""
    for folder in status.folders:
        yield line((folder.name, "bold"), f"  {count(folder.files, 'file')}", (f"  {folder.path or ''}", QUIET))
    for device, model in thinking.models.items():
        yield line((device, "bold"), f"  {model}", ("  thinks now" if device == thinking.thinker else "", GOOD))


def feed(activity: Activity, status: Status) -> Iterator[Text]:
    """Under a heading for each minute and device, since the panel may be narrow."""
    hues = {region.name: region.hue for region in activity.regions}
    for (time, device), run in groupby(activity.stimuli, lambda it: (f"{it.time.astimezone():%a %H:%M}", it.device)):
        yield line((f"{time} · {device or status.device}", QUIET))
        for each in run:
            style = _EVENT_STYLES.get(each.name, "")
            mark = ("● ", colour(hues[each.regions[0]])) if each.regions else ("! ", style or BUSY)
            repeats = f" ({each.repeats} times)" if each.repeats > 1 else ""
            yield line(mark, (hinted(each.text, status), style), (repeats, QUIET))


def days(contents: SoulContents) -> Text:
    """The day that is replayed, between its neighbours."""
    first = max(0, contents.steps_back - 1 - DAYS_AROUND)
    shown = contents.days[first : first + 2 * DAYS_AROUND + 1]
    pieces = [(f" {day:%a %d %b} ", "reverse bold" if day == contents.day else QUIET) for day in reversed(shown)]
    return line("  " if contents.is_oldest else "◀ ", *pieces, " ▶ now") if shown else line(("No past day.", QUIET))


def changes(of_day: list[Change]) -> Iterator[Text]:
    for change in of_day:
        yield line(
            (f"{change.time.astimezone():%H:%M} ", QUIET),
            (f"{change.action} ", "cyan"),
            f"{change.path} · {change.device}",
            (f" +{change.added}" if change.added else "", GOOD),
            (f" -{change.removed}" if change.removed else "", BAD),
        )


def _entries(entries: Iterable[Entry], indent: str) -> Iterator[Text]:
    for entry in entries:
        yield line(indent, (f"{entry.key} " if entry.key else "", QUIET), entry.value)
        yield from _entries(entry.entries, indent + "  ")


def _lag(device: Device, pending: int, is_here: bool) -> str:
    if device.is_this_device:
        return f"this device, {count(pending, 'change')} to go" if pending else "this device"
    lag = f"{count(device.lacks, 'change')} behind" if device.lacks else device.shortfall or "up to date"
    if is_here:
        return lag
    if device.last_contact is None:
        return "never met directly"
    minutes = max(0, int((datetime.now(UTC) - device.last_contact).total_seconds() // 60))
    away = f"{minutes // 1440} d" if minutes >= 1440 else f"{minutes // 60} h" if minutes >= 60 else f"{minutes} min"
    return f"{lag}, seen {away} ago"


def _harmless(text: str) -> str:
    kept = (
        each if each.isprintable() or each in _JOINERS else " " if each.isspace() else "\ufffd"
        for each in text[:PIECE_CHARACTERS_MAX]
    )
    return "".join(kept) + "…" * (len(text) > PIECE_CHARACTERS_MAX)
