"""Each panel's lines. Any of this text may come from a peer, so all of it passes through `line`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice

from rich.text import Text

from soulchain.base.events import Event
from soulchain.base.formatting import count
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.features.devices.api import Device
from soulchain.features.graph.api import Graph, Relation
from soulchain.features.history.api import Change
from soulchain.features.status.api import Status
from soulchain_crdt.seed import Entry, Seed

LINES_MAX = 300
PIECE_CHARACTERS_MAX = 300

GOOD, BUSY, BAD, NAME, QUIET = "green", "yellow", "red", "bold cyan", "dim"

_JOINERS = "\u200c\u200d"  # which emoji and some scripts need
_CARD_BLOCKS = {"STATE": "State", "KERN": "Axioms", "BONDS": "Bonds", "SELF": "Self"}
_EVENT_STYLES = {"conflict": BUSY, "problem": BAD, "disconnected": BUSY, "connected": GOOD, "synced": GOOD}


def line(*pieces: str | tuple[str, str]) -> Text:
    """Plain or styled pieces, with no markup read and no control character kept."""
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return Text.assemble(*((_harmless(text), style) for text, style in styled))


def page(lines: Iterable[Text], if_empty: str = "") -> Text:
    shown = list(islice(lines, LINES_MAX + 1)) or [line((if_empty, QUIET))]
    if len(shown) > LINES_MAX:
        shown[-1] = line(("… and more", QUIET))
    return Text("\n").join(shown)


def card(seed: Seed | list[str] | str) -> Iterator[Text]:
    if isinstance(seed, str):
        yield line((seed, QUIET))
        return
    if isinstance(seed, list):
        yield from (line((text.lstrip("# "), NAME)) if text.startswith("#") else line(text) for text in seed if text)
        return
    facts = {entry.key: entry.value for block in ("META", "SELF") for entry in seed.blocks.get(block, ())}
    age = "".join(f"  {key} {seed.header[key]}" for key in ("born", "sessions") if key in seed.header)
    yield line((facts.get("name") or facts.get("project") or "Unnamed", NAME), (age, QUIET))
    for block, title in _CARD_BLOCKS.items():
        if entries := seed.blocks.get(block):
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


def feed(events: Iterable[tuple[datetime, Event]], status: Status) -> Iterator[Text]:
    names = {device.id: device.name for device in status.devices}
    for time, event in events:
        device = names.get(event.device, event.device)
        kind = (f"{event.kind} ", _EVENT_STYLES.get(event.kind, "cyan"))
        about = " · ".join(filter(None, [event.path, device, event.detail]))
        yield line((f"{time:%H:%M:%S} ", QUIET), kind, about)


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
