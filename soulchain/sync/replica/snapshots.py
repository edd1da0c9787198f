"""Snapshots as documents: one table lists them, and each has a table of its files (protocol/TABLES.md).

Contents lie in packs, which are attachments. A new snapshot lists the packs and large files that it can share, and the
store keeps a part for as long as any record lists it. So deleting one snapshot can never harm another.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256

import msgspec
from msgspec import Struct

from soulchain.base.jobs import Job
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.replica.rows import decoded, encoded
from soulchain_crdt import Blob, File
from soulchain_protocol.bodies import Time, compress, decompress
from soulchain_protocol.errors import RecordError
from soulchain_protocol.packing import pack, unpack

INDEX = "/snapshots"
PACK_BYTES = 1 << 20
PACK_FILES_MAX = 4096

Pack = dict[str, bytes]
Revise = Callable[[str, bytes | Blob], bytes | Blob | None]


class Label(Struct, frozen=True):
    name: str
    time: Time
    device: str
    files: int
    message: str = ""
    changelog: str = ""
    scores: dict[str, float] = {}


class Listed(Struct, frozen=True, array_like=True):
    digest: str
    size: int
    is_executable: bool
    attachment: str  # the digest of its pack, or its own


class SnapshotTable:
    def __init__(self, replica: Replica, handle: DocumentHandle) -> None:
        self._replica = replica
        self.handle = handle
        self.listing: dict[str, Listed] = decoded(handle, Listed)
        self._last_pack: tuple[str, Pack] = "", {}

    @classmethod
    def open(cls, replica: Replica, snapshot_id: str) -> "SnapshotTable":
        return cls(replica, replica.open(f"{INDEX}/{snapshot_id}"))

    @classmethod
    def load(cls, replica: Replica, snapshot_id: str) -> Job["SnapshotTable"]:
        """As `open`, with pauses, since it has a row for every file."""
        handle = replica.open(f"{INDEX}/{snapshot_id}")
        yield None
        handle.table.items()
        yield None
        return cls(replica, handle)

    def file(self, path: str) -> File:
        listed = self.listing[path]
        if listed.attachment == listed.digest:
            return File(Blob(bytes.fromhex(listed.digest), listed.size), listed.is_executable)
        if (content := self._pack(listed.attachment).get(path)) is None:
            raise RecordError("a snapshot lacks a file that it lists")
        return File(content, listed.is_executable)

    def files(self) -> Iterator[tuple[str, File]]:
        return ((path, self.file(path)) for path in self.in_reading_order(self.listing))

    def in_reading_order(self, paths: Iterable[str]) -> list[str]:
        """Pack by pack, so that each is opened once."""
        return sorted(paths, key=lambda path: (self.listing[path].attachment if path in self.listing else "", path))

    def gather(self, paths: Sequence[str], earlier_ids: Iterable[str]) -> Job[PartsByDigest]:
        """List these files as they are, and store their contents. Nothing is recorded yet."""
        shared: dict[tuple[str, str], tuple[Listed, SnapshotTable]] = {}
        for snapshot_id in earlier_ids:
            old = yield from self.load(self._replica, snapshot_id)
            shared |= {(path, each.digest): (each, old) for path, each in old.listing.items()}
            yield len(paths)
        parts, waiting, waiting_bytes = dict[bytes, tuple[bytes, ...]](), dict[str, File](), 0
        for done, handle in enumerate(map(self._replica.open, paths)):
            yield len(paths) - done
            if (file := handle.document.render()) is None:
                self.listing.pop(handle.path, None)
                continue
            if isinstance(content := file.content, Blob):
                digest = content.digest.hex()
                self.listing[handle.path] = Listed(digest, content.size, file.executable, digest)
                parts[content.digest] = handle.parts_of.get(content.digest, ())
            elif found := shared.get((handle.path, sha256(content).hexdigest())):
                listed, old = found
                self.listing[handle.path] = msgspec.structs.replace(listed, is_executable=file.executable)
                attachment = bytes.fromhex(listed.attachment)
                parts[attachment] = old.handle.parts_of.get(attachment, ())
            else:
                waiting[handle.path] = file
                if (waiting_bytes := waiting_bytes + len(content)) >= PACK_BYTES or len(waiting) >= PACK_FILES_MAX:
                    parts |= self._list_in_new_pack(waiting)
                    waiting, waiting_bytes = {}, 0
        if waiting:
            parts |= self._list_in_new_pack(waiting)
        return parts

    def adopt(self, listing: dict[str, Listed], parts: PartsByDigest) -> None:
        """Record what `gather` found."""
        self.listing = listing
        self._record(parts)

    def keep(self, path: str, content: bytes) -> None:
        """Record a file that is in no document."""
        self._record(self._list_in_new_pack({path: File(content)}))

    def revise(self, revised: Revise, known_parts: dict[bytes, tuple[bytes, ...]]) -> bool:
        """Change or drop files, also where they only share a pack with ours. Returns whether any needed it."""
        parts, is_changed = dict[bytes, tuple[bytes, ...]](), False
        for attachment in sorted({listed.attachment for listed in self.listing.values()}):
            ours = {path: listed for path, listed in self.listing.items() if listed.attachment == attachment}
            if any(listed.digest == attachment for listed in ours.values()):
                for path in [path for path in ours if revised(path, self.file(path).content) is None]:
                    is_changed = bool(self.listing.pop(path))
                continue
            old = self._pack(attachment)
            new = {path: content for path in old if isinstance(content := revised(path, old[path]), bytes)}
            if new == old:
                continue
            is_changed, packed = True, compress(pack(new))
            if (digest := sha256(packed).digest()) not in known_parts:
                known_parts[digest] = self._replica.parts.put(packed)
            parts[digest] = known_parts[digest]
            for path, listed in ours.items():
                del self.listing[path]
                if path in new:
                    self.listing[path] = _listed(File(new[path], listed.is_executable), digest)
        if is_changed:
            self._record(parts)
        return is_changed

    def delete(self) -> None:
        self.listing.clear()
        self._record({})
        if self.handle.applied:
            self._replica.checkpoint(self.handle)

    def _list_in_new_pack(self, files: dict[str, File]) -> PartsByDigest:
        packed = compress(pack({path: file.content for path, file in files.items()}))
        digest = sha256(packed).digest()
        self.listing |= {path: _listed(file, digest) for path, file in files.items()}
        return {digest: self._replica.parts.put(packed)}

    def _record(self, parts: PartsByDigest) -> None:
        table = self.handle.table
        rows = dict.fromkeys(table.items()) | {path: encoded(listed) for path, listed in self.listing.items()}
        self._replica.edit(self.handle, lambda stamp: table.put(rows), parts)

    def _pack(self, attachment: str) -> Pack:
        if self._last_pack[0] != attachment:
            try:
                packed = b"".join(self._replica.stream(self.handle, Blob(bytes.fromhex(attachment), 0)))
                content = decompress(packed, is_unpadded=self._replica.keys.may_predate_format_2)
                self._last_pack = attachment, unpack(content, Pack)
            except ValueError:
                raise RecordError("a snapshot's pack is malformed") from None
        return self._last_pack[1]


def labels(replica: Replica) -> dict[str, Label]:
    """By id, oldest first."""
    return dict(sorted(decoded(replica.open(INDEX), Label).items(), key=lambda item: item[1].time))


def set_label(replica: Replica, snapshot_id: str, label: Label | None) -> None:
    replica.put(INDEX, {snapshot_id: encoded(label) if label else None})


def _listed(file: File, pack_digest: bytes) -> Listed:
    assert isinstance(file.content, bytes), "blobs are attachments of their own"
    return Listed(sha256(file.content).hexdigest(), len(file.content), file.executable, pack_digest.hex())
