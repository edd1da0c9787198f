"""Things that are not wrong, but that the owner should know."""

import shlex
from collections.abc import Iterator

from soulchain.features.status.api import Problem
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.file_index import Wipe
from soulchain.sync.replica.saves import Guess
from soulchain.sync.skipping import notices as skipping
from soulchain_crdt import OVERWRITTEN

WIPE_SHOWN_MS = 3 * 24 * 3600 * 1000


def notices(core: SyncCore) -> list[Problem]:
    return [Problem(path, message) for path, message in _notices(core)]


def _notices(core: SyncCore) -> Iterator[tuple[str, str]]:
    yield from (("", text) for text in core.peers.compatibility.notices())
    if core.guard.is_frozen:
        yield "", 'The soul is frozen against changes. "soulchain thaw" ends that.'
    if behind := sorted(
        {name for rule_id in core.forgetting.book.rules for name in core.forgetting.unconfirmed(rule_id)}
    ):
        yield "", f'A forget has yet to be confirmed by {", ".join(behind)}. See "soulchain audit".'
    yield from core.forgetting.notices()
    for wipe in [wipe for mirror in core.mounts for wipe in mirror.file_index.wipes]:
        if message := _about(wipe, core):
            yield wipe.path, message
    yield from core.ignoring.notices()
    yield from (("", text) for text in skipping.notices(core.selection))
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
    entry = mirror.file_index.files.get(wipe.path) if (mirror := core.mounts.of(wipe.path)) else None
    if not entry or entry.stat.size >= wipe.size / 2 or core.world.clock_ms() - wipe.time_ms > WIPE_SHOWN_MS:
        return None
    if not (before := [each for each in core.replica.open(wipe.path).applied if each.envelope.is_within(wipe.version)]):
        return None
    undo = f"soulchain restore {shlex.quote(core.folders.in_full(wipe.path))} --at {before[-1].id[:6].hex()}"
    return f"One save cut it from {wipe.size:,} to {entry.stat.size:,} bytes. To undo that, run: {undo}"
