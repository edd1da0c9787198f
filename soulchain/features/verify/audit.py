"""All the checks, in the order in which each can rely on those before it, and the repair that follows them."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace

from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.base.soul_paths import folder_of
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.documents import DocumentState, check_document
from soulchain.features.verify.folder import FolderCheck
from soulchain.features.verify.local_state import check_local_state
from soulchain.features.verify.records import check_certificates, check_parts, check_records, require_own_token
from soulchain.features.verify.structure import check_structure, unreadable
from soulchain.features.verify.subject import Check, Subject
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.replica.handle import PartLostError
from soulchain_protocol.errors import RecordError

ROSTER_LOST = "roster lost"
"""Marks the empty tag once the list of devices has been lost, after which a list of one proves nothing."""

_AWAITING = (
    "The missing changes come back with the next sync, and what no device has is then taken from the folder. "
    'If no other device will return, run "soulchain verify --repair --alone".'
)
_NAMELESS = 'This device\'s name is lost. Unless a sync brings it back, run "soulchain start --name DEVICE".'


def examine(subject: Subject, core: SyncCore | None = None) -> Generator[None, None, Verdict]:
    """With a core, each fault is repaired as it is found, unless the file itself is not fit to be written."""
    faults = []
    for found in _checks(subject):
        if found:
            faults.append(found.fault)
            core = None if found.fault.area == "database" else core
            if core and found.repair:
                with core.database.transaction():
                    found.repair(core)
                core.mounts.restart()
        yield
    if core:
        core.tracker.reload()
    return subject.verdict(faults)


def needs_salvage(verdict: Verdict) -> bool:
    return any(fault.area == "database" for fault in verdict.faults)


def conclude_repair(core: SyncCore, *, is_alone: bool) -> list[str]:
    """Take lost changes from the folder, if no other device can be expected to have them. Returns notices."""
    if not core.roster.has_own_name:
        core.store.mark(ROSTER_LOST, b"")
    if is_alone:
        core.history_arrived(is_alone=True)
    if is_alone or _is_only_device(core):
        core.stop_awaiting()
    elif core.store.marked(AWAITED):
        for connection in core.peers.open.values():  # the wait ends with a sync, so begin one
            connection.is_superseded = True
            connection.wake()
    return [] if core.roster.has_own_name else [_NAMELESS]


def combined(before: list[Verdict], after: Verdict, notices: list[str], *, is_awaiting: bool) -> Verdict:
    found = dict.fromkeys(fault for verdict in before for fault in verdict.faults)
    remaining = set(after.faults)
    notices = [*notices, *after.notices, *([_AWAITING] if is_awaiting and remaining else [])]
    return replace(after, mended=[fault for fault in found if fault not in remaining], notices=notices)


def _checks(subject: Subject) -> Check:
    try:
        yield from check_structure(subject)
        require_own_token(subject)
        for check in (check_local_state, check_certificates, check_parts, check_records, _check_documents):
            yield from check(subject)
    except (CorruptStoreError, StoreFullError, UnicodeDecodeError) as error:  # each of which a mere read can raise
        yield unreadable(error)


def _check_documents(subject: Subject) -> Check:
    folders = yield from FolderCheck.prepare_all(subject)
    paths = {tag: path for folder in folders.values() for tag, path in folder.paths.items()}
    tags = subject.database.column("SELECT DISTINCT tag FROM records WHERE typeof(tag) = 'blob'")
    for tag in dict.fromkeys([*tags, *paths]):
        # Either error means that a running node has changed the document since it was checked.
        with suppress(PartLostError, RecordError):
            snapshot = DocumentState.take(subject, tag)
            folder = folders.get(folder_of(path := snapshot.path or paths.get(tag, "")))
            entry = folder.entry_of(path) if folder else None
            handle = yield from check_document(subject, snapshot)
            if folder:
                yield from folder.compare(snapshot, handle, entry)
        yield None


def _is_only_device(core: SyncCore) -> bool:
    own_key = core.replica.device.public_key
    has_others = core.database.one("SELECT 1 FROM certificates WHERE author != ?", own_key)
    if has_others or core.store.marked(ROSTER_LOST):
        return False
    return [member.key for member in core.roster.members()] == [own_key]
