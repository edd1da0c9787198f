"""Asking for a forget: making its rule, and showing what the rule would erase here."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from soulchain.errors import UserError
from soulchain.folder.marker import attachment_of
from soulchain.folder.paths import parents
from soulchain.forgetting import set_aside, traces
from soulchain.forgetting.phrases import Phrase, normal_form, with_letters_unescaped
from soulchain.forgetting.rules import Kind, Rule
from soulchain.history.report import Finding
from soulchain.node.engine import Engine
from soulchain.replica import snapshots
from soulchain.replica.replay import Replay
from soulchain.replica.replica import device_id

SALT_BYTES = 16
PHRASE_BYTES_MIN = 3
PHRASE_BYTES_MAX = 4096


def make_rule(engine: Engine, kind: Kind, subject: str, reason: str, *, is_substring: bool) -> Rule:
    book, world = engine.forgetting.book, engine.world
    head = kind, world.clock_ms(), device_id(engine.replica.device.public_key), book.latest(book.rules), reason
    if is_substring and kind != "text":
        raise UserError("Only a phrase can be matched inside longer words. Leave that option out.")
    if kind == "before":
        try:
            return Rule(*head, salt=world.entropy(SALT_BYTES), date=date.fromisoformat(subject).isoformat())
        except ValueError:
            raise UserError(f"{subject!r} is not a date. Give one like 2026-03-02.") from None
    path = unicodedata.normalize("NFC", subject).removeprefix("./").rstrip("/")
    if kind == "path" and path in ("", "."):
        raise UserError("A forget cannot take the whole soul. Name a file or a folder inside it.")
    whole_words = kind == "text" and not is_substring
    words = normal_phrase(subject) if whole_words else normal_form(subject)
    normal = path.encode(errors="replace") if kind == "path" else words
    shortest = PHRASE_BYTES_MIN if kind == "text" else 1
    if not shortest <= len(normal) <= PHRASE_BYTES_MAX:
        raise UserError(f"What is to be forgotten must have {shortest} to {PHRASE_BYTES_MAX} bytes. Give another.")
    phrase = Phrase.of(normal, world.entropy(SALT_BYTES))
    hashed = phrase.salt, phrase.length, phrase.digest, phrase.sieve
    rule = Rule(*head, 0, 0, *hashed, whole_words=whole_words)
    if rule.phrase.is_in(reason) or (kind == "path" and path in reason):
        raise UserError("The reason holds what is to be forgotten, and the audit log keeps it. Word it differently.")
    return rule


def normal_phrase(words: str) -> bytes:
    return normal_form(with_letters_unescaped(words))


def findings(engine: Engine, rule: Rule) -> Iterator[Finding]:
    for replay in engine.files.documents():
        yield from _in_document(engine, replay, rule)
    for held in engine.guard.held:
        yield from (Finding(held.path, "proposal", text) for text in rule.apply(held.path, held.content or b"")[1])
    for snapshot_id, label in snapshots.labels(engine.replica).items():
        where = f"snapshot {label.name}"
        for path, file in snapshots.Snapshot.open(engine.replica, snapshot_id).files():
            yield from (Finding(path, where, text) for text in rule.apply(path, file.content)[1])
        for text in (label.name, label.message, label.changelog, *label.scores) if rule.kind == "text" else ():
            if rule.phrase.is_in(text):
                yield Finding("", where, text)


def notices(engine: Engine) -> Iterator[str]:
    for store in set_aside.stores(engine.database):
        yield f"A repair has set the damaged store {store} aside. It cannot be edited, so a forget deletes it."
    if attachment := attachment_of(engine.notes):
        paths = engine.mirror.ledger.files if engine.mirror else {}
        for git in _repositories(Path(os.fsdecode(attachment.folder)), paths):
            shown = str(git).encode(errors="backslashreplace").decode()
            yield f"A forget cannot reach git's history in {shown}, or its remotes. Rewrite that history, or delete it."


def _repositories(folder: Path, paths: Iterable[str]) -> list[Path]:
    """In the folder, in those of its folders that hold files, and above it."""
    inside = {parent for path in paths for parent in parents(path)}
    places = [*reversed(folder.parents), folder, *(folder / each for each in sorted(inside))]
    return [git for place in places if os.path.lexists(git := place / ".git")]


def _in_document(engine: Engine, replay: Replay, rule: Rule) -> Iterator[Finding]:
    if not (ever := list(traces.brought_by(engine.replica, replay, rule, {each.id for each in replay.applied}))):
        return
    file, conflicts = replay.document.render(), replay.document.conflicts()
    rivals = [rival.content for conflict in conflicts for rival in conflict.rivals]
    places = dict.fromkeys(ever, "history")
    places |= {text: "conflict" for content in rivals for text in rule.apply(replay.path, content)[1]}
    places |= dict.fromkeys(rule.apply(replay.path, file.content)[1] if file else (), "file")
    yield from (Finding(replay.path, where, text) for text, where in places.items())
