"""The documents that a peer could not pass on, and of which this device has neither a record nor a stub.

Only their tags are known, so there is no name here for a forget to erase. A gap closes when anything of its document
arrives. One that the owner has given up stays closed, or two devices would tell each other of it for ever.
"""

from collections.abc import Iterable, Mapping

from soulchain.sync.store.records import RecordStore

_MARKS = {True: "missing file", False: "missing history"}
_GIVEN_UP = "given up"


class Gaps:
    def __init__(self, store: RecordStore) -> None:
        self._store = store
        self._by_tag: dict[bytes, bool] | None = None

    @property
    def by_tag(self) -> Mapping[bytes, bool]:
        """Whether each shows a file."""
        return self._loaded()

    def add(self, tag: bytes, is_file: bool) -> bool:
        """Returns whether that is a new gap."""
        known = self._loaded().get(tag)
        if known == is_file or self._store.has_document(tag) or self._store.is_marked(_GIVEN_UP, tag):
            return False
        self.close(tag)
        self._store.mark(_MARKS[is_file], tag)
        self._loaded()[tag] = is_file
        return known is None

    def close(self, tag: bytes) -> None:
        if (is_file := self._loaded().get(tag)) is not None:
            self._store.mark(_MARKS[is_file], tag, is_set=False)
            del self._loaded()[tag]

    def give_up(self, tags: Iterable[bytes]) -> None:
        for tag in tags:
            self.close(tag)
            self._store.mark(_GIVEN_UP, tag)

    def reload(self) -> None:
        self._by_tag = None

    def _loaded(self) -> dict[bytes, bool]:
        if self._by_tag is None:
            self._by_tag = {tag: is_file for is_file, name in _MARKS.items() for tag in self._store.marked(name)}
        return self._by_tag
