"""One file as a Yjs document: what all kinds share.

Documents that hold the same updates render the same bytes, and after a save they are the bytes that were saved.
Content that the kind cannot hold, or does not give back exactly, is kept raw.
"""

from collections.abc import Callable
from itertools import starmap

from soulchain_crdt.encoding import MERGE_BYTES_MAX, decode, encode
from soulchain_crdt.first_update import LazyRows
from soulchain_crdt.header import MARK, Header, gone_row, hidden_row, version_row
from soulchain_crdt.kind import Change, UnparsableError, conflict_id, write_stamp
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.overwrites import Overwrite, as_conflict
from soulchain_crdt.rows import merged
from soulchain_crdt.stale.tokens import is_structured, shares_most_tokens
from soulchain_crdt.values import Blob, Conflict, File, Rival, Stamp

WHOLE_FILE = "whole file"
_TEXT_SUFFIXES = (".md", ".markdown", ".txt", ".json", ".jsonl")  # where a user counts on merging


class Document:
    """Methods that return an update have applied it here already. No two instances may share a `client_id`."""

    def __init__(self, path: str, client_id: int) -> None:
        self._path = path
        self._rows = LazyRows(client_id)
        self._kind = kind_for(path)
        self._kind_news: list[tuple[list[str], list[str]]] = []  # rows added and removed, which it has yet to hear of
        self._header_rows = set[str]()
        self._header = Header()
        self._content: bytes | None = None  # what the kind renders, in the file's style, once asked for

    def apply(self, update: bytes) -> None:
        """Take in an update or a state, after all that it builds on. Raises `BadUpdateError`."""
        self._rows.apply(update)

    def state(self) -> bytes:
        """The whole document as one update, without what was deleted."""
        return self._rows.state()

    def render(self) -> File | None:
        """The file, or None if there is none."""
        header = self._refresh()
        if not header.versions:
            return None
        return File(self._content_of(header.versions[-1].raw), header.is_executable)

    def save(self, file: File | None, stamp: Stamp, *, is_disputed: bool = False) -> bytes | None:
        """Make `file` what renders. None removes it with its conflicts. Returns None if it already is.

        Versions that did not show stay listed, and so does the one that did if the save `is_disputed`.
        """
        shown, header = self.render(), self._header
        if file == shown:
            return None
        if file is None:
            change = self._removal()
            change.removed += [*(version.row for version in header.hidden), *header.overwrites]
            return self._rows.write(change)
        header.set_executable(change := Change(), file.executable)
        if shown and shown.content == file.content:
            # Writing raw content again would set it against a concurrent edit.
            if header.versions[-1].raw is None:
                self._renew_parsed_version(change, stamp)
            return self._rows.write(change)
        self._keep_listed(change, [file.content, *([shown.content] if shown and not is_disputed else [])])
        cleared = None if shown else self._clear_remains(file.content, stamp)
        update = self._save_content(change, file.content, stamp)
        return merged(cleared, update) if cleared else update

    def delete(self, stamp: Stamp) -> bytes | None:
        """Delete the file. Sides of its conflicts that it did not show stay listed. None if there is no file."""
        if (shown := self.render()) is None:
            return None
        self._keep_listed(change := self._removal(), [shown.content])
        sides = [rival.content for conflict in self._inner_conflicts() for rival in conflict.rivals]
        text = self._kind.render().encode()
        if any(isinstance(side, bytes) and side not in text for side in sides):
            change.added.append(hidden_row(None, stamp))
        return self._rows.write(change)

    def offer(self, file: File, stamp: Stamp) -> bytes | None:
        """List `file` as a rival that does not show. None if it shows, or is listed already."""
        self._refresh()
        if any(rival.content == file.content for rival in self._rival_versions()):
            return None
        return self._rows.write(Change([hidden_row(file.content, stamp)]))

    def dispute(self, overwrite: Overwrite) -> bytes:
        """List what a save has overwritten."""
        outdated = [row for row, other in self._refresh().overwrites.items() if overwrite.follows(other)]
        return self._rows.write(Change([overwrite.row], outdated))

    def revise_overwrites(self, revise: Callable[[bytes], bytes]) -> bytes | None:
        """Rewrite both excerpts of each overwrite, and drop those in which no difference is left."""
        change = Change()
        for row, overwrite in self._refresh().overwrites.items():
            theirs, ours = (revise(text.encode()) for text in overwrite.texts)
            revised = Overwrite(Rival(overwrite.theirs.stamp, theirs), Rival(overwrite.ours.stamp, ours), "")
            if revised.texts != overwrite.texts:
                change.removed.append(row)
                change.added += [revised.row] * (theirs != ours)
        return self._rows.write(change) if change else None

    def absorb(self, file: File, stamp: Stamp) -> bytes | None:
        """Merge a copy of unknown ancestry: add what it alone has and remove nothing. None if it adds nothing."""
        header = self._refresh()
        if next(iter(self._rows), None) is None:
            return self.save(file, stamp)
        if any(rival.content == file.content for rival in self._rival_versions()):
            return None
        if gone_row(file.content) in header.gone and not header.versions:
            return None
        change = self._absorb_text(file.content, stamp)
        if change is not None and not change:
            return None
        if not header.versions and (change is None or header.gone):
            return self.save(file, stamp)
        if change is None or (header.versions and not self._has_parsed_version()):
            change = Change([version_row(file.content, stamp, yields=True)])
        else:
            self._renew_parsed_version(change, stamp)
        return self._rows.write(change)

    def conflicts(self) -> list[Conflict]:
        header = self._refresh()
        found = [*self._inner_conflicts(), *starmap(as_conflict, header.overwrites.items())]
        is_contested = len(header.versions) > 1 or header.hidden
        if is_contested and len(rivals := self._rival_versions()) > bool(header.versions):
            stamps = [write_stamp(rival.stamp) for rival in rivals]
            return [Conflict(conflict_id(WHOLE_FILE, *stamps), WHOLE_FILE, rivals), *found]
        return found

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> bytes:
        """Keep `rivals[choice]`, or with None what shows now. Raises `KeyError` or `IndexError` if there is none."""
        conflict = {conflict.id: conflict for conflict in self.conflicts()}[conflict_id]
        if choice is not None and not 0 <= choice < len(conflict.rivals):
            raise IndexError(f"conflict {conflict_id} has {len(conflict.rivals)} rivals, and none numbered {choice}")
        header = self._header
        for row, overwrite in header.overwrites.items():
            if as_conflict(row, overwrite) == conflict:
                return self._undo(row, overwrite, stamp) if choice == 0 else self._rows.write(Change(removed=[row]))
        if conflict.where == WHOLE_FILE and conflict.rivals == self._rival_versions():
            change = Change(removed=[version.row for version in header.hidden if version.raw is not None])
            if choice is not None:
                self._keep_listed(change, [rival.content for rival in conflict.rivals])
                return self._choose(change, conflict.rivals[choice].content, stamp)
            if header.versions:
                header.replace_versions(change, header.versions[-1].raw, stamp)
            return self._rows.write(change)
        change = self._kind.resolve(conflict_id, choice, stamp)
        if header.versions or choice is not None:
            self._renew_parsed_version(change, stamp)
        return self._rows.write(change)

    def is_of_kind(self, conflict_id: str) -> bool:
        """Whether a conflict lies within the content, and is not about the whole file or an overwrite."""
        self._refresh()
        return any(conflict.id == conflict_id for conflict in self._inner_conflicts())

    def revert(self, earlier: "Document", stamp: Stamp) -> bytes:
        """Bring back an earlier document's text and header."""
        self._refresh()
        earlier._refresh()
        text = earlier._kind.render()
        change = Change() if text == self._kind.render() else self._kind.save(text, stamp)
        change.added += sorted(earlier._header_rows - self._header_rows)
        change.removed += sorted(self._header_rows - earlier._header_rows)
        return self._rows.write(change)

    def purge(self, stamp: Stamp) -> bytes | None:
        """Drop all content that shows neither in `render` nor in `conflicts`. None if there is none."""
        header = self._refresh()
        if self._lists_parsed_version():
            change = self._kind.purge(stamp)
        else:
            change = Change(removed=[row for row in self._rows if not row.startswith(MARK)])
        change.removed += header.gone
        return self._rows.write(change) if change else None

    def drop_remains(self, is_unwanted: Callable[[bytes], bool], stamp: Stamp) -> bytes | None:
        """Go further than `purge`, if any text that shows nowhere is unwanted."""
        self._refresh()
        if not any(is_unwanted(text.encode()) for text in self._kind.remains()):
            return None
        return self._rows.write(change) if (change := self._kind.drop_remains(stamp)) else None

    def contents(self) -> list[bytes]:
        """All that can be had from the document: the file, what it keeps of a deleted one, and its conflicts."""
        raws = [version.raw for version in reversed(self._refresh().versions)]
        rivals = [rival.content for conflict in self.conflicts() for rival in conflict.rivals]
        found = [*map(self._content_of, [*raws, None]), *rivals, *(text.encode() for text in self._kind.remains())]
        return list(dict.fromkeys(content for content in found if isinstance(content, bytes)))

    def blobs(self) -> set[Blob]:
        """Every blob that the state needs, as the file or as a rival."""
        header = self._refresh_header()
        return {version.raw for version in (*header.versions, *header.hidden) if isinstance(version.raw, Blob)}

    def saves(self) -> set[Stamp]:
        """The saves that keep the file in being. Each edit brings a new one, and a deletion brings none."""
        return {version.stamp for version in self._refresh_header().versions}

    def is_raw(self) -> bool:
        """Whether the file that shows is kept whole, and so does not merge."""
        versions = self._refresh().versions
        return bool(versions) and versions[-1].raw is not None

    def caveat(self) -> str | None:
        """Why the file syncs whole, if one would expect it to merge."""
        versions = self._refresh().versions
        if not versions:
            return None
        if (raw := versions[-1].raw) is None:
            return self._kind.caveat()
        if isinstance(raw, bytes) and (decoded := decode(raw)):
            try:
                self._kind.check(decoded[0])
            except UnparsableError as error:
                return f"{error}, so it syncs whole"
            return "it syncs whole until it is next saved"
        if not self._path.lower().endswith(_TEXT_SUFFIXES):
            return None
        if isinstance(raw, Blob) and raw.size > MERGE_BYTES_MAX:
            return f"larger than {MERGE_BYTES_MAX >> 20} MiB, so it syncs whole"
        return "it holds bytes that are not text, so it syncs whole"

    def _clear_remains(self, content: bytes | Blob, stamp: Stamp) -> bytes | None:
        """A new text that has little of the deleted one is no rewrite of it, nor a rival of another new one."""
        if is_structured(self._path) or not (remains := self._kind.render()):
            return None
        decoded = decode(content) if isinstance(content, bytes) else None
        if not decoded or shares_most_tokens(self._path, remains, decoded[0]):
            return None
        update = self._rows.write(self._kind.save("", stamp))
        self._refresh()
        return update

    def _removal(self) -> Change:
        versions = self._header.versions
        gone = [gone_row(version.raw) for version in versions if version.raw is not None]
        return Change(gone, [version.row for version in versions])

    def _keep_listed(self, change: Change, seen: list[bytes | Blob]) -> None:
        """Before all versions are replaced: of those that the writer has not seen, each device's latest stays."""
        if not self._header.hidden and all(self._content_of(each.raw) in seen for each in self._header.versions):
            return  # which spares an ordinary save the hashing of a long file
        unseen = {rival.stamp.device: rival for rival in self._rival_versions() if rival.content not in seen}
        rows = [hidden_row(rival.content, rival.stamp) for rival in unseen.values()]
        listed = [version.row for version in self._header.hidden]
        change.removed += [row for row in listed if row not in rows]
        change.added += [row for row in rows if row not in listed]

    def _choose(self, change: Change, content: bytes | Blob, stamp: Stamp) -> bytes:
        if self._has_parsed_version() and content == self._content_of(None):
            self._header.replace_versions(change, None, stamp)
            return self._rows.write(change)
        return self._save_content(change, content, stamp)

    def _undo(self, row: str, overwrite: Overwrite, stamp: Stamp) -> bytes:
        shown = self.render()
        decoded = decode(shown.content) if shown and isinstance(shown.content, bytes) else None
        text, style = decoded or (self._kind.render(), self._header.style)
        change = Change(removed=[row])
        try:
            undone, replaces_an_edit = overwrite.undo(self._path, text)
            content = encode(undone, style)
            if replaces_an_edit and shown:
                stamps = self._header.versions[-1].stamp, stamp
                change.added.append(Overwrite.between(self._path, text, undone, stamps).row)
        except UnparsableError:
            content = encode(overwrite.texts[0], style)
            decoded = None
        self._keep_listed(change, [content, *([shown.content] if shown and decoded else [])])
        return self._save_content(change, content, stamp)

    def _save_content(self, change: Change, content: bytes | Blob, stamp: Stamp) -> bytes:
        decoded = decode(content) if isinstance(content, bytes) else None
        try:
            edits = decoded and self._kind.save(decoded[0], stamp)
        except UnparsableError:
            edits = None
        if decoded is None or edits is None:
            self._header.replace_versions(change, content, stamp)
            return self._rows.write(change)
        change.removed += [
            r for r, each in self._header.overwrites.items() if each.is_undone_in(self._path, decoded[0])
        ]
        change.added += edits.added
        change.removed += edits.removed
        self._header.set_style(change, decoded[1], stamp)
        self._header.replace_versions(change, None, stamp)
        update = self._rows.write(change)
        self._refresh()
        if self._content_of(None) == content:
            return update
        # Rows from a faulty peer can keep the kind from giving the text back. The save must stand all the same.
        self._header.replace_versions(change := Change(), content, stamp)
        return merged(update, self._rows.write(change))

    def _absorb_text(self, content: bytes | Blob, stamp: Stamp) -> Change | None:
        """What the kind would add, or None if it cannot hold this content or has nothing to compare it with."""
        decoded = decode(content) if isinstance(content, bytes) else None
        if decoded is None or (not self._has_parsed_version() and all(row.startswith(MARK) for row in self._rows)):
            return None
        try:
            return self._kind.absorb(decoded[0], stamp)
        except UnparsableError:
            return None

    def _renew_parsed_version(self, change: Change, stamp: Stamp) -> None:
        """Let a change of the kind's rows outlive a concurrent deletion, and leave raw rivals as they stand."""
        versions = self._header.versions
        change.removed += [version.row for version in versions if version.raw is None]
        change.added.append(version_row(None, stamp, yields=bool(versions) and versions[-1].raw is not None))

    def _has_parsed_version(self) -> bool:
        return any(version.raw is None for version in self._header.versions)

    def _lists_parsed_version(self) -> bool:
        return self._has_parsed_version() or any(version.raw is None for version in self._header.hidden)

    def _inner_conflicts(self) -> list[Conflict]:
        return self._kind.conflicts() if self._lists_parsed_version() else []

    def _rival_versions(self) -> tuple[Rival, ...]:
        hidden = (version for version in self._header.hidden if version.raw is not None)
        by_stamp = sorted([*self._header.versions, *hidden], key=lambda version: version.stamp)
        latest = {self._content_of(version.raw): version.stamp for version in by_stamp}
        return tuple(sorted((Rival(stamp, content) for content, stamp in latest.items()), key=lambda r: r.stamp))

    def _content_of(self, raw: bytes | Blob | None) -> bytes | Blob:
        if raw is not None:
            return raw
        if self._content is None:
            self._content = encode(self._kind.render(), self._header.style)
        return self._content

    def _refresh(self) -> Header:
        """Bring the header and the kind up to date with the rows."""
        self._refresh_header()
        while self._kind_news:
            self._kind.update(*self._kind_news.pop(0))
        return self._header

    def _refresh_header(self) -> Header:
        """Far cheaper, and all that a checkpoint needs."""
        came, went = self._rows.news()
        if came or went:
            added = [row for row in came if row and row[0] != MARK]
            removed = [row for row in went if row and row[0] != MARK]
            self._header_rows.difference_update(went)
            self._header_rows.update([row for row in came if row and row[0] == MARK])
            self._header, self._content = Header(self._header_rows), None
            if added or removed:
                self._kind_news.append((added, removed))
        return self._header
