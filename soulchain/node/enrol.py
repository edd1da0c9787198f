"""Making this device a member of a soul, and giving it a folder. Everything is checked before anything is changed."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from soulchain.errors import UserError
from soulchain.folder import marker, recovery
from soulchain.folder.ignore import IgnoreRules
from soulchain.folder.local import LocalDisk
from soulchain.folder.paths import MARKER
from soulchain.formats import soul_chain
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.node.home import Home
from soulchain.node.keeper import KeeperEngine
from soulchain.node.owner import Owner
from soulchain.places import located
from soulchain.replica.roster import NAME_LETTERS_MAX
from soulchain.store.database import Database
from soulchain.store.secrets import KeeperSecrets, Secrets, SecretsLostError, save_secrets
from soulchain.world import World
from soulchain_protocol.credential import is_credential, parse_credential
from soulchain_protocol.errors import TokenError
from soulchain_protocol.keys import KEY_BYTES, Access, SoulKeys
from soulchain_protocol.succession import seems_successor
from soulchain_protocol.token import SECRET_BYTES, Token, split_words

_ANOTHER_SOUL = 'To keep a second soul beside it, add "--soul NAME".'
_NO_FOLDER = "A keeper cannot read the soul, so it has no folder. Leave the folder out, and unset SOUL_PATH."
_UNRELATED = (
    f"This device belongs to a soul with other words. {_ANOTHER_SOUL} If this is the same soul, and it was rotated "
    'more than once, add "--rotated".'
)

_STARTER_SEED = """\
#SEED v0.3
#born:{now:%Y-%m-%d} #condensed:{now:%Y-%m-%dT%H:%M} #sessions:0

@META{{
  project:unnamed
}}

@KERN{{
  1:honesty
  2:curiosity
  3:care
}}

@SELF{{
  voice:not_yet_found
}}

@STATE{{
  mood:new
}}

@BONDS{{
  owner{{
    since:{now:%Y-%m-%d}
  }}
}}

@MEM{{
  [core|c:1.0]{now:%Y-%m-%d}.birth:founded
}}
"""


def token_from(words: str, folder: Path | None) -> Token | Access:
    """A keeper's credential gives only access.

    Words of soul-chain's have no checksum, so they are taken only where that tool's own file confirms them.
    """
    try:
        return parse_credential(words) if is_credential(words) else Token.parse(words)
    except TokenError as error:
        if folder and (old := soul_chain.old_words(folder)) and split_words(old) == split_words(words):
            return soul_chain.upgraded_token(old)
        raise UserError(str(error)) from None


def found(home: Home, folder: Path, name: str | None, passphrase: str | None) -> Owner:
    """Found a soul on the folder's files. Where soul-chain ran, the other devices found the same soul on theirs."""
    if home.has_soul:
        raise UserError(f'This device already has a soul: run "soulchain start". {_ANOTHER_SOUL}')
    inherited = soul_chain.old_words(folder)
    token = soul_chain.upgraded_token(inherited) if inherited else Token(os.urandom(SECRET_BYTES))
    name, folder = _device_name(name), _checked_folder(home, folder, SoulKeys(token).access)
    with _closed_on_failure(owner := _create(home, token, name, passphrase)):
        is_empty = not _holds_files(folder)
        _attach(owner, folder, "mirroring")
        if is_empty and not inherited:
            owner.member.files.write("SEED.md", _STARTER_SEED.format(now=datetime.now(UTC)).encode())
            owner.member.settings.put("heartbeat", "on")
    return owner


def join(
    home: Home,
    token: Token | Access,
    folder: Path | None,
    name: str | None,
    passphrase: str | None,
    *,
    is_rotated: bool = False,
) -> Owner:
    """Join a soul. Joining it again is harmless, and puts back a token that the key store has lost.

    The words may also be those of a soul that succeeds the one here. `is_rotated` vouches that they are.
    """
    device_name = _device_name(name)
    if isinstance(token, Access) and folder:
        raise UserError(_NO_FOLDER)
    if home.has_soul:
        owner = _rejoin(home, token, passphrase, is_rotated=is_rotated)
    else:
        if folder and isinstance(token, Token):
            folder = _checked_folder(home, folder, SoulKeys(token).access)
        owner = _create(home, token, device_name, passphrase)
    with _closed_on_failure(owner):
        engine = owner.engine
        if name:
            engine.roster.set_own_name(device_name)
        if isinstance(engine, KeeperEngine) or succession.is_handover_due(engine.notes):
            if folder:
                _confirm_folder(owner, folder)
            return owner
        if folder:
            attach(owner, folder)
        if not engine.roster.has_own_name:
            engine.roster.set_own_name(device_name)
        engine.roster.set_retired(engine.replica.device.public_key, is_retired=False)
    return owner


def attach(owner: Owner, folder: Path) -> None:
    """Mirror the soul to this folder from now on, merging what it holds. An earlier folder is left as it is."""
    succession.require_no_handover(owner.member.notes)
    folder = _checked_folder(owner.home, folder, owner.access)
    if owner.member.store.marked(recovery.FOLDER_LOST) and LocalDisk(folder).marker():
        _attach_again(owner, folder)
    elif not _follow_marker(owner, folder):
        earlier = marker.attachment_of(owner.member.notes)
        has_history = earlier.phase != "waiting" if earlier else len(owner.member.roster.members()) > 1
        _attach(owner, folder, "mirroring" if not _holds_files(folder) else "adopting" if has_history else "waiting")


def reopen(home: Home, folder: Path | None, name: str | None) -> Owner:
    """Open the soul that is here. A folder that the user names must be the soul's, though it may have moved."""
    with _closed_on_failure(owner := Owner(home, home.lock())):
        if folder:
            _confirm_folder(owner, folder)
        if name is not None:
            owner.engine.roster.set_own_name(_device_name(name))
    return owner


def _confirm_folder(owner: Owner, folder: Path) -> None:
    folder = located(folder)
    if isinstance(owner.engine, KeeperEngine):
        raise UserError(_NO_FOLDER)
    if succession.is_handover_due(owner.member.notes) and LocalDisk(folder).marker():
        return  # the old store knows the folder, and hands it over
    if owner.disk is None:
        attach(owner, folder)
    elif str(folder) != owner.disk.root and not _follow_marker(owner, folder):
        raise UserError(
            f'The soul is in {owner.disk.root}. To change that, run "soulchain attach {folder}". {_ANOTHER_SOUL}'
        )


def _checked_folder(home: Home, folder: Path, access: Access) -> Path:
    folder = located(folder)
    try:
        existing = next(above for above in (folder, *folder.parents) if above.exists())
        os.listdir(existing)
    except OSError as error:
        raise UserError(f"Cannot read the folder {folder}: {error.strerror}. Mend that, or name another.") from None
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UserError(f"Cannot write to the folder {existing}. Check its permissions, or name another.")
    if home.directory.is_relative_to(folder) or folder.is_relative_to(home.directory):
        raise UserError(f"{folder} overlaps {home.directory}, where the token is kept. Name a folder of its own.")
    if (marked := LocalDisk(folder).marker()) and not marker.is_of_soul(marked, access):
        raise UserError(
            f'{folder} belongs to another soul. Run "soulchain join" with its words, or delete {folder / MARKER} to '
            "part the folder from it."
        )
    return folder


def _create(home: Home, token: Token | Access, device_name: str, passphrase: str | None) -> Owner:
    lock, secrets = home.lock(), _secrets_of(token, os.urandom(KEY_BYTES))
    try:
        if home.has_soul:
            raise UserError("Another command has just set up a soul here. Try again.")
        with home.writing():
            _write_soul(home, secrets, device_name, passphrase)
    except BaseException:
        lock.release()
        raise
    return Owner(home, lock, secrets)


def _write_soul(home: Home, secrets: Secrets | KeeperSecrets, device_name: str, passphrase: str | None) -> None:
    """The store gets its name last, so a soul is either whole or not there."""
    staged = home.store.with_suffix(".new")
    for leftover in home.directory.glob(f"{staged.name}*"):
        leftover.unlink()
    database, world = Database.open(staged, create=True), World()
    engine = (
        Engine(database, secrets, world) if isinstance(secrets, Secrets) else KeeperEngine(database, secrets, world)
    )
    engine.roster.set_own_name(device_name)
    engine.close()
    save_secrets(home.secrets, secrets, passphrase)
    staged.rename(home.store)
    LocalDisk(home.directory).flush([home.store.name], with_content=False)


def _secrets_of(token: Token | Access, seed: bytes) -> Secrets | KeeperSecrets:
    return Secrets(token, seed) if isinstance(token, Token) else KeeperSecrets(token, seed)


def _rejoin(home: Home, token: Token | Access, passphrase: str | None, *, is_rotated: bool) -> Owner:
    try:
        owner = Owner(home, home.lock())
    except SecretsLostError:
        return _restore_secrets(home, token, passphrase)
    with _closed_on_failure(owner):
        secrets = _secrets_of(token, owner.device_seed)
        if isinstance(secrets, Secrets) and isinstance(owner.engine, Engine):
            if secrets.token != owner.engine.token:
                _follow_rotation(owner, secrets, is_vouched=is_rotated)
        elif isinstance(owner.engine, Engine):
            raise UserError(f"This device holds a token, so it cannot become a keeper. {_ANOTHER_SOUL}")
        elif token != owner.access:
            raise UserError(
                f"This node is a keeper, under another credential. Delete {home.directory} to drop what it keeps, and "
                f"join again. {_ANOTHER_SOUL}"
            )
        if passphrase:
            with home.writing():
                save_secrets(home.secrets, secrets, passphrase)
    return owner


def _restore_secrets(home: Home, token: Token | Access, passphrase: str | None) -> Owner:
    if isinstance(token, Access):
        raise UserError(f"This node's own key is lost. If it was a keeper, delete {home.directory} and join again.")
    with _closed_on_failure(owner := Owner(home, home.lock(), secrets := _secrets_of(token, os.urandom(KEY_BYTES)))):
        engine = owner.member
        if not engine.store.of_document(engine.roster.tag):
            raise UserError(_UNRELATED)
        with home.writing():
            save_secrets(home.secrets, secrets, passphrase)
    return owner


def _follow_rotation(owner: Owner, secrets: Secrets, *, is_vouched: bool) -> None:
    engine = owner.member
    predecessor = succession.predecessor_of(engine.notes)
    if predecessor and not predecessor.is_handed_over and predecessor.token_secret == secrets.token.secret:
        succession.stage_return(owner.home, engine)
        owner.switch_to(secrets)
    elif succession.succeeds(engine, SoulKeys(secrets.token).access.soul_key):
        raise UserError('These words have been rotated, and are no longer the soul\'s. See "soulchain token".')
    elif is_vouched or seems_successor(secrets.token, engine.token):
        succession.stage_joining(owner.home, engine, secrets)
        owner.switch_to(secrets, keeps_predecessor=True)
    else:
        raise UserError(_UNRELATED)


def _attach(owner: Owner, folder: Path, phase: marker.Phase) -> None:
    engine = owner.member
    try:
        marker.attach(engine.notes, engine.replica.keys.access, LocalDisk(folder), os.fsencode(folder), phase)
    except OSError as error:
        raise UserError(f'Cannot write to {folder}: {error.strerror}. Mend that, and run "soulchain attach".') from None
    engine.store.mark(recovery.FOLDER_LOST, b"", is_set=False)
    owner.mirror_attached_folder()


def _attach_again(owner: Owner, folder: Path) -> None:
    """The store has forgotten its folder, whose files may be newer than anything that it still has."""
    engine = owner.member
    with engine.database.transaction():
        _attach(owner, folder, "mirroring")
        recovery.doubt_ledger(LocalDisk(folder), engine.replica, engine.notes)


def _follow_marker(owner: Owner, folder: Path) -> bool:
    """If this is the very folder that is attached, note where it now is."""
    attachment = marker.attachment_of(owner.member.notes)
    if attachment is None or LocalDisk(folder).marker() != attachment.marker:
        return False
    # A copy has the marker too, but may be older than what we know of the original.
    if os.fsencode(folder) != attachment.folder and owner.disk and owner.disk.marker() == attachment.marker:
        return False
    marker.save_attachment(owner.member.notes, replace(attachment, folder=os.fsencode(folder)))
    owner.mirror_attached_folder()
    return True


def _holds_files(folder: Path) -> bool:
    rules = IgnoreRules()
    found = LocalDisk(folder).walk("", lambda inner: rules.ignores(inner, is_folder=True))
    return any(not rules.ignores(path) for path, _ in found)


def _device_name(given: str | None) -> str:
    name = (socket.gethostname().partition(".")[0][:NAME_LETTERS_MAX] or "device") if given is None else given.strip()
    if not (0 < len(name) <= NAME_LETTERS_MAX and name.isprintable()):
        raise UserError(
            f"A device's name has 1 to {NAME_LETTERS_MAX} printable characters. Choose another with --name."
        )
    return name


@contextmanager
def _closed_on_failure(owner: Owner) -> Iterator[None]:
    try:
        yield
    except BaseException:
        owner.close()
        raise
