"""Whether a file that is back at the path from which it was moved may be saved over its moved copy.

That save keeps only what shows, so it must show all that was moved, bar what the late edits knowingly changed. In any
doubt the file stays at its old path, which loses nothing.
"""

from soulchain.replica.replay import Change, Replay, Version, includes
from soulchain.replica.replica import Replica
from soulchain_crdt import Stamp
from soulchain_protocol.records import Position


def may_follow(replica: Replica, replay: Replay, deletion: Version, moved: Replay) -> bool:
    """`replay` is the old path's document, which the move left at `deletion`. `moved` is the copy."""
    early = [change for change in replay.applied if change.envelope.is_within(deletion)]
    if not early or early[-1].envelope.is_checkpoint:
        return False  # a checkpoint has replaced the deletion, so there is no telling
    envelopes = (change.envelope for change in replay.applied)
    late = {each.position for each in envelopes if not each.is_checkpoint and not each.is_within(deletion)}
    unaware = late - _onwards(replay, {early[-1].envelope.position})
    if not unaware or not late <= _onwards(replay, unaware):
        return False  # a device that knew of the move has made a new file here
    if replay.document.conflicts() or _may_be_deleted_again(replica, replay, deletion):
        return False
    if replay.document.is_raw() or moved.document.is_raw():
        # Raw content does not merge, and the deletion hides that it had a rival.
        return late <= _onwards(replay, _source_of(replica, early, replay, moved))
    return True


def _may_be_deleted_again(replica: Replica, replay: Replay, deletion: Version) -> bool:
    """If another device deleted or moved the file too, what came after that is a new file as well."""
    past, saves = replica.empty(replay.path, replay.tag), set[Stamp]()
    for change in past.steps(replay.applied):
        envelope, is_edit = change.envelope, not past.document.saves() <= saves
        saves |= past.document.saves()
        if envelope.is_checkpoint:
            if not includes(deletion, dict(envelope.covers)):
                return True
        elif not (is_edit or envelope.is_within(deletion)):
            return True
    return False


def _onwards(replay: Replay, positions: set[Position]) -> set[Position]:
    """These records, and all that were written with knowledge of one of them."""
    found = set(positions)
    for change in replay.applied:
        envelope = change.envelope
        if not found.isdisjoint([*change.body.follows, (envelope.writer, envelope.counter - 1)]):
            found.add(envelope.position)
    return found


def _source_of(replica: Replica, early: list[Change], replay: Replay, moved: Replay) -> set[Position]:
    """The record that brought the content which was moved, if one can be named."""
    past, file = replica.empty(replay.path, replay.tag), moved.document.render()
    source, was_shown = set[Position](), False
    for change in past.steps(early):
        is_shown = past.document.render() == file
        if is_shown and not was_shown:
            source = set(change.body.follows) if change.envelope.is_checkpoint else {change.envelope.position}
        was_shown = is_shown
    return source if len(source) == 1 else set()
