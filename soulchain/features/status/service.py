"""A device's status: the one place that looks at all its parts."""

from collections.abc import Callable, Iterator
from itertools import starmap

from msgspec import Struct

from soulchain.base.formatting import escaped
from soulchain.features.approvals.api import Proposal
from soulchain.features.devices.api import Device
from soulchain.features.files.api import Conflict
from soulchain.features.folders.api import SoulFolder
from soulchain.features.status import api
from soulchain.features.status.api import DeviceIdentity, Problem, Status, SyncState
from soulchain.features.status.notices import notices
from soulchain.net.settings import peer_id
from soulchain.rpc.router import Route, route
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.marker import attachment_of
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.peers import CLOCK_SKEW_MS_MAX
from soulchain.sync.replica.replica import device_id
from soulchain.sync.skipping import notices as skipping

_ONLY_JOINERS = (
    "This device has met only others that are new to the soul, so its identity files wait. Start a device that has "
    'the soul. If none is left, run "soulchain verify --repair --alone".'
)


class StatusSources(Struct, frozen=True):
    """What the node and the other features contribute."""

    is_running: Callable[[], bool]
    devices: Callable[[], list[Device]]
    folders: Callable[[], list[SoulFolder]]
    conflicts: Callable[[], list[Conflict]]
    proposals: Callable[[], list[Proposal]]
    blockers: Callable[[], list[str]]
    """Why a sync that has come to rest is still not complete."""
    refusals: Callable[[], list[str]]
    """Why devices that answer do not sync."""
    problems: Callable[[], list[str]]
    notices: Callable[[], list[str]]
    file_notices: Callable[[], list[tuple[str, str]]]
    """Paths, each with what a reader of that file would miss."""


class StatusService:
    def __init__(self, core: SyncCore, soul_name: str, sources: StatusSources) -> None:
        self._core = core
        self._replica = core.replica
        self._soul_name = soul_name
        self._sources = sources

    def routes(self) -> list[Route]:
        return [
            route(api.GetStatus).to(self.status),
            route(api.GetSyncState).to(self.sync_state),
            route(api.ScanFolder).to(self.scan),
            route(api.GetToken).to(self.token),
        ]

    def token(self) -> str:
        return self._core.token.words

    def identity(self) -> DeviceIdentity:
        own_key, attachment = self._replica.device.public_key, attachment_of(self._core.local_state)
        folder = escaped(str(attachment.directory)) if attachment else None
        return DeviceIdentity(self._core.roster.name_of(device_id(own_key)), peer_id(own_key), folder)

    def status(self) -> Status:
        core, identity = self._core, self.identity()
        return Status(
            soul=self._soul_name,
            device=identity.device,
            peer_id=identity.peer_id,
            folder=identity.folder,
            files=core.mirror.file_count if core.mirror else 0,
            is_running=self._sources.is_running(),
            pending=core.pending,
            devices=self._sources.devices(),
            conflicts=self._sources.conflicts(),
            problems=[Problem(escaped(path), escaped(message)) for path, message in sorted(self._problems())],
            proposals=self._sources.proposals(),
            notices=[
                *(Problem("", text) for text in self._sources.notices()),
                *notices(core),
                *starmap(Problem, self._sources.file_notices()),
            ],
            folders=self._sources.folders(),
        )

    def sync_state(self) -> SyncState:
        core, own_key = self._core, self._replica.device.public_key
        connections = core.peers.open.values()
        others = (member for member in core.roster.members() if member.key != own_key)
        is_in_sync = core.is_settled and all(connection.session.is_synced for connection in connections)
        blockers = [core.store_problem, *(mirror.halt for mirror in core.mounts)]
        blockers += self._sources.blockers() if is_in_sync and connections else []
        return SyncState(
            connected=[core.roster.name_of(connection.device) for connection in connections],
            absent=[member.name for member in others if not core.peers.to_device(member.key)],
            is_in_sync=is_in_sync,
            pending=core.pending + sum(connection.session.peer_lacks for connection in connections),
            blocker=next(filter(None, blockers), ""),
            refusals=self._sources.refusals(),
            caveats=list(self._caveats()) if is_in_sync else [],
        )

    def scan(self) -> None:
        self._core.mounts.scan()

    def _caveats(self) -> Iterator[str]:
        for connection in self._core.peers.open.values():
            if lack := skipping.shortfall((tally := connection.session.peer_skipped).documents, tally.files):
                yield f"{self._core.roster.name_of(connection.device)} {lack}, so it is no full copy."
        yield from skipping.notices(self._core.selection)

    def _problems(self) -> Iterator[tuple[str, str]]:
        core = self._core
        if core.store_problem:
            yield "", core.store_problem
        for mirror in core.mounts:
            yield from mirror.problems().items()
        if core.store.marked(AWAITED):
            yield "", 'Some files wait for lost changes. Sync with another device, or see "soulchain verify".'
        if core.mounts.is_unsure and core.roster.has_met_only_joiners:
            yield "", _ONLY_JOINERS
        yield from core.tracker.faults()
        yield from (("", text) for text in self._sources.blockers())
        yield from (("", text) for text in self._sources.refusals() + self._sources.problems())
        for connection in core.peers.open.values():
            if abs(connection.skew_ms) > CLOCK_SKEW_MS_MAX:
                name, minutes = core.roster.name_of(connection.device), abs(connection.skew_ms) // 60_000
                yield "", f"The clock of {name} is {minutes} minutes off this one's. Merging is unharmed, but set it."
