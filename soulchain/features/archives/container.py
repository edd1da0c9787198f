"""The .soul file itself: a ZIP whose members, but for the manifest, may each be encrypted.

An archive is a stranger's work. It is read whole and within bounds before anything is done with it, never unpacked to
disk, and its private key is not even read. This runs in the caller's process, so no password reaches a node.
"""

import io
import os
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from soulchain.base.errors import UserError
from soulchain.features.archives.members import FORMAT_VERSION, MANIFEST, PRIVATE_KEY, SOUL, Members, dump, load_object
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.system import renaming
from soulchain.system.flushing import flush_file

MEMBER_BYTES_MAX = 64 << 20
ARCHIVE_BYTES_MAX = 256 << 20
MEMBERS_MAX = 100_000
DERIVATIONS_AT_ONCE_MAX = 4  # each takes 128 MiB

ENCRYPTED = ".enc"
SALT_BYTES = 16
NONCE_BYTES = 12
TAG_BYTES = 16

_ZIP_ENCRYPTED_FLAG = 1
_ZIP_END_RECORD = b"PK\5\6"
_ZIP_COUNT_OFFSET = 10
_AGAIN = "Export it again."


def read(path: Path, password: Callable[[], str], progress: Callable[[int], None]) -> tuple[Members, list[str]]:
    """The members in the clear, and the names of those passed over. `password` is called only if one is needed."""
    members, passed_over = _unzip(path)
    manifest = load_object(members, MANIFEST)
    version = str(manifest.get("format_version", FORMAT_VERSION))
    if version.partition(".")[0] not in ("0", "1"):
        raise UserError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}. Update soulchain.")
    if not {SOUL + ENCRYPTED if manifest.get("encrypted") else SOUL} <= members.keys():
        raise UserError(f"{path} has no {SOUL} at its top, so it is not a soul-protocol archive. Check the file.")
    if manifest.get("encrypted"):
        members = {MANIFEST: members.pop(MANIFEST)} | _decrypt(members, password(), progress)
    return members, passed_over


def write(path: Path, members: Members, password: str | None) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    manifest = load_object(members, MANIFEST) | {"encrypted": password is not None}
    members = {name: content for name, content in members.items() if name != MANIFEST}
    if password is not None:
        members = _encrypt(members, password)
    members = {MANIFEST: dump(manifest)} | members
    _check_sizes([(name, len(content)) for name, content in members.items()], "Archive or delete some of the soul.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".soul-", suffix=".tmp") as staging:
            staged = Path(staging, "archive")
            with open(staged, "wb", opener=partial(os.open, mode=0o600)) as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                    for name, content in members.items():
                        archive.writestr(name, content)
                flush_file(file)
            renaming.replace(staged, path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _unzip(path: Path) -> tuple[Members, list[str]]:
    try:
        with path.open("rb") as file:
            packed = file.read(ARCHIVE_BYTES_MAX + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Give the path of a .soul file.") from None
    if len(packed) > ARCHIVE_BYTES_MAX:
        raise UserError(f"{path} is over the limit of {ARCHIVE_BYTES_MAX >> 20} MB. Check that it is the right file.")
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            _check_count(packed, len(archive.infolist()))
            listed = _listing(archive)
            secret = [name for name in listed if name.lower().removesuffix(ENCRYPTED).endswith(PRIVATE_KEY)]
            members = {name: _inflate(archive, info) for name, info in listed.items() if name not in secret}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError):
        raise UserError(f"{path} is cut short, damaged or not a .soul archive. Copy or export it again.") from None
    return members, [name.removesuffix(ENCRYPTED) for name in secret]


def _check_count(packed: bytes, count: int) -> None:
    """One wrong length in the directory makes zipfile overlook the members after it, without a word."""
    offset = packed.rindex(_ZIP_END_RECORD) + _ZIP_COUNT_OFFSET
    if int.from_bytes(packed[offset : offset + 2], "little") not in (count & 0xFFFF, 0xFFFF):
        raise zipfile.BadZipFile


def _listing(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    listed = {}
    for info in archive.infolist():
        name = unicodedata.normalize("NFC", info.orig_filename)
        _check_name(name.removesuffix("/"))
        if name in listed:
            raise UserError(f"The archive holds {name!r} twice. {_AGAIN}")
        if info.flag_bits & _ZIP_ENCRYPTED_FLAG or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"The archive's {name!r} is packed in a way that soul-protocol does not use. {_AGAIN}")
        if not name.endswith("/"):
            listed[name] = info
    _check_sizes([(name, info.file_size) for name, info in listed.items()], "Check where the archive came from.")
    return listed


def _check_name(name: str) -> None:
    try:
        check_path(name)
    except RefusedError:
        pass
    else:
        if "\\" not in name and name[1:2] != ":":  # either leads elsewhere on Windows
            return
    raise UserError(f"The archive's {name!r} is not a plain path inside it. Check where the archive came from.")


def _check_sizes(sizes: list[tuple[str, int]], advice: str) -> None:
    for name, size in sizes:
        if size > MEMBER_BYTES_MAX:
            raise UserError(f"The archive's {name!r} is over the limit of {MEMBER_BYTES_MAX >> 20} MB. {advice}")
    if len(sizes) > MEMBERS_MAX or sum(size for _, size in sizes) > ARCHIVE_BYTES_MAX:
        limits = f"{MEMBERS_MAX:,} members or {ARCHIVE_BYTES_MAX >> 20} MB"
        raise UserError(f"Unpacked, the archive is over the limit of {limits}. {advice}")


def _inflate(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)  # without a size, zipfile inflates all before it checks the claimed one


def _decrypt(members: Members, password: str, progress: Callable[[int], None]) -> Members:
    if stray := [name for name in members if not name.endswith(ENCRYPTED)]:
        raise UserError(f"The archive is encrypted, but its {stray[0]!r} is not, so it was added later. {_AGAIN}")
    cipher_for = cache(partial(_cipher, password))

    def unseal(sealed: bytes) -> bytes | None:
        salt, nonce, rest = sealed[:SALT_BYTES], sealed[SALT_BYTES:][:NONCE_BYTES], sealed[SALT_BYTES + NONCE_BYTES :]
        try:
            return cipher_for(salt).decrypt(nonce, rest, None) if len(rest) >= TAG_BYTES else None
        except InvalidTag:
            return None

    if unseal(members[SOUL + ENCRYPTED]) is None:
        raise UserError("The password is wrong, or the archive was altered. Check the password, and try again.")
    opened: Members = {}
    # soul-protocol salts each member anew, and each key takes about half a second.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, DERIVATIONS_AT_ONCE_MAX)) as pool:
        try:
            for name, content in zip(members, pool.map(unseal, members.values()), strict=True):
                if content is None:
                    raise UserError(f"The archive's {name!r} is damaged. Copy or export the archive again.")
                _check_name(name := name.removesuffix(ENCRYPTED))
                opened[name] = content
                progress(len(members) - len(opened))
        finally:
            pool.shutdown(cancel_futures=True)
    return opened


def _encrypt(members: Members, password: str) -> Members:
    salt = os.urandom(SALT_BYTES)
    cipher, sealed = _cipher(password, salt), {}
    for name, content in members.items():
        nonce = os.urandom(NONCE_BYTES)
        sealed[name + ENCRYPTED] = salt + nonce + cipher.encrypt(nonce, content, None)
    return sealed


def _cipher(password: str, salt: bytes) -> AESGCM:
    return AESGCM(Scrypt(salt, length=32, n=1 << 17, r=8, p=1).derive(password.encode(errors="surrogateescape")))
