"""What waits for the owner: proposals to decide on, and things to know."""

import shlex
from collections.abc import Iterator
from hashlib import sha256
from typing import Protocol, runtime_checkable

from soulchain.folder.ledger import Wipe
from soulchain.node.engine import Engine
from soulchain.replica.replica import device_id
from soulchain.replica.review import PROPOSED
from soulchain.replica.saves import Guess
from soulchain.reports import Problem, Proposal, time_of
from soulchain_crdt import OVERWRITTEN

SUMMARY_LETTERS_MAX = 200
WIPE_SHOWN_MS = 3 * 24 * 3600 * 1000


@runtime_checkable
class Source(Protocol):
    def proposals(self) -> list[Proposal]: ...

    def decide(self, proposal_id: str, is_approved: bool) -> None: ...


class Axioms:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def proposals(self) -> list[Proposal]:
        engine = self._engine
        return [
            Proposal(
                key, "axioms", each.path, engine.roster.name_of(each.device), time_of(each.time), "changes the axioms"
            )
            for key, each in engine.guard.announcements().items()
            if each.state == "open"
        ]

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        self._engine.guard.decide(proposal_id, is_approved=is_approved)


class ProposedFiles:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def proposals(self) -> list[Proposal]:
        found = []
        for replay in self._engine.review.proposed():
            if file := replay.document.render():
                text = file.content.decode(errors="replace") if isinstance(file.content, bytes) else ""
                summary = " ".join(text.rpartition("\n---\n")[2].split())[:SUMMARY_LETTERS_MAX]
                author = self._engine.roster.name_of(device_id(replay.applied[-1].author))
                key, target = sha256(replay.path.encode()).hexdigest()[:8], replay.path.removeprefix(PROPOSED)
                found.append(Proposal(key, "file", target, author, time_of(replay.time_ms), summary))
        return found

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        files, target = self._engine.files, next(each.path for each in self.proposals() if each.id == proposal_id)
        with self._engine.database.transaction():
            proposed = files.open(PROPOSED + target)
            if is_approved:
                files.put(target, file := proposed.document.render(), proposed.parts_for(file))
            files.put(PROPOSED + target, None)


def sources(engine: Engine) -> list[Source]:
    """A feature that stands above the node takes part through its chore."""
    return [Axioms(engine), ProposedFiles(engine), *(chore for chore in engine.chores if isinstance(chore, Source))]


def proposals(engine: Engine) -> list[Proposal]:
    return [proposal for source in sources(engine) for proposal in source.proposals()]


def unconfirmed(engine: Engine, rule_id: bytes) -> list[str]:
    """The devices that have yet to say that they have carried out a forget."""
    done = {device for key, device in engine.forgetting.book.confirmations() if key == rule_id.hex()}
    return [member.name for member in engine.roster.members() if device_id(member.key) not in done]


def notices(engine: Engine) -> list[Problem]:
    return [Problem(path, message) for path, message in _notices(engine)]


def _notices(engine: Engine) -> Iterator[tuple[str, str]]:
    yield from (("", text) for text in engine.peers.compatibility.notices())
    if engine.guard.is_frozen:
        yield "", 'The soul is frozen against changes. "soulchain thaw" ends that.'
    if behind := sorted({name for rule_id in engine.forgetting.book.rules for name in unconfirmed(engine, rule_id)}):
        yield "", f'A forget has yet to be confirmed by {", ".join(behind)}. See "soulchain audit".'
    yield from engine.forgetting.notices()
    for wipe in list(engine.mirror.ledger.wipes) if engine.mirror else ():
        if message := _about(wipe, engine):
            yield wipe.path, message
    yield from engine.ignoring.notices()
    for guess in engine.saves.guesses.all():
        yield guess.path, _about_guess(guess, engine.roster.name_of(guess.device))
    for replay in engine.review.conflicted():
        for conflict in (each for each in replay.document.conflicts() if each.where == OVERWRITTEN):
            name, undo = engine.roster.name_of(conflict.rivals[0].stamp.device), f"conflicts {conflict.id} --keep 1"
            yield replay.path, f"A save overwrote a change from {name}. To bring that back, run: soulchain {undo}"


def _about_guess(guess: Guess, name: str) -> str:
    undo = f"run: soulchain undo {guess.id}"
    if guess.outcome == "deleted":
        return f"It was deleted here soon after {name} had changed it. To bring it back, {undo}"
    if guess.outcome == "removed":
        return f"A save took back the latest change from {name}. If that was not meant, {undo}"
    advice = undo if guess.other else "remove it again."
    return f"A save lacked a change from {name}, so both were kept. If the change was meant to go, {advice}"


def _about(wipe: Wipe, engine: Engine) -> str | None:
    entry = engine.mirror.ledger.files.get(wipe.path) if engine.mirror else None
    if not entry or entry.stat.size >= wipe.size / 2 or engine.world.clock_ms() - wipe.time_ms > WIPE_SHOWN_MS:
        return None
    if not (
        before := [each for each in engine.replica.open(wipe.path).applied if each.envelope.is_within(wipe.version)]
    ):
        return None
    undo = f"soulchain restore {shlex.quote(wipe.path)} --at {before[-1].id[:6].hex()}"
    return f"One save cut it from {wipe.size:,} to {entry.stat.size:,} bytes. To undo that, run: {undo}"
