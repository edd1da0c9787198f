"""Recording a save so that it never silently removes or reverts what its writer may not have seen.

A program reads a file, another device's change arrives, and the program writes back its old copy with an edit. Such a
save is recorded against the version that it came from, and then merges like any concurrent edit.
See docs/guides/stale-saves.md.
"""

from collections.abc import Iterable
from functools import cached_property

from msgspec import structs

from soulchain.base.events import Emit
from soulchain.sync.replica import copies
from soulchain.sync.replica.folders import as_old_copy
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, OpenedRecord, Version, includes
from soulchain.sync.replica.lifetimes import before_deletion
from soulchain.sync.replica.replica import PartsByDigest, Replica, device_id
from soulchain.sync.replica.saves.authors import Authors
from soulchain.sync.replica.saves.guesses import Guesses
from soulchain.sync.replica.saves.merges import UnsafeMergeError, merged_around_shared_lines, sides_removed
from soulchain.sync.replica.saves.trail import Shown, Trail, Trails, overwrites_in, shown_by
from soulchain.sync.replica.saves.uptime import Uptime
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_crdt import File, Overwrite, Stamp, text_of
from soulchain_crdt.stale import (
    BY_CHANCE_MAX,
    Source,
    Verdict,
    brings_back,
    judge,
    shares_most_tokens,
    telling_tokens,
)

KEEP_BOTH_S = 3600

_PROTECTED: dict[Source, list[Source]] = {"folder": ["device", "peer", "first sync"], "device": ["peer", "first sync"]}
_LONG_AGO_S = -KEEP_BOTH_S - 1


class Saves:
    def __init__(self, replica: Replica, local_state: LocalState, emit: Emit) -> None:
        self._replica = replica
        self._own_key = replica.device.public_key
        self._authors = Authors(local_state, self._own_key)
        replica.store.on_received = self._authors.note_received
        self.trails = Trails(local_state)
        self._flags = LocalTable(local_state, "first sync", bool)
        self._times = LocalTable(local_state, "first sync times", int)
        self.uptime = Uptime(local_state)
        self.guesses = Guesses(local_state, emit)

    @cached_property
    def is_first_sync(self) -> bool:
        """The files of a first sync get no trail yet: they are too many. Each gets its own when it next changes."""
        return not self._flags.get("done")

    def end_first_sync(self) -> None:
        with self._replica.database.transaction():
            self._flags.put("done", True)
            self._times.put("ended", self.uptime.now_s())
        self.is_first_sync = False

    def show(self, handle: DocumentHandle, before: Shown | None) -> None:
        """Programs can now read the document's file, in place of `before` or of no file."""
        if before is None and self.is_first_sync and all(each.author != self._own_key for each in handle.applied):
            return
        if before and (trail := self.trails.get(handle.path)) and not includes(before.version, trail.version):
            # The API has given out a version that the folder has yet to show.
            past = (
                self._replica.open_at(handle.path, trail.version) if includes(trail.version, before.version) else None
            )
            before = shown_by(past) if past and past.document.render() else before
        if before and before.version == handle.version:
            return
        path, shown, change = handle.path, shown_by(handle), self._unseen(handle, before.version if before else {})
        source: Source = "peer" if change else "device"
        if before is None and (trail := self._trail_to_no_file(handle, source)):
            trail.extend(path, None, shown, source, self.uptime.now_s())
        elif before is None and (moved := self._trail_before_respelling(handle)):
            trail, text = moved
            trail.extend(path, text, shown, source, self.uptime.now_s())
            trail.links = [structs.replace(link, back=None) for link in trail.links]  # those are another document's
        elif before is None:
            trail = Trail.of_new_file(path, shown, source, self.uptime.now_s())
        else:
            trail = self._trail_to(handle, before) or Trail.at(before)
            trail.extend(path, before.text, shown, source, self.uptime.now_s())
        trail.peer = device_id(change.author) if change else trail.peer
        self.trails.put(path, trail)

    def catch_up(self, handle: DocumentHandle, in_folder: Version | None) -> None:
        """A program reads or writes the document's file through the API, perhaps before the folder has it."""
        trail = self.trails.get(handle.path)
        last = trail.version if trail else in_folder
        if last == handle.version or handle.document.render() is None:
            return
        past = None if last is None else self._replica.open_at(handle.path, last)
        if past and past.document.render():
            self.show(handle, shown_by(past))
        elif self._unseen(handle, last or {}):
            source, is_cut = self._source_of(handle, last or {}), bool(last and not past)
            trail = Trail.of_new_file(handle.path, shown_by(handle), source, self.uptime.now_s(), is_cut=is_cut)
            self.trails.put(handle.path, trail)

    def save(
        self,
        base: DocumentHandle,
        file: File,
        parts: PartsByDigest,
        source: Source,
        *,
        is_base_known: bool = False,
        is_revival: bool = False,
    ) -> Version | None:
        """Record a save over `base`. Returns the version that it equals, if there is one."""
        path, old = base.path, base.document.render()
        if old is None:
            return self._record(base, file, parts) if is_base_known else self._create(base, file, parts, source)
        if old.content == file.content:
            return self._record(base, file, parts)
        before = shown_by(base)
        is_aside = self._is_behind_trail(path, before.version)
        trail = None if is_aside and is_base_known else self._trail_to(base, before)
        if not (trail or is_aside):  # no other device has written to it
            return self._record(base, file, parts)
        text, listed = text_of(file), frozenset[str]()
        version: Version | None
        if before.text is None or text is None:
            version = self._save_whole(base, file, parts, None if is_base_known else trail)
        elif is_base_known or not trail:
            version = self._record(base, file, parts)
        else:
            verdict = self._judge(base, trail, before.text, text, source)
            if is_revival and verdict.undone is not None:  # bringing the file back is an edit of its own
                verdict = Verdict(disputed=verdict.undone)
            earlier = None if verdict == Verdict() else overwrites_in(self._replica.open(path))
            version = self._carry_out(verdict, trail, base, file, parts)
            listed = listed if earlier is None else overwrites_in(self._replica.open(path)) - earlier
        if is_aside and (trail := self.trails.get(path)):
            trail.note_aside(path, before, text)
            self.trails.put(path, trail)
        elif trail and version:
            trail.extend(path, before.text, Shown(version, file), source, self.uptime.now_s())
            trail.note_listed(listed)
            self.trails.put(path, trail)
        return version

    def adopt(self, path: str, file: File, parts: PartsByDigest) -> Version | None:
        """Take in a copy of unknown ancestry from the folder."""
        base = copies.closest_version(self._replica, current := self._replica.open(path), file)
        before = shown_by(current)
        may_add = before.text is not None and base.document.render() != file
        trail = (self._trail_to(current, before) or Trail.at(before)) if may_add else None
        with as_old_copy(self._replica, base.path):
            version = copies.absorb(self._replica, base, file, parts)
        if trail and (after := shown_by(self._replica.open(path))).version != before.version:
            # What it added must not pass for an arrival when the folder gets the merged file.
            trail.extend(path, before.text, after, "folder", self.uptime.now_s())
            self.trails.put(path, trail)
        return version

    def add_only(self, base: DocumentHandle, file: File, parts: PartsByDigest, device: str = "") -> Version | None:
        """The version that a save came from is gone, so it counts as an old copy, which removes nothing."""
        before = dict(base.version)
        with as_old_copy(self._replica, base.path):
            version = copies.absorb(self._replica, base, file, parts)
        if version != before:  # even if the file now equals the save, that may have brought back a removed line
            device = device or device_id(base.latest_author(other_than=self._own_key))
            self.guesses.add(base.path, "merged", device, base.version, None)
        return version

    def delete(self, base: DocumentHandle) -> None:
        """Deleting is all that such a save does, so it is taken as meant."""
        guess = self.guesses.merged_into(base.path, base.version)
        if guess and (merged := self._replica.open_at(base.path, guess.taken)):
            # The change that the guess kept had been shown here, so it is no edit that the deletion missed.
            self._replica.edit(merged, merged.document.delete)
            self.guesses.add(base.path, "deleted", guess.device, merged.version, guess.taken)
            return
        before, trail = dict(base.version), self.trails.get(base.path)
        self._replica.edit(base, base.document.delete)
        if trail and trail.links and self._first_recent(trail) < len(trail.links):
            last = len(trail.links) - 1
            if trail.links[last].step.source == "peer" and (change := self._unseen(base, trail.version_before(last))):
                self.guesses.add(base.path, "deleted", device_id(change.author), base.version, before)

    def drop_traces(self, paths: set[str]) -> None:
        """Something was forgotten from these files, and their past is about to go. So must a forgotten name."""
        with self._replica.database.transaction():
            for path in (path for path in paths if path and not path.startswith(TABLE_PREFIX)):
                if (handle := self._replica.open(path)).document.render() is not None:
                    self.guesses.drop_reversible(path)
                    continue
                self.guesses.drop(path)
                if any(change.body.path for change in handle.applied) and (trail := self._trail_to_no_file(handle)):
                    self.trails.put(path, trail)
                else:
                    self.trails.remove(path)

    def _judge(self, base: DocumentHandle, trail: Trail, current: str, saved: str, source: Source) -> Verdict:
        path, steps = base.path, trail.steps(base)
        return judge(path, current, saved, steps, self._first_recent(trail), _PROTECTED[source], trail.saved_aside())

    def _carry_out(
        self, verdict: Verdict, trail: Trail, base: DocumentHandle, file: File, parts: PartsByDigest
    ) -> Version | None:
        path, before = base.path, dict(base.version)
        is_behind = before != self._replica.open(path).version
        index = verdict.undone if verdict.origin is None else verdict.origin
        theirs = None if index is None else self._stamp_after(base, trail, index)
        device = theirs.device if theirs else device_id(self._own_key)
        if (origin := base if verdict.origin is None else self._open_origin(base, trail, verdict.origin, file)) is None:
            if telling_tokens(path, text_of(file)) - _lines_of(base):
                return self.add_only(base, file, parts, device)
            return self._carry_out(Verdict(undone=verdict.origin), trail, base, file, parts)  # or it would do nothing
        try:
            aside = trail.saved_aside(origin.version)
            both = None if origin is base else merged_around_shared_lines(origin, base, file, aside)
            sides = [] if origin is base else sides_removed(origin, base, file, self._now())
        except UnsafeMergeError:
            return self._carry_out(verdict.without_origin(), trail, base, file, parts)
        disputes = [(verdict.disputed, verdict.is_rewrite), (verdict.reverted, False)]
        overwrites = [
            self._overwrite(trail, at, origin, file, is_rewrite) for at, is_rewrite in disputes if at is not None
        ]
        if both:  # The save's own edits go first, so that none passes for a rewrite of a line that it only lacks.
            self._replica.save(origin := base, both)
        self._replica.save(origin, file, parts)
        for overwrite in filter(None, [*overwrites, *sides]):
            self._list(origin, overwrite)
        version = dict(origin.version)
        if both:
            self._replica.save(base, both)
        merged = self._replica.open(path).document
        if verdict.undone is not None and theirs:
            self.guesses.add(path, "removed", device, version, before)
        elif verdict.origin is not None and (is_behind or merged.render() != file or merged.conflicts()):
            self.guesses.add(path, "merged", device, _joined(before, origin.version), version)
        return version

    def _list(self, handle: DocumentHandle, overwrite: Overwrite) -> None:
        self._replica.edit(handle, lambda stamp: handle.document.dispute(overwrite))

    def _overwrite(
        self, trail: Trail, index: int, replaced: DocumentHandle, file: File, is_rewrite: bool
    ) -> Overwrite | None:
        version, current, saved = trail.version_before(index), shown_by(replaced).text, text_of(file)
        theirs = self._stamp_after(replaced, trail, index)
        if theirs is None or current is None or saved is None:
            return None
        if version is not None and (past := self._replica.open_at(replaced.path, version)):
            older = shown_by(past).text
        else:  # The two are taken as made apart, unless that would hide a line that the save brings back.
            steps = [link.step for link in trail.links[index:]]
            older = saved if brings_back(replaced.path, current, saved, steps) else None
        return Overwrite.find(replaced.path, (older, current, saved), (theirs, self._now()), is_rewrite=is_rewrite)

    def _now(self) -> Stamp:
        return Stamp(self._replica.world.clock_ms(), device_id(self._own_key))

    def _create(self, base: DocumentHandle, file: File, parts: PartsByDigest, source: Source) -> Version | None:
        """Where the file was deleted, this may be an edit of what it was, and then all of that comes back."""
        if not (current := self._replica.open(base.path)).applied:
            return self._record(base, file, parts)
        trail, text = self.trails.get(base.path), text_of(file)
        if trail and text and (last := self._replica.open_at(base.path, trail.version)):
            is_there, steps = current.document.render(), trail.steps(last)
            if (old := shown_by(last).text) and (old != text or is_there):
                has_news = is_there or self._unseen(current, trail.version)
                if (has_news and shares_most_tokens(base.path, old, text)) or brings_back(base.path, old, text, steps):
                    return self.save(last, file, parts, source, is_revival=True)
        if not (base.applied or trail):
            return self._record(base, file, parts)
        trail = trail and self._trail_to_no_file(base)  # a program may still have a copy of the deleted file
        shown = Shown(self._record(base, file, parts), file)
        if trail:
            trail.extend(base.path, None, shown, source, self.uptime.now_s())
        self.trails.put(base.path, trail or Trail.at(shown))
        return shown.version

    def _save_whole(self, base: DocumentHandle, file: File, parts: PartsByDigest, trail: Trail | None) -> Version:
        """Nothing in binary content shows what its writer saw."""
        arrivals = [link for link in trail.links if link.step.source != "device"] if trail else []
        source, before = arrivals[-1].step.source if arrivals else None, dict(base.version)
        is_disputed = source == "peer"
        self._replica.edit(base, lambda stamp: base.document.save(file, stamp, is_disputed=is_disputed), parts)
        if source == "first sync" and (change := self._unseen(base, {})):
            self.guesses.add(base.path, "removed", device_id(change.author), dict(base.version), before)
        return dict(base.version)

    def _record(self, base: DocumentHandle, file: File, parts: PartsByDigest) -> Version:
        self._replica.save(base, file, parts)
        return dict(base.version)

    def _is_behind_trail(self, path: str, version: Version) -> bool:
        """Whether programs have been shown something newer. A trail that went back and forth would misname authors."""
        trail = self.trails.get(path)
        return trail is not None and not includes(version, trail.version)

    def _trail_to(self, handle: DocumentHandle, shown: Shown) -> Trail | None:
        """The file's trail, made to end at `shown`."""
        if (trail := self.trails.get(handle.path)) is None:
            return self._trail_of_first_sync(handle, shown)
        last = trail.version
        if trail.checksum == shown.checksum and (shown.text is not None or last == shown.version):
            trail.rename_end(shown.version)
        elif (past := self._replica.open_at(handle.path, last)) and shown_by(past).checksum == trail.checksum:
            # The other way round, a program still writes to a file that we have replaced.
            is_back = not includes(shown.version, last) and not self._unseen(handle, last)
            source = "folder" if is_back else self._source_of(handle, last)
            trail.extend(handle.path, shown_by(past).text, shown, source, self.uptime.now_s())
        else:
            return Trail.of_new_file(handle.path, shown, self._source_of(handle, {}), self.uptime.now_s(), is_cut=True)
        return trail

    def _trail_to_no_file(self, handle: DocumentHandle, source: Source = "folder") -> Trail | None:
        """The trail of a file that was deleted, of which a program may still have a copy.

        If an edit from `source` has brought the file back, what that removed did not just go with the file.
        """
        trail = self.trails.get(handle.path)
        if trail and trail.ends_at(Shown({}, None)) and not self._replica.open_at(handle.path, trail.version):
            return trail
        past = self._replica.open_at(handle.path, trail.version) if trail else None
        if (past := past or before_deletion(self._replica, handle)) is None:
            return None
        last = shown_by(past)
        if (trail := trail or Trail.at(last)).checksum != last.checksum:
            return None
        if _lines_of(past) & _lines_of(handle):
            trail.extend(handle.path, last.text, back := shown_by(handle), source, self.uptime.now_s())
            last = back
        gone = shown_by(copies.latest_without_file(self._replica, handle))
        trail.extend(handle.path, last.text, gone, "folder", self.uptime.now_s())
        return trail

    def _trail_before_respelling(self, handle: DocumentHandle) -> tuple[Trail, str | None] | None:
        """With its last text. Where the disk ignores case, a save under the file's old name lands on the new one."""
        old = next((old for old in handle.moved_from if old.casefold() == handle.path.casefold()), None)
        if old and (trail := self.trails.get(old)) and (past := self._replica.open_at(old, trail.version)):
            return trail, shown_by(past).text
        return None

    def _trail_of_first_sync(self, handle: DocumentHandle, shown: Shown) -> Trail | None:
        """A file that has no trail, and yet holds a peer's work, came with the first sync."""
        changes = (each for each in handle.applied if each.envelope.is_checkpoint or each.is_part_of(shown.version))
        if not (change := self._latest_by_peer(changes, handle.tag, {})):
            return None
        ended_s = self.uptime.now_s() if self.is_first_sync else self._times.get("ended")
        trail = Trail.of_new_file(handle.path, shown, "first sync", _LONG_AGO_S if ended_s is None else ended_s)
        trail.peer = device_id(change.author)
        return trail

    def _open_origin(self, base: DocumentHandle, trail: Trail, index: int, file: File) -> DocumentHandle | None:
        version = trail.version_before(index)
        if trail.is_cut and all(link.step.source == "folder" for link in trail.links[:index]):
            return None  # it may be older still, or lie in what the trail has lost
        if version is None:
            return copies.latest_without_file(self._replica, base)
        origin = self._replica.open_at(base.path, version)
        has_moved = any(each.body.moved_to and not each.is_part_of(version) for each in base.applied)
        if not (origin and has_moved):
            return origin
        # What the save lacks would be removed from a file that now lives elsewhere.
        older, saved = shown_by(origin).text or "", text_of(file) or ""
        moved = _lines_of(origin) - _lines_of(base)
        kept = moved & telling_tokens(base.path, saved)
        if not kept or (len(kept) <= BY_CHANCE_MAX and kept != moved):
            return copies.latest_without_file(self._replica, base)
        verdict = self._judge(base, structs.replace(trail, links=trail.links[:index]), older, saved, "folder")
        return origin if verdict.origin is None else self._open_origin(base, trail, verdict.origin, file)

    def _first_recent(self, trail: Trail) -> int:
        since_s = self.uptime.now_s() - KEEP_BOTH_S
        return next((n for n, link in enumerate(trail.links) if link.uptime_s >= since_s), len(trail.links))

    def _source_of(self, handle: DocumentHandle, since: Version) -> Source:
        return "peer" if self._unseen(handle, since) else "device"

    def _stamp_after(self, handle: DocumentHandle, trail: Trail, index: int) -> Stamp | None:
        """That of the latest change by another device since the version before this link."""
        if change := self._unseen(handle, trail.version_before(index)):
            return Stamp(change.body.time, device_id(change.author))
        has_arrivals = any(link.step.source in ("peer", "first sync") for link in trail.links[index:])
        is_folded = has_arrivals and any(each.envelope.covers for each in handle.applied)
        return Stamp(handle.time_ms, trail.peer or device_id(self._own_key)) if is_folded else None

    def _unseen(self, handle: DocumentHandle, version: Version | None) -> OpenedRecord | None:
        """The latest change by another device that `version` lacks."""
        unseen = (change for change in reversed(handle.applied) if not change.is_part_of(version or {}))
        return self._latest_by_peer(unseen, handle.tag, version or {})

    def _latest_by_peer(self, changes: Iterable[OpenedRecord], tag: bytes, since: Version) -> OpenedRecord | None:
        """The first of these that is another device's, or that has folded one such, or carried it here after a move."""
        is_theirs = self._authors.test_for(tag)
        for change in changes:
            if is_theirs(change):
                return change
            is_first = not change.body.follows and change.envelope.counter == 1
            if change.envelope.is_checkpoint:
                folded = (
                    each for each in self._replica.replaced(tag) if is_theirs(each) and not each.is_part_of(since)
                )
                found = max(folded, key=lambda each: each.body.time, default=None)
            elif change.body.moved_from and not is_first:
                source = self._replica.open(change.body.moved_from[0])
                found = next(filter(self._authors.test_for(source.tag), reversed(source.applied)), None)
            else:
                continue
            if found:
                return found
        return None


def _lines_of(handle: DocumentHandle) -> set[str]:
    return telling_tokens(handle.path, shown_by(handle).text)


def _joined(one: Version, other: Version) -> Version:
    return {writer: max(one.get(writer, 0), other.get(writer, 0)) for writer in one | other}
