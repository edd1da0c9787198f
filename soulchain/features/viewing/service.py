"""Listing, reading and editing text for a viewer. Its text has LF line ends, and a file keeps its own."""

from dataclasses import replace

import soulchain_crdt as crdt
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.base.signals import Signal
from soulchain.features.viewing import api
from soulchain.features.viewing.api import FileNews, TypedText
from soulchain.features.viewing.drafts import KeptDrafts, scrubbed
from soulchain.features.viewing.listing import FileListing
from soulchain.rpc.router import Route, route
from soulchain.sync.core import SyncCore

FOLLOW_S = 30.0
FORGET_CHECK_S = 0.05
TEXT_BYTES_MAX = 8 << 20

_ID_BYTES = 8


class ViewingService:
    def __init__(self, core: SyncCore, drafts: KeptDrafts) -> None:
        self._core = core
        self._files = core.files
        self._drafts = drafts
        self._listing = FileListing(core.replica)
        self._changed = Signal[None](core.world)
        core.changes.connect(lambda tags: self._changed.send(None))
        core.forgetting.local_erasers.append(lambda rules: self._listing.clear())

    def routes(self) -> list[Route]:
        return [
            route(api.FollowFiles).to(self.follow),
            route(api.ReadTexts).to(self.read),
            route(api.AppendText).to(self.append),
            route(api.BeginDraft).to(self.begin),
            route(api.KeepDraft).to(self.keep),
            route(api.CommitDraft).to(self.save),
            route(api.CommitKeptDraft).to(self.save_kept),
            route(api.DropDraft).to(self.drop),
            route(api.ListDrafts).to(self._drafts.unsaved),
            route(api.ScrubTexts).to(self.scrub),
        ]

    def follow(self, cursor: str) -> Job[FileNews]:
        if cursor == self._listing.cursor and not self._listing.is_behind:
            yield Sleep(FOLLOW_S, self._changed)
        while self._listing.is_behind or self._core.forgetting.is_busy:  # or a viewer would read the subject again
            yield from self._listing.refresh()
            yield Sleep(FORGET_CHECK_S) if self._core.forgetting.is_busy else None
        changes = self._listing.since(cursor)
        return FileNews(self._listing.cursor, *changes, self._forgets(), self._core.guard.is_frozen)

    def read(self, paths: list[str]) -> Job[dict[str, str]]:
        yield from self._listing.refresh()
        texts = {}
        for path in paths:
            if (text := self._listing.text_of(path)) is not None:
                texts[path] = text
            yield None
        return texts

    def append(self, path: str, lines: str, heading: str) -> None:
        def extend(old: bytes) -> bytes:
            above = _text_of(path, old) or (heading and f"{heading}\n\n")
            return _like(old, (above and _ended(above)) + _ended(lines))

        self._files.edit(path, extend)

    def begin(self, path: str) -> TypedText:
        content, base = self._files.read_for_editing(path)
        draft_id = self._core.world.entropy(_ID_BYTES).hex()
        return TypedText(draft_id, path, _text_of(path, content or b""), base, self._forgets())

    def keep(self, draft: TypedText) -> None:
        self._drafts.keep(self._clean(draft))

    def save(self, draft: TypedText) -> str:
        draft = self._drafts.rebased(self._clean(draft))
        self._drafts.keep(draft)  # in case the save is refused
        old = self._files.read(draft.path) or self._files.read_version(draft.path, draft.base)  # it may have moved
        content = _like(old or b"", draft.text)
        with self._core.database.transaction():
            base = self._files.save(draft.path, content, draft.base)
            self._drafts.note_saved(draft, base)
        return base

    def save_kept(self, id: str) -> None:
        for draft in (each for each in self._drafts.unsaved() if each.id == id and each.path):
            self.save(draft)

    def drop(self, id: str) -> None:
        self._drafts.drop(id)

    def scrub(self, path: str, texts: list[str], forgets: list[str]) -> list[str] | None:
        rules = [rule for key, rule in self._core.forgetting.book.rules.items() if key.hex() not in forgets]
        clean = [rest for text in texts if (rest := scrubbed(path, text, rules)) is not None]
        return clean if len(clean) == len(texts) else None

    def _clean(self, draft: TypedText) -> TypedText:
        if len(draft.text.encode()) > TEXT_BYTES_MAX:
            raise UserError(f"The text exceeds {TEXT_BYTES_MAX >> 20} MiB. Split it.")
        if (clean := self.scrub(draft.path, [draft.text], draft.forgets)) is None:
            raise UserError("This file was forgotten, and its draft with it.")
        return replace(draft, text=clean[0])

    def _forgets(self) -> list[str]:
        return sorted(key.hex() for key in self._core.forgetting.book.rules)


def _text_of(path: str, content: bytes) -> str:
    if (decoded := crdt.decode(content)) is None:
        raise UserError(f"{path} is not text. Change it in the folder.")
    return decoded[0]


def _like(old: bytes, text: str) -> bytes:
    """The text in the encoding and with the line ends of the old content."""
    if "\0" in text:
        raise UserError("The text holds a NUL character. Remove it, and save again.")
    decoded = crdt.decode(old)
    return crdt.encode(text, decoded[1]) if decoded else text.encode()


def _ended(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"
