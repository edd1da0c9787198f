"""Files, devices and conflicts, as `Soul` offers them. This runs in whichever process owns the store."""

import os
from collections.abc import Iterator

import soulchain_crdt as crdt
from soulchain.errors import UserError
from soulchain.folder.marker import FolderGoneError, attachment_of
from soulchain.folder.recovery import AWAITED
from soulchain.net.settings import peer_id
from soulchain.node import attention
from soulchain.node.engine import Engine
from soulchain.node.peers import CLOCK_SKEW_MS_MAX
from soulchain.replica.replay import Replay
from soulchain.replica.replica import device_id
from soulchain.replica.roster import Member
from soulchain.replica.saves import undone
from soulchain.reports import Conflict, Device, Problem, Rival, Status, SyncState, time_of

RESTORING_TURNS = 16

_ONLY_JOINERS = (
    "This device has met only others that are new to the soul, so its identity files wait. Start a device that has "
    'the soul. If none is left, run "soulchain verify --repair --alone".'
)


class Service:
    """The "sync" area of `operations`."""

    def __init__(self, engine: Engine, soul_name: str) -> None:
        self._engine = engine
        self._replica = engine.replica
        self._soul_name = soul_name
        self.is_running = False

    def token(self) -> str:
        return self._engine.token.words

    def status(self) -> Status:
        engine, own_key = self._engine, self._replica.device.public_key
        attachment = attachment_of(engine.notes)
        return Status(
            soul=self._soul_name,
            device=engine.roster.name_of(device_id(own_key)),
            peer_id=peer_id(own_key),
            folder=_text(os.fsdecode(attachment.folder)) if attachment else None,
            files=engine.mirror.file_count if engine.mirror else 0,
            is_running=self.is_running,
            pending=engine.pending,
            devices=self.devices(),
            conflicts=self.conflicts(),
            problems=[Problem(_text(path), _text(message)) for path, message in sorted(self._problems())],
            proposals=attention.proposals(engine),
            notices=attention.notices(engine),
        )

    def devices(self) -> list[Device]:
        return sorted(map(self._device, self._engine.roster.members()), key=lambda device: not device.is_this_device)

    def sync_state(self) -> SyncState:
        engine, own_key = self._engine, self._replica.device.public_key
        connections = engine.peers.open.values()
        others = (member for member in engine.roster.members() if member.key != own_key)
        is_level = engine.is_settled and all(connection.session.is_synced for connection in connections)
        obstacles = [engine.store_problem, engine.mirror.halt if engine.mirror else ""]
        obstacles += [text for ask in engine.obstacles for text in ask()] if is_level and connections else []
        return SyncState(
            connected=[engine.roster.name_of(connection.device) for connection in connections],
            absent=[member.name for member in others if not engine.peers.to_device(member.key)],
            is_level=is_level,
            pending=engine.pending + sum(connection.session.peer_lacks for connection in connections),
            obstacle=next(filter(None, obstacles), ""),
            refusals=engine.peers.compatibility.refusals(),
        )

    def scan(self) -> None:
        if self._engine.mirror:
            self._engine.mirror.scan()

    def files(self) -> list[str]:
        return self._engine.files.paths()

    def read(self, path: str) -> tuple[bytes | None, str]:
        """None if there is no such file."""
        return self._engine.files.read_for_editing(path)

    def write(self, path: str, content: bytes | None, base: str | None) -> str:
        """None deletes the file."""
        return self._engine.files.save(path, content, base)

    def undo(self, guess_id: str) -> str:
        engine = self._engine
        if not (guess := next((each for each in engine.saves.guesses.all() if each.id == guess_id), None)):
            raise UserError(f'There is nothing to undo as {guess_id}. "soulchain status" lists what there is.')
        engine.files.open(guess.path)
        with engine.database.transaction():
            engine.files.put(guess.path, *undone(self._replica, guess))
            engine.saves.guesses.remove(guess)
        return guess.path

    def conflicts(self) -> list[Conflict]:
        return [
            Conflict(each.id, replay.path, each.where, [self._rival(rival) for rival in each.rivals])
            for replay in self._engine.review.conflicted()
            for each in replay.document.conflicts()
        ]

    def conflict_version(self, conflict_id: str, number: int) -> bytes:
        replay, conflict = self._conflict(conflict_id, number)
        return self._engine.files.bytes_of(replay, conflict.rivals[number - 1].content)

    def resolve(self, conflict_id: str, number: int | None) -> None:
        replay, _ = self._conflict(conflict_id, number)
        self._engine.guard.check_thawed()
        choice = None if number is None else number - 1
        self._replica.edit(replay, lambda stamp: replay.document.resolve(conflict_id, choice, stamp))

    def held_deletions(self) -> list[str]:
        return self._engine.mirror.deletions.held if self._engine.mirror else []

    def decide_deletions(self, is_confirmed: bool) -> list[str]:
        if not (self._engine.mirror and self.held_deletions()):
            raise UserError('No deletions are held. "soulchain status" says when some are.')
        try:
            paths = self._engine.mirror.decide_held(is_confirmed=is_confirmed)
        except (FolderGoneError, OSError):
            raise UserError("The folder itself is missing, so nothing was deleted. Put it back first.") from None
        for _ in range(RESTORING_TURNS):  # whoever is told "restored" goes on to use the files
            self._engine.work()
        return paths

    def _conflict(self, conflict_id: str, number: int | None) -> tuple[Replay, crdt.Conflict]:
        for replay in self._engine.review.conflicted():
            for conflict in replay.document.conflicts():
                if conflict.id != conflict_id:
                    continue
                if number is not None and not 1 <= number <= len(conflict.rivals):
                    raise UserError(f"Conflict {conflict_id} has versions 1 to {len(conflict.rivals)}. Choose one.")
                return replay, conflict
        raise UserError(f'No conflict {conflict_id} is open. "soulchain conflicts" lists those that are.')

    def _rival(self, rival: crdt.Rival) -> Rival:
        device, time = self._engine.roster.name_of(rival.stamp.device), time_of(min(rival.stamp.time_ms, 1 << 47))
        if isinstance(rival.content, crdt.Blob):
            return Rival(device, time, None, rival.content.size)
        if b"\0" not in rival.content:
            return Rival(device, time, rival.content.decode(errors="replace"), len(rival.content))
        utf16 = crdt.decode(rival.content)
        return Rival(device, time, utf16[0] if utf16 else None, len(rival.content))

    def _device(self, member: Member) -> Device:
        is_own = member.key == self._replica.device.public_key
        connections = [] if is_own else self._engine.peers.to_device(member.key)
        contact = self._engine.peers.contact(member.key)
        if is_own:
            lacks = 0
        elif connections and all(each.session.is_reconciled for each in connections):
            lacks = max(each.session.peer_lacks for each in connections)
        else:
            lacks = self._engine.store.count_since(contact.synced_seq, except_author=member.key)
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
        engine = self._engine
        if engine.store_problem:
            yield "", engine.store_problem
        if engine.mirror:
            yield from engine.mirror.problems().items()
        if engine.store.marked(AWAITED):
            yield "", 'Some files wait for lost changes. Sync with another device, or see "soulchain verify".'
        if engine.mirror and not engine.mirror.rules.is_sure and engine.roster.has_met_only_joiners:
            yield "", _ONLY_JOINERS
        yield from engine.review.faults()
        yield from (("", text) for ask in engine.obstacles for text in ask())
        yield from (("", text) for text in engine.peers.compatibility.refusals())
        for connection in engine.peers.open.values():
            if abs(connection.skew_ms) > CLOCK_SKEW_MS_MAX:
                name, minutes = engine.roster.name_of(connection.device), abs(connection.skew_ms) // 60_000
                yield "", f"The clock of {name} is {minutes} minutes off this one's. Merging is unharmed, but set it."


def _text(name: str) -> str:
    """A name from the disk may hold bytes that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()
