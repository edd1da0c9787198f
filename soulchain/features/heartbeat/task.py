"""One running node says that it is alive, runs upkeep and writes the day's entry in `heartbeat/`.

The writer is the live device with the lowest id. That takes no agreement: when it falls silent the others speak up, and
the lowest of them goes on. Devices that cannot reach each other may both write, and then both entries stay.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from soulchain import layout
from soulchain.base.errors import CorruptStoreError, UserError
from soulchain.base.hours import OwnerHours
from soulchain.base.jobs import Job, Sleep
from soulchain.base.text import decoded
from soulchain.base.times import time_of
from soulchain.features.status.api import Status
from soulchain.layout import SEED
from soulchain.rpc.request import Requester
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.settings import Settings
from soulchain.sync.store.database import Database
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
    """The writer adds one small record an hour, and the others none."""

    def __init__(
        self,
        replica: Replica,
        files: Files,
        settings: Settings,
        status: Callable[[], Status],
        is_upkeep_on: Callable[[], bool],
        hours: Callable[[], OwnerHours],
        ask: Requester,
    ) -> None:
        self._replica = replica
        self._world = replica.world
        self._files = files
        self._settings = settings
        self._status, self._hours = status, hours
        self._is_upkeep_on, self._ask = is_upkeep_on, ask
        self._device = device_id(replica.device.public_key)
        self._own_beat: dict[str, int] = {}  # a clone overwrites our row, perhaps by another clock
        self._first_check_s = self._world.steady_s() + LISTEN_S

    def run(self) -> Job[None]:
        pause_s = max(0.0, self._first_check_s - self._world.steady_s())
        while True:
            yield Sleep(pause_s)
            now = time_of(self._world.clock_ms()).replace(microsecond=0)
            rows = self._replica.open(BEATS).table.items()
            beats = {device: int(value) for device, value in rows.items() if value.isdecimal() and len(value) < 16}
            silence_s = {device: abs(now.timestamp() - beat_s) for device, beat_s in (beats | self._own_beat).items()}
            members = (device_id(member.key) for member in Roster(self._replica).members())
            own_silence_s, pause_s = silence_s.get(self._device, GONE_AFTER_S), CHECK_S
            if any(each < self._device and silence_s.get(each, GONE_AFTER_S) < GONE_AFTER_S for each in members):
                continue
            with suppress(UserError):  # frozen, full or ignored: the next check tries again
                if own_silence_s >= BEAT_S:
                    self._replica.put(BEATS, {self._device: f"{now.timestamp():.0f}"})
                    self._own_beat[self._device] = int(now.timestamp())
                if own_silence_s >= GONE_AFTER_S:
                    pause_s = LISTEN_S  # others may have just come back, or be taking over too
                    continue
                upkeep = yield from self._keep_up()
                if self._settings.is_on("heartbeat") and self._replica.open(BEATS).table.get(_DAY) != str(now.date()):
                    self._write_entry(now, upkeep)

    def _keep_up(self) -> Job[Check]:
        if not self._is_upkeep_on():
            return True, "Upkeep: off"
        from soulchain.features.upkeep.api import KeepUp

        try:
            ran = yield from self._ask(KeepUp())
        except UserError as error:
            return False, f"Upkeep: {' '.join(str(error).split())}"
        return True, f"Upkeep: {', '.join(ran) or 'nothing was due'}"

    def _write_entry(self, now: datetime, upkeep: Check) -> None:
        status = self._status()
        findings = [
            upkeep,
            _about_seed(self._files.read(SEED)),
            _about_store(self._replica.database),
            *_about_status(status, now),
        ]
        title, result = _WORDS[layout.language_of(decoded(self._files.read(layout.LANGUAGE_FILE)))]
        local = now.astimezone(self._hours().tzinfo)
        lines = [
            f"\n## {local:%H:%M} — soulchain ({' '.join(status.device.split())}){layout.heartbeat_zone(local)}",
            f"- {result}: {'HEARTBEAT_OK' if all(is_well for is_well, _ in findings) else 'ATTENTION'}",
            *(f"- {line}" for _, line in findings),
        ]
        with self._replica.database.transaction():
            self._files.append_to_log(
                layout.heartbeat_path(now.date()), f"{title} — {now.date()}", "\n".join([*lines, ""])
            )
            self._replica.put(BEATS, {_DAY: str(now.date())})


def _about_seed(content: bytes | None) -> Check:
    if content is None:
        return True, "Seed: none"
    blocks = read_seed(decoded(content)).blocks
    missing = " ".join(f"@{name}" for name in SEED_BLOCKS if name not in blocks)
    size = f"{len(content):,} bytes"
    if len(content) > SEED_BYTES_MAX:
        size += f", over the limit of {SEED_BYTES_MAX:,}"
    elif len(content) > SEED_BYTES_ADVISED:
        size += f", near the limit of {SEED_BYTES_MAX:,}"
    return not missing and len(content) <= SEED_BYTES_MAX, f"Seed: {f'lacks {missing}' if missing else 'valid'}, {size}"


def _about_store(database: Database) -> Check:
    """SQLite's own check holds up the node, so a large store is left to `verify`, which works in turns."""
    if database.one("PRAGMA page_count") * database.one("PRAGMA page_size") > CHECKED_STORE_BYTES_MAX:
        return True, 'Store: too large to check here; "soulchain verify" does'
    with suppress(CorruptStoreError):
        if database.one("PRAGMA quick_check(1)") == "ok":
            return True, "Store: sound"
    return False, 'Store: damaged; run "soulchain verify"'


def _about_status(status: Status, now: datetime) -> Iterator[Check]:
    behind = [device for device in status.devices if device.lacks and not device.is_connected]
    names = ", ".join(" ".join(device.name.split()) for device in behind)
    yield (
        all(each.last_contact and now - each.last_contact < USUAL_ABSENCE for each in behind),
        f"Devices behind: {names or 'none'}",
    )
    yield not status.proposals, f"Proposals waiting: {len(status.proposals)}"
    yield not status.conflicts, f"Conflicts: {len(status.conflicts)}"
    yield not status.problems, f"Problems: {len(status.problems)}"
