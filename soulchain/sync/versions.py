"""The name of a file's version, as the API gives it out and takes it back."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import sha256

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain_crdt import Blob
from soulchain_protocol.packing import pack, unpack

_DIGEST_BYTES = 8


class FileVersion(Struct, frozen=True, array_like=True):
    path_digest: bytes
    content_digest: bytes  # so that a version is still known after a checkpoint has renamed it
    version: Version

    @classmethod
    def of(cls, handle: DocumentHandle) -> "FileVersion":
        content = file.content if (file := handle.document.render()) else b""
        digest = content.digest[:_DIGEST_BYTES] if isinstance(content, Blob) else _digest(content)
        return cls(_digest(handle.path.encode()), digest, dict(handle.version))

    @classmethod
    def parse(cls, name: str, path: str) -> "FileVersion":
        try:
            parsed = unpack(urlsafe_b64decode(name), cls)
        except ValueError:
            parsed = None
        if parsed is None or parsed.path_digest != _digest(path.encode()):
            raise UserError(f"{name!r:.80} is no version of {path}. Give one that read_versioned returned for it.")
        return parsed

    @property
    def name(self) -> str:
        return urlsafe_b64encode(pack(self)).decode()


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()[:_DIGEST_BYTES]
