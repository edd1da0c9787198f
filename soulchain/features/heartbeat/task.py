"""Each running node says that it is alive, and one of them writes the day's entry in `heartbeat/`.

The writer is the live device with the lowest id. That takes no agreement: when it falls silent the next one finds
itself lowest. Devices that cannot reach each other may both write, and then both entries stay.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from soulchain.base.errors import CorruptStoreError, UserError
from soulchain.features.memory import filing
from soulchain.features.status.api import Status
from soulchain.features.status.service import Service
from soulchain.sync.core import SyncCore
from soulchain.sync.replica.guard import SEED
from soulchain.sync.replica.replica import device_id
from soulchain_crdt.seed.reading import read_seed

BEATS = "/heartbeats"
LISTEN_S = 60.0  # time to hear from the others
CHECK_S = 600.0
BEAT_S = 3600
GONE_AFTER_S = 3 * BEAT_S
USUAL_ABSENCE = timedelta(days=7)

SEED_BYTES_ADVISED = 5 << 10
SEED_BYTES_MAX = 8 << 10
SEED_BLOCKS = ("META", "KERN", "SELF", "STATE", "BONDS", "MEM")
CHECKED_STORE_BYTES_MAX = 64 << 20

_DAY = "written"  # the row that holds the day of the last entry
_WORDS = {"en": ("Heartbeat", "Result"), "de": ("Herzschlag", "Ergebnis")}

Check = tuple[bool, str]
"""Whether all is well, and the line that says so."""


class Heartbeat:
    """A `BackgroundTask`. An idle node writes one small record an hour."""

    def __init__(self, core: SyncCore, soul_name: str = "") -> None:
        self._core = core
        self._service = Service(core, soul_name)
        self._device = device_id(core.replica.device.public_key)
        self.next_due_s = core.world.steady_s() + LISTEN_S

    def work(self) -> None:
        core, now = self._core, filing.now(self._core)
        self.next_due_s = core.world.steady_s() + CHECK_S
        rows = core.replica.open(BEATS).table.items()
        beats = {device: int(value) for device, value in rows.items() if value.isdecimal() and len(value) < 16}
        silence_s = {device: abs(now.timestamp() - beat_s) for device, beat_s in beats.items()}
        members = (device_id(member.key) for member in core.roster.members())
        writer = min([self._device, *(each for each in members if silence_s.get(each, GONE_AFTER_S) < GONE_AFTER_S)])
        own_silence_s = silence_s.get(self._device, GONE_AFTER_S)
        with suppress(UserError):  # frozen, full or ignored: the next check tries again
            if own_silence_s >= BEAT_S:
                core.replica.put(BEATS, {self._device: f"{now.timestamp():.0f}"})
            if own_silence_s >= GONE_AFTER_S:
                self.next_due_s = core.world.steady_s() + LISTEN_S  # others may have just come back too
            elif writer == self._device and core.settings.is_on("heartbeat") and rows.get(_DAY) != str(now.date()):
                self._write_entry(now)

    def _write_entry(self, now: datetime) -> None:
        core, status = self._core, self._service.status()
        findings = [_about_seed(core.files.read(SEED)), _about_store(core), *_about_status(status, now)]
        title, result = _WORDS[filing.language(core)]
        lines = [
            f"\n## {now:%H:%M} — soulchain ({' '.join(status.device.split())})",
            f"- {result}: {'HEARTBEAT_OK' if all(is_well for is_well, _ in findings) else 'ATTENTION'}",
            *(f"- {line}" for _, line in findings),
        ]
        with core.database.transaction():
            filing.append(core, f"heartbeat/{now.date()}.md", f"{title} — {now.date()}", "\n".join([*lines, ""]))
            core.replica.put(BEATS, {_DAY: str(now.date())})


def _about_seed(content: bytes | None) -> Check:
    if content is None:
        return True, "Seed: none"
    blocks = read_seed(content.decode("utf-8-sig", "replace")).blocks
    missing = " ".join(f"@{name}" for name in SEED_BLOCKS if name not in blocks)
    size = f"{len(content):,} bytes"
    if len(content) > SEED_BYTES_MAX:
        size += f", over the limit of {SEED_BYTES_MAX:,}"
    elif len(content) > SEED_BYTES_ADVISED:
        size += f", near the limit of {SEED_BYTES_MAX:,}"
    return not missing and len(content) <= SEED_BYTES_MAX, f"Seed: {f'lacks {missing}' if missing else 'valid'}, {size}"


def _about_store(core: SyncCore) -> Check:
    """SQLite's own check holds up the node, so a large store is left to `verify`, which works in turns."""
    database = core.database
    if database.one("PRAGMA page_count") * database.one("PRAGMA page_size") > CHECKED_STORE_BYTES_MAX:
        return True, 'Store: too large to check here; "soulchain verify" does'
    with suppress(CorruptStoreError):
        if database.one("PRAGMA quick_check(1)") == "ok":
            return True, "Store: sound"
    return False, 'Store: damaged; run "soulchain verify"'


def _about_status(status: Status, now: datetime) -> Iterator[Check]:
    behind = [device for device in status.devices if not (device.is_synced or device.is_connected)]
    names = ", ".join(" ".join(device.name.split()) for device in behind)
    yield (
        all(each.last_contact and now - each.last_contact < USUAL_ABSENCE for each in behind),
        f"Devices behind: {names or 'none'}",
    )
    yield not status.proposals, f"Proposals waiting: {len(status.proposals)}"
    yield not status.conflicts, f"Conflicts: {len(status.conflicts)}"
    yield not status.problems, f"Problems: {len(status.problems)}"
