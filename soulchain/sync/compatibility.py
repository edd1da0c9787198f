"""Keeping devices of different formats apart, and telling the owner of each (SPEC.md, "Devices of another format").

A device that got records which it cannot read would take part of the soul for all of it. Keepers read none, so their
own format does not matter.
"""

from soulchain.base.events import Emit, Event
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.records import RecordStore
from soulchain_protocol.errors import PeerError
from soulchain_protocol.records import FORMAT
from soulchain_protocol.session import Peer, Session

REFUSED_MAX = 256

_OLDER = "{} last ran an older release, and cannot sync. Upgrade soulchain there. Its changes are kept until then."
_LATER = "{} runs a later release, and cannot sync. Upgrade soulchain here. This device's changes are kept until then."


class Compatibility:
    def __init__(self, store: RecordStore, roster: Roster | None, emit: Emit) -> None:
        """A keeper has no roster."""
        self._store = store
        self._roster = roster
        self._emit = emit
        self._refused: dict[bytes, int] = {}  # formats by device key
        self.told: set[str] = set()
        """The transport's ids of the older devices that know by now that they must upgrade."""

    def admits(self, peer: Peer) -> bool:
        if peer.device_key is None:
            return True
        return peer.format == FORMAT if self._roster else self._notice_for(peer.format) is None

    def note_admitted(self, device_key: bytes, peer_id: str) -> None:
        self._refused.pop(device_key, None)
        self.told.discard(peer_id)

    def refuse(self, session: Session, device_key: bytes, peer_format: int, peer_id: str) -> None:
        """Take a refused session a step further. Raises `PeerError` once it has done its work."""
        message = self._message(device_key, peer_format)
        if self._refused.get(device_key) != peer_format and len(self._refused) < REFUSED_MAX:
            self._refused[device_key] = peer_format
            self._emit(Event("problem", detail=message))
        if peer_format > FORMAT:
            return  # it closes, when it has read our hello
        if session.has_said_hello and not session.has_notice and (notice := self._notice_for(peer_format)):
            session.send_notice(notice)
        if not session.peer_lacks:
            if peer_id and len(self.told) < REFUSED_MAX:
                self.told.add(peer_id)
            raise PeerError(message)

    def refusals(self) -> list[str]:
        """About the devices that were turned away in this run."""
        return list(self.refusals_by_device().values())

    def refusals_by_device(self) -> dict[str, str]:
        refused = ((key, its_format) for key, its_format in self._formats().items() if key in self._refused)
        return {device_id(key): self._message(key, its_format) for key, its_format in refused}

    def notices(self) -> list[str]:
        """About the other devices that, as far as the roster knows, would be."""
        return [self._message(*each) for each in self._formats().items() if each[0] not in self._refused]

    def _notice_for(self, old_format: int) -> bytes | None:
        return self._store.notice_for(old_format, self._roster.tag if self._roster else b"")

    def _formats(self) -> dict[bytes, int]:
        if self._roster is None:
            return self._refused
        return {member.key: member.format for member in self._roster.others() if member.format != FORMAT}

    def _message(self, device_key: bytes, its_format: int) -> str:
        name = self._roster.name_of(device_id(device_key)) if self._roster else device_id(device_key)
        return (_OLDER if its_format < FORMAT else _LATER).format(f'The device "{name}"')
