"""What a save may not do by itself: change a frozen soul, or change the axioms or another guarded file.

Such a change is held on its own device, where it still shows in the folder, until the owner approves it on any device.
The others get a copy to read, in the form of a snapshot, which is what lets a forget reach it. This guards against
mistakes, not against a program that can run `approve`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import inner_of
from soulchain.layout import SEED
from soulchain.sync.replica import guarded
from soulchain.sync.replica.handle import DocumentHandle, PartLostError, Version
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.rows import decoded, encoded
from soulchain.sync.replica.settings import Settings
from soulchain.sync.replica.snapshots import SnapshotTable
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.records import CHANGED
from soulchain_crdt import File, axioms_of, with_axioms_of
from soulchain_protocol.bodies import Time
from soulchain_protocol.errors import RecordError

PROPOSALS = "/proposals"
PROPOSAL_PREFIX = "proposal-"
NO_PERSONALITY = File(b"{}\n")


class FrozenError(UserError):
    def __init__(self) -> None:
        super().__init__('The soul is frozen, so this change is not taken. Run "soulchain thaw".')


class HeldAxioms(Struct, frozen=True):
    id: str
    path: str
    content: bytes | None  # the whole file as it was proposed; None deletes it
    version: Version  # that the first change was made to


class Announcement(Struct, frozen=True):
    path: str
    device: str
    time: Time
    state: Literal["open", "approved", "rejected"] = "open"
    deletes: bool = False


class Guard:
    def __init__(self, replica: Replica, settings: Settings, local_state: LocalState) -> None:
        self._replica = replica
        self._settings = settings
        self.held = held_in(local_state)
        self.tag = replica.keys.tag(PROPOSALS)
        self.has_refused = False
        """Whether the folder may hold saves that wait for a thaw."""
        self.without_forgotten: Callable[[str, bytes], bytes | None] = lambda path, content: content
        """Takes out of a file's content what has come back from an old copy."""

    @property
    def is_frozen(self) -> bool:
        return self._settings.is_on("frozen")

    def check_thawed(self) -> None:
        if self.is_frozen:
            raise FrozenError

    def guards(self, path: str) -> bool:
        """Whether a change to this file may need approval, or the folder may still show one that was rejected."""
        return guarded.is_or_was_guarded(self._replica, path)

    def admit(
        self, base: DocumentHandle, file: File | None, *, is_from_folder: bool, is_given: bool = False
    ) -> File | None:
        """As much of a save to `base` as may be recorded. The rest is held as a proposal.

        A file `is_given` if it was in a folder as the owner gave that to the soul.
        """
        if not guarded.is_guarded(self._replica, base.path):
            return file
        old, held = base.document.render(), self.held.get(base.path)
        if file and guarded.holds_personality(base.path) and not (is_given or (old and old.content)):
            old = NO_PERSONALITY  # a soul without the file has a personality too, so making it is a change
        if not (old and isinstance(old.content, bytes) and self._settings.is_on("guard-axioms")):
            return file
        if not held and guarded.is_template(self._replica, base.path):
            return file
        if file and not isinstance(file.content, bytes):
            raise UserError(f"{base.path} is guarded, and must stay text. Undo that save.")
        content = file.content if file and isinstance(file.content, bytes) else None
        if not _axioms(base.path, old.content) or _axioms(base.path, content) == _axioms(base.path, old.content):
            if held and is_from_folder:
                self._release(held)  # the user has taken it back
            return file
        if not held or _axioms(base.path, content) != _axioms(base.path, held.content):
            self._hold(base.path, content, held.version if held else dict(base.version))
        return _combine(base.path, file, old.content) if file else old

    def leaves_axioms(self, base: DocumentHandle, file: File) -> bool:
        """Whether a save to `base` needs no admitting."""
        if not guarded.is_guarded(self._replica, base.path):
            return True
        old, new = (each.content if each else None for each in (base.document.render(), file))
        return isinstance(old, bytes) and isinstance(new, bytes) and _axioms(base.path, old) == _axioms(base.path, new)

    def overlay(self, path: str, file: File | None) -> File | None:
        """The file as this device's folder shows it."""
        return shown_with(self.held.get(path) if self.guards(path) else None, file)

    def announcements(self) -> dict[str, Announcement]:
        return decoded(self._replica.open(PROPOSALS), Announcement)

    def proposed(self, proposal_id: str) -> bytes | None:
        """The file as a proposal words it. None for a deletion, and while the text has not come."""
        for held in (held for held in self.held if held.id == proposal_id):
            return held.content
        copy = self._copy_of(proposal_id)
        with suppress(KeyError, PartLostError, RecordError):
            if isinstance(content := copy.file(self.announcements()[proposal_id].path).content, bytes):
                return content
        return None

    def outcome(self, path: str, proposed: bytes | None) -> File | None:
        """The file as it would be with this proposal."""
        return _combine(path, self._replica.open(path).document.render(), proposed)

    def decide(self, proposal_id: str, *, is_approved: bool) -> None:
        state = "approved" if is_approved else "rejected"
        self._announce(proposal_id, msgspec.structs.replace(self.announcements()[proposal_id], state=state))

    def carry_out_decisions(self) -> list[bytes]:
        """Act on what the owner has decided about our proposals. Returns the tags of the files concerned."""
        announcements, tags = self.announcements(), []
        for held in list(self.held):
            state = announcements[held.id].state if held.id in announcements else "open"
            is_guarded = self._settings.is_on("guard-axioms") and guarded.is_guarded(self._replica, held.path)
            is_approved = state == "approved" or (state == "open" and not is_guarded)
            if state == "rejected" or (is_approved and not self.is_frozen):
                base = self._replica.open_at(held.path, held.version) or self._replica.open(held.path)
                with self._replica.database.transaction():
                    if is_approved:
                        self._replica.save(base, _combine(held.path, base.document.render(), held.content))
                    self._release(held)
                tags.append(base.tag)
        return tags

    def revise(self, held: HeldAxioms, content: bytes | None) -> None:
        """Propose this instead, or with None nothing."""
        self._hold(held.path, content, held.version) if content is not None else self._release(held)

    def _hold(self, path: str, content: bytes | None, version: Version) -> None:
        if earlier := self.held.get(path):
            self._release(earlier)
        # Each wording has an id of its own, so an approval cannot be spent on a later one.
        proposal_id = self._replica.world.entropy(4).hex()
        self.held.put(path, HeldAxioms(proposal_id, path, content, version))
        self._replica.store.mark(CHANGED, self._replica.keys.tag(path))
        device = device_id(self._replica.device.public_key)
        self._announce(proposal_id, Announcement(path, device, self._replica.world.clock_ms(), deletes=content is None))
        if content is not None and (readable := self.without_forgotten(path, content)) is not None:
            self._copy_of(proposal_id).keep(path, readable)

    def _release(self, held: HeldAxioms) -> None:
        self.held.remove(held.path)
        self._replica.store.mark(CHANGED, self._replica.keys.tag(held.path))
        self._replica.put(PROPOSALS, {held.id: None})
        self._copy_of(held.id).delete()

    def _copy_of(self, proposal_id: str) -> SnapshotTable:
        return SnapshotTable.open(self._replica, PROPOSAL_PREFIX + proposal_id)

    def _announce(self, proposal_id: str, announcement: Announcement) -> None:
        self._replica.put(PROPOSALS, {proposal_id: encoded(announcement)})


def held_in(local_state: LocalState) -> LocalTable[HeldAxioms]:
    """This device's own proposals, by path."""
    return LocalTable(local_state, "proposals", HeldAxioms)


def shown_with(held: HeldAxioms | None, file: File | None) -> File | None:
    return _combine(held.path, file, held.content) if held else file


def _axioms(path: str, content: bytes | None) -> object:
    return axioms_of(content) if content is not None and inner_of(path) == SEED else content


def _combine(path: str, file: File | None, axioms_from: bytes | None) -> File | None:
    if axioms_from is None:
        return None
    if file and inner_of(path) == SEED and isinstance(file.content, bytes):
        return File(with_axioms_of(file.content, axioms_from), file.executable)
    return File(axioms_from, bool(file and file.executable))
