"""What has been typed in a viewer and is in no file yet. It lies sealed in the local state, where a forget reaches it.

A draft that has been saved leaves its new base here. So a viewer that never got the answer, or whose draft another one
has saved, does not make the same change twice.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from msgspec import Struct

from soulchain.features.viewing.api import TypedText
from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.store.local_state import LocalState, LocalTable

BASE_KEPT_MS = 30 * 24 * 3600 * 1000


class _Kept(Struct, frozen=True):
    draft: TypedText
    saved_ms: int | None = None


class KeptDrafts:
    def __init__(self, local_state: LocalState) -> None:
        self._world = local_state.world
        self._table = LocalTable(local_state, "drafts", _Kept)

    def unsaved(self) -> list[TypedText]:
        return [kept.draft for kept in self._table if kept.saved_ms is None]

    def rebased(self, draft: TypedText) -> TypedText:
        kept = self._table.get(draft.id) if draft.path else None
        return replace(draft, base=kept.draft.base) if kept else draft

    def keep(self, draft: TypedText) -> None:
        self._table.put(draft.id, _Kept(self.rebased(draft)))

    def note_saved(self, draft: TypedText, base: str) -> None:
        now_ms = self._world.clock_ms()
        self._table.remove_if(lambda kept: kept.saved_ms is not None and kept.saved_ms < now_ms - BASE_KEPT_MS)
        self._table.put(draft.id, _Kept(TypedText(draft.id, "", "", base, []), now_ms))

    def drop(self, draft_id: str) -> None:
        self._table.remove(draft_id)

    def erase(self, rules: Collection[Rule]) -> None:
        for draft in self.unsaved():
            if (text := scrubbed(draft.path, draft.text, rules)) is None:
                self.drop(draft.id)
            elif text != draft.text:
                self.keep(replace(draft, text=text))


def scrubbed(path: str, text: str, rules: Iterable[Rule]) -> str | None:
    """None if the file is forgotten as a whole."""
    content = text.encode()
    for rule in rules:
        if path and rule.takes_whole(path):
            return None
        rest, _ = rule.apply_inside(path or "draft.txt", content)
        content = rest if isinstance(rest, bytes) else b""
    return content.decode()
