"""Deciding a guess the other way. It is a merge, so the edits that came since stay."""

from soulchain.base.errors import UserError
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.replica.saves.guesses import Guess
from soulchain.sync.replica.saves.trail import shown_by
from soulchain_crdt import File, Merge, UnparsableError, decode, encode


def undone(replica: Replica, guess: Guess) -> tuple[File, PartsByDigest]:
    """What the file should become."""
    path, current = guess.path, replica.open(guess.path).document.render()
    other = None if guess.other is None else replica.open_at(path, guess.other)
    wanted, theirs = (other.document.render(), shown_by(other).text) if other else (None, None)
    if not (other and wanted and (taken := replica.open_at(path, guess.taken))):
        raise UserError(f"History no longer has that version of {path}. Edit the file instead.")
    if current in (None, taken.document.render()):
        return wanted, other.parts_for(wanted)
    if current and isinstance(current.content, bytes) and (decoded := decode(current.content)) and theirs is not None:
        try:
            text = Merge(path, shown_by(taken).text, decoded[0], theirs).prefer_theirs()
        except UnparsableError:
            pass
        else:
            return File(encode(text, decoded[1]), current.executable), {}
    raise UserError(f'{path} has changed since, and does not merge. "soulchain log" and "restore" can bring it back.')
