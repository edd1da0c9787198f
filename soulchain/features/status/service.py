"""Files, devices and conflicts, as `Soul` offers them. This runs in whichever process owns the store."""

import os
from collections.abc import Iterator

import soulchain_crdt as crdt
from soulchain.base.errors import UserError
from soulchain.features.status import notices as attention
from soulchain.features.status.api import Conflict, Device, Problem, Rival, Status, SyncState, time_of
from soulchain.net.settings import peer_id
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.marker import FolderGoneError, attachment_of
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.peers import CLOCK_SKEW_MS_MAX
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Member
from soulchain.sync.replica.saves import undone

_ONLY_JOINERS = (
    "This device has met only others that are new to the soul, so its identity files wait. Start a device that has "
    'the soul. If none is left, run "soulchain verify --repair --alone".'
)


class Service:
    """The "sync" area of `operations`."""

    def __init__(self, core: SyncCore, soul_name: str) -> None:
        self._core = core
        self._replica = core.replica
        self._soul_name = soul_name
        self.is_running = False

    def token(self) -> str:
        return self._core.token.words

    def status(self) -> Status:
        core, own_key = self._core, self._replica.device.public_key
        attachment = attachment_of(core.local_state)
        return Status(
            soul=self._soul_name,
            device=core.roster.name_of(device_id(own_key)),
            peer_id=peer_id(own_key),
            folder=_text(os.fsdecode(attachment.folder)) if attachment else None,
            files=core.mirror.file_count if core.mirror else 0,
            is_running=self.is_running,
            pending=core.pending,
            devices=self.devices(),
            conflicts=self.conflicts(),
            problems=[Problem(_text(path), _text(message)) for path, message in sorted(self._problems())],
            proposals=attention.proposals(core),
            notices=attention.notices(core),
        )

    def devices(self) -> list[Device]:
        return sorted(map(self._device, self._core.roster.members()), key=lambda device: not device.is_this_device)

    def sync_state(self) -> SyncState:
        core, own_key = self._core, self._replica.device.public_key
        connections = core.peers.open.values()
        others = (member for member in core.roster.members() if member.key != own_key)
        is_in_sync = core.is_settled and all(connection.session.is_synced for connection in connections)
        blockers = [core.store_problem, core.mirror.halt if core.mirror else ""]
        blockers += [text for ask in core.blockers for text in ask()] if is_in_sync and connections else []
        return SyncState(
            connected=[core.roster.name_of(connection.device) for connection in connections],
            absent=[member.name for member in others if not core.peers.to_device(member.key)],
            is_in_sync=is_in_sync,
            pending=core.pending + sum(connection.session.peer_lacks for connection in connections),
            blocker=next(filter(None, blockers), ""),
            refusals=core.peers.compatibility.refusals(),
        )

    def scan(self) -> None:
        if self._core.mirror:
            self._core.mirror.scan()

    def files(self) -> list[str]:
        return self._core.files.paths()

    def read(self, path: str) -> tuple[bytes | None, str]:
        """None if there is no such file."""
        return self._core.files.read_for_editing(path)

    def write(self, path: str, content: bytes | None, base: str | None) -> str:
        """None deletes the file."""
        return self._core.files.save(path, content, base)

    def undo(self, guess_id: str) -> str:
        core = self._core
        if not (guess := next((each for each in core.saves.guesses.all() if each.id == guess_id), None)):
            raise UserError(f'There is nothing to undo as {guess_id}. "soulchain status" lists what there is.')
        core.files.open(guess.path)
        with core.database.transaction():
            core.files.put(guess.path, *undone(self._replica, guess))
            core.saves.guesses.remove(guess)
        return guess.path

    def conflicts(self) -> list[Conflict]:
        return [
            Conflict(each.id, handle.path, each.where, [self._rival(rival) for rival in each.rivals])
            for handle in self._core.tracker.conflicted()
            for each in handle.document.conflicts()
        ]

    def conflict_version(self, conflict_id: str, number: int) -> bytes:
        handle, conflict = self._conflict(conflict_id, number)
        return self._core.files.bytes_of(handle, conflict.rivals[number - 1].content)

    def resolve(self, conflict_id: str, number: int | None) -> None:
        handle, _ = self._conflict(conflict_id, number)
        self._core.guard.check_thawed()
        choice = None if number is None else number - 1
        self._replica.edit(handle, lambda stamp: handle.document.resolve(conflict_id, choice, stamp))

    def held_deletions(self) -> list[str]:
        return self._core.mirror.deletions.held if self._core.mirror else []

    def decide_deletions(self, is_confirmed: bool) -> list[str]:
        if not (self._core.mirror and self.held_deletions()):
            raise UserError('No deletions are held. "soulchain status" says when some are.')
        try:
            return self._core.mirror.decide_held(is_confirmed=is_confirmed)
        except (FolderGoneError, OSError):
            raise UserError("The folder itself is missing, so nothing was deleted. Put it back first.") from None

    def _conflict(self, conflict_id: str, number: int | None) -> tuple[DocumentHandle, crdt.Conflict]:
        for handle in self._core.tracker.conflicted():
            for conflict in handle.document.conflicts():
                if conflict.id != conflict_id:
                    continue
                if number is not None and not 1 <= number <= len(conflict.rivals):
                    raise UserError(f"Conflict {conflict_id} has versions 1 to {len(conflict.rivals)}. Choose one.")
                return handle, conflict
        raise UserError(f'No conflict {conflict_id} is open. "soulchain conflicts" lists those that are.')

    def _rival(self, rival: crdt.Rival) -> Rival:
        device, time = self._core.roster.name_of(rival.stamp.device), time_of(min(rival.stamp.time_ms, 1 << 47))
        if isinstance(rival.content, crdt.Blob):
            return Rival(device, time, None, rival.content.size)
        text = None if b"\0" in rival.content else rival.content.decode(errors="replace")
        return Rival(device, time, text, len(rival.content))

    def _device(self, member: Member) -> Device:
        is_own = member.key == self._replica.device.public_key
        connections = [] if is_own else self._core.peers.to_device(member.key)
        contact = self._core.peers.contact(member.key)
        if is_own:
            lacks = 0
        elif connections and all(each.session.is_reconciled for each in connections):
            lacks = max(each.session.peer_lacks for each in connections)
        else:
            lacks = self._core.store.count_since(contact.synced_seq, except_author=member.key)
        return Device(
            id=device_id(member.key),
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=list(member.addresses),
            is_this_device=is_own,
            is_connected=bool(connections),
            is_synced=not lacks,
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms and not is_own else None,
        )

    def _problems(self) -> Iterator[tuple[str, str]]:
        core = self._core
        if core.store_problem:
            yield "", core.store_problem
        if core.mirror:
            yield from core.mirror.problems().items()
        if core.store.marked(AWAITED):
            yield "", 'Some files wait for lost changes. Sync with another device, or see "soulchain verify".'
        if core.mirror and not core.mirror.rules.is_sure and core.roster.has_met_only_joiners:
            yield "", _ONLY_JOINERS
        yield from core.tracker.faults()
        yield from (("", text) for ask in core.blockers for text in ask())
        yield from (("", text) for text in core.peers.compatibility.refusals())
        for connection in core.peers.open.values():
            if abs(connection.skew_ms) > CLOCK_SKEW_MS_MAX:
                name, minutes = core.roster.name_of(connection.device), abs(connection.skew_ms) // 60_000
                yield "", f"The clock of {name} is {minutes} minutes off this one's. Merging is unharmed, but set it."


def _text(name: str) -> str:
    """A name from the disk may hold bytes that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()
