"""What waits for the owner: proposals to decide on, and things to know."""

import shlex
from collections.abc import Iterator
from hashlib import sha256
from typing import Protocol, runtime_checkable

from soulchain.features.status.api import Problem, Proposal, time_of
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.file_index import Wipe
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.saves import Guess
from soulchain.sync.replica.tracker import PROPOSED
from soulchain_crdt import OVERWRITTEN

SUMMARY_LETTERS_MAX = 200
WIPE_SHOWN_MS = 3 * 24 * 3600 * 1000


@runtime_checkable
class Source(Protocol):
    def proposals(self) -> list[Proposal]: ...

    def decide(self, proposal_id: str, is_approved: bool) -> None: ...


class Axioms:
    def __init__(self, core: SyncCore) -> None:
        self._core = core

    def proposals(self) -> list[Proposal]:
        core = self._core
        return [
            Proposal(
                key, "axioms", each.path, core.roster.name_of(each.device), time_of(each.time), "changes the axioms"
            )
            for key, each in core.guard.announcements().items()
            if each.state == "open"
        ]

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        self._core.guard.decide(proposal_id, is_approved=is_approved)


class ProposedFiles:
    def __init__(self, core: SyncCore) -> None:
        self._core = core

    def proposals(self) -> list[Proposal]:
        found = []
        for handle in self._core.tracker.proposed():
            if file := handle.document.render():
                text = file.content.decode(errors="replace") if isinstance(file.content, bytes) else ""
                summary = " ".join(text.rpartition("\n---\n")[2].split())[:SUMMARY_LETTERS_MAX]
                author = self._core.roster.name_of(device_id(handle.applied[-1].author))
                key, target = sha256(handle.path.encode()).hexdigest()[:8], handle.path.removeprefix(PROPOSED)
                found.append(Proposal(key, "file", target, author, time_of(handle.time_ms), summary))
        return found

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        files, target = self._core.files, next(each.path for each in self.proposals() if each.id == proposal_id)
        with self._core.database.transaction():
            proposed = files.open(PROPOSED + target)
            if is_approved:
                files.put(target, file := proposed.document.render(), proposed.parts_for(file))
            files.put(PROPOSED + target, None)


def sources(core: SyncCore) -> list[Source]:
    """A feature that stands above the node takes part through its chore."""
    return [Axioms(core), ProposedFiles(core), *(chore for chore in core.chores if isinstance(chore, Source))]


def proposals(core: SyncCore) -> list[Proposal]:
    return [proposal for source in sources(core) for proposal in source.proposals()]


def unconfirmed(core: SyncCore, rule_id: bytes) -> list[str]:
    """The devices that have yet to say that they have carried out a forget."""
    done = {device for key, device in core.forgetting.book.confirmations() if key == rule_id.hex()}
    return [member.name for member in core.roster.members() if device_id(member.key) not in done]


def notices(core: SyncCore) -> list[Problem]:
    return [Problem(path, message) for path, message in _notices(core)]


def _notices(core: SyncCore) -> Iterator[tuple[str, str]]:
    yield from (("", text) for text in core.peers.compatibility.notices())
    if core.guard.is_frozen:
        yield "", 'The soul is frozen against changes. "soulchain thaw" ends that.'
    if behind := sorted({name for rule_id in core.forgetting.book.rules for name in unconfirmed(core, rule_id)}):
        yield "", f'A forget has yet to be confirmed by {", ".join(behind)}. See "soulchain audit".'
    yield from core.forgetting.notices()
    for wipe in list(core.mirror.file_index.wipes) if core.mirror else ():
        if message := _about(wipe, core):
            yield wipe.path, message
    yield from core.ignoring.notices()
    for guess in core.saves.guesses.all():
        yield guess.path, _about_guess(guess, core.roster.name_of(guess.device))
    for handle in core.tracker.conflicted():
        for conflict in (each for each in handle.document.conflicts() if each.where == OVERWRITTEN):
            name, undo = core.roster.name_of(conflict.rivals[0].stamp.device), f"conflicts {conflict.id} --keep 1"
            yield handle.path, f"A save overwrote a change from {name}. To bring that back, run: soulchain {undo}"


def _about_guess(guess: Guess, name: str) -> str:
    undo = f"run: soulchain undo {guess.id}"
    if guess.outcome == "deleted":
        return f"It was deleted here soon after {name} had changed it. To bring it back, {undo}"
    if guess.outcome == "removed":
        return f"A save took back the latest change from {name}. If that was not meant, {undo}"
    advice = undo if guess.other else "remove it again."
    return f"A save lacked a change from {name}, so both were kept. If the change was meant to go, {advice}"


def _about(wipe: Wipe, core: SyncCore) -> str | None:
    entry = core.mirror.file_index.files.get(wipe.path) if core.mirror else None
    if not entry or entry.stat.size >= wipe.size / 2 or core.world.clock_ms() - wipe.time_ms > WIPE_SHOWN_MS:
        return None
    if not (before := [each for each in core.replica.open(wipe.path).applied if each.envelope.is_within(wipe.version)]):
        return None
    undo = f"soulchain restore {shlex.quote(wipe.path)} --at {before[-1].id[:6].hex()}"
    return f"One save cut it from {wipe.size:,} to {entry.stat.size:,} bytes. To undo that, run: {undo}"
