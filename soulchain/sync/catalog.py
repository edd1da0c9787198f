"""Which files the soul has had. Paths are sealed, so the first listing opens every document, and later ones few."""

import unicodedata
from typing import NamedTuple

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import nearest
from soulchain.base.jobs import Job, in_thread
from soulchain.base.soul_paths import is_under
from soulchain.sync.replica.replica import Replica


class Listing(NamedTuple):
    path: str
    exists: bool
    time_ms: int  # of its latest change


def top_of(path: str | None) -> str:
    """A path as the user gave it, in the soul's spelling. Empty for the whole soul."""
    given = unicodedata.normalize("NFC", path or "")
    folder, inner = soul_paths.split(given)
    top = inner.removeprefix("./").rstrip("/")
    if top not in ("", "."):
        return soul_paths.join(folder, top)
    return "" if inner == given else soul_paths.whole(folder)


class Catalog:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.clear()
        replica.store.on_loss.append(lambda tag: self.clear())
        replica.store.on_release.append(lambda tag: self.clear())

    def clear(self) -> None:
        self._listings: dict[bytes, Listing] = {}
        self._stale: set[bytes] = set()
        self._seen_seq = 0
        self._by_beginning: dict[str, set[bytes]] = {}

    def listings(self, beginning: str = "") -> Job[list[Listing]]:
        """Of deleted files too, by path. As a job it runs in no transaction, so no rollback can outdate them."""
        while self._note_changes():
            tag = self._stale.pop()
            self._listings.pop(tag, None)
            if handle := self._replica.open_file(tag):
                self._listings[tag] = Listing(handle.path, handle.document.render() is not None, handle.time_ms)
                for known, tags in self._by_beginning.items():
                    tags.update([tag] if handle.path.startswith(known) else ())
            yield len(self._stale)
        if not beginning:
            return sorted(self._listings.values())
        if beginning not in self._by_beginning:
            found = (tag for tag, each in self._listings.items() if each.path.startswith(beginning))
            self._by_beginning[beginning] = set(found)
        return sorted(self._listings[tag] for tag in self._by_beginning[beginning] if tag in self._listings)

    def existing(self) -> Job[list[str]]:
        return [each.path for each in (yield from self.listings()) if each.exists]

    def under(self, path: str | None) -> Job[list[Listing]]:
        """Of one file, of a folder, or with no path of the whole soul."""
        top, listings = top_of(path), (yield from self.listings())
        if not top:
            return listings
        if not (found := [each for each in listings if is_under(each.path, top)]):
            near = yield from in_thread(lambda: nearest(top, (each.path for each in listings)))
            raise UserError(f"The soul has never had a file {top}. {near}")
        return found

    def _note_changes(self) -> bool:
        """Returns whether any listing is out of date."""
        if not self._stale:
            store = self._replica.store
            self._stale, self._seen_seq = set(store.tags_since(self._seen_seq)), store.last_seq
        return bool(self._stale)
