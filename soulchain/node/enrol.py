"""Making this device a member of a soul. Everything is checked before anything is changed."""

import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.jobs import finish
from soulchain.base.world import World
from soulchain.features.devices.address_book import open_memory
from soulchain.features.legacy import soul_chain
from soulchain.layout import SEED
from soulchain.net.invitation import Invitation, is_invitation, read_any
from soulchain.node.assembly import assemble
from soulchain.node.attaching import NO_FOLDER, confirm_folder, refuse_another_folder
from soulchain.node.open_store import OpenStore
from soulchain.node.starter_seed import starter_seed
from soulchain.sync import store_switch
from soulchain.sync.attaching import attach, attach_checked, attach_first, checked_directory
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.folder.signs import rules_of, sign_of_name
from soulchain.sync.folder.survey import Survey, survey
from soulchain.sync.home import ANOTHER_SOUL, Home
from soulchain.sync.replica.roster import NAME_LETTERS_MAX, ROSTER, checked_name
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import KeeperSecrets, Secrets, SecretsLostError, save_secrets
from soulchain.system import renaming
from soulchain_protocol.keys import KEY_BYTES, Access, SoulKeys
from soulchain_protocol.rotation import seems_successor
from soulchain_protocol.token import Token, split_words

_UNRELATED = (
    f"This device belongs to a soul with other words. {ANOTHER_SOUL} If this is the same soul, and it was rotated "
    'more than once, add "--rotated".'
)


def token_from(words: str, folder: Path | None) -> Token | Access | Invitation:
    """Read whatever `join` takes, as it was pasted. A keeper's credential gives only access.

    Words of soul-chain's have no checksum, so they are taken only where that tool's own file confirms them.
    """
    try:
        found = read_any(words)
    except UserError:
        if folder and (old := soul_chain.old_words(folder)) and split_words(old) == split_words(words):
            return soul_chain.upgraded_token(old)
        raise
    return found if is_invitation(words) else found.key


def create(home: Home, folder: Path, name: str | None, passphrase: str | None) -> OpenStore:
    """Create a soul from the folder's files. Where soul-chain ran, each device creates the same soul from its own."""
    inherited = soul_chain.old_words(folder)
    token, name, folder = _checked_for_creation(home, folder, name, inherited)
    with _closed_on_failure(open_store := _new_soul(home, token, name, passphrase, is_creator=True)):
        holds_files = attach_first(open_store.member, folder)
        if not holds_files and not inherited:
            open_store.member.files.write(SEED, starter_seed(datetime.now(UTC)))
            open_store.member.settings.put("heartbeat", "on")
    return open_store


def preview(home: Home, folder: Path, name: str | None, joined: Token | None = None) -> tuple[Path, Survey]:
    """What `create` would take from the folder, or `join` with a token. It refuses the same, and writes nothing."""
    if joined:
        _device_name(name)
        folder = checked_directory(home.directory, folder, SoulKeys(joined).access)
    else:
        _, _, folder = _checked_for_creation(home, folder, name, soul_chain.old_words(folder))
    if not folder.exists():
        return folder, Survey()
    try:
        rules = rules_of(disk := LocalDisk(folder), {sign_of_name(os.fsencode(folder))})
    except (OSError, RefusedError) as error:
        raise UserError(f"Cannot read .soulignore or .soulallow in {folder}: {cause_of(error)}") from None
    return folder, finish(survey(disk, rules))


def cause_of(refusal: Exception) -> str:
    return f"{refusal.strerror}. Check it, and try again." if isinstance(refusal, OSError) else str(refusal)


def _checked_for_creation(home: Home, folder: Path, name: str | None, inherited: str | None) -> tuple[Token, str, Path]:
    if home.has_soul:
        raise UserError(f'This device already has a soul: run "soulchain start". {ANOTHER_SOUL}')
    token = soul_chain.upgraded_token(inherited) if inherited else Token.draw(os.urandom)
    return token, _device_name(name), checked_directory(home.directory, folder, SoulKeys(token).access)


def join(
    home: Home,
    token: Token | Access | Invitation,
    folder: Path | None,
    name: str | None,
    passphrase: str | None,
    *,
    is_rotated: bool = False,
    current_passphrase: str | None = None,
) -> OpenStore:
    """Join a soul. Joining it again is harmless, and puts back a token that the key store has lost.

    The words may also be those of a soul that succeeds the one here. `is_rotated` vouches that they are.
    `passphrase` is the one to keep the token under, and `current_passphrase` opens a soul that is here already.
    """
    device_name = _device_name(name)
    invitation = token if isinstance(token, Invitation) else Invitation(token)
    token = invitation.key
    if isinstance(token, Access) and folder:
        raise UserError(NO_FOLDER)
    if is_rejoining := home.has_soul:
        open_store = _rejoin(home, token, passphrase, current_passphrase, is_rotated=is_rotated)
    else:
        if folder and isinstance(token, Token):
            folder = checked_directory(home.directory, folder, SoulKeys(token).access)
        open_store = _new_soul(home, token, device_name, passphrase, is_creator=False)
    with _closed_on_failure(open_store):
        core = open_store.assembly.member
        if folder:
            refuse_another_folder(open_store, folder)
        invitation.hand_to(open_memory(open_store.core.local_state))
        if name:
            open_store.core.roster.set_own_name(device_name)
        if core is None or store_switch.is_migration_due(core.local_state):
            if folder:
                confirm_folder(open_store, folder)
            return open_store
        if folder:
            attach(core, folder) if is_rejoining else attach_checked(core, folder)
        if not core.roster.has_own_name:
            core.roster.set_own_name(device_name)
        core.roster.set_retired(core.replica.device.public_key, is_retired=False)
    return open_store


def reopen(home: Home, folder: Path | None, name: str | None, passphrase: str | None) -> OpenStore:
    """Open the soul that is here."""
    with _closed_on_failure(open_store := OpenStore(home, home.lock(), passphrase=passphrase)):
        if folder:
            confirm_folder(open_store, folder)
        if name is not None:
            open_store.core.roster.set_own_name(_device_name(name))
    return open_store


def _new_soul(
    home: Home, token: Token | Access, device_name: str, passphrase: str | None, *, is_creator: bool
) -> OpenStore:
    lock, secrets = home.lock(), _secrets_of(token, os.urandom(KEY_BYTES))
    try:
        if home.has_soul:
            raise UserError("Another command has just set up a soul here. Try again.")
        with home.writing():
            _write_soul(home, secrets, device_name, passphrase, is_creator=is_creator)
    except BaseException:
        lock.release()
        raise
    return OpenStore(home, lock, secrets)


def _write_soul(
    home: Home, secrets: Secrets | KeeperSecrets, device_name: str, passphrase: str | None, *, is_creator: bool
) -> None:
    """The store gets its name last, so a soul is either whole or not there."""
    staged = home.store.with_suffix(".new")
    for leftover in home.directory.glob(f"{staged.name}*"):
        leftover.unlink()
    assembly = assemble(Database.open(staged, create=True), secrets, World(), home.name)
    if assembly.member:
        assembly.member.roster.enter_self(device_name, is_creator=is_creator)
    else:
        assembly.core.roster.set_own_name(device_name)
    assembly.core.close()
    save_secrets(home.secrets, secrets, passphrase)
    renaming.replace(staged, home.store)
    LocalDisk(home.directory).flush([home.store.name], with_content=False)


def _secrets_of(token: Token | Access, seed: bytes) -> Secrets | KeeperSecrets:
    return Secrets(token, seed) if isinstance(token, Token) else KeeperSecrets(token, seed)


def _rejoin(
    home: Home, token: Token | Access, passphrase: str | None, current_passphrase: str | None, *, is_rotated: bool
) -> OpenStore:
    try:
        open_store = OpenStore(home, home.lock(), passphrase=current_passphrase)
    except SecretsLostError:
        return _restore_secrets(home, token, passphrase)
    with _closed_on_failure(open_store):
        secrets = _secrets_of(token, open_store.device_seed)
        if isinstance(secrets, Secrets) and open_store.assembly.member:
            if secrets.token != open_store.member.token:
                _follow_rotation(open_store, secrets, is_vouched=is_rotated)
        elif open_store.assembly.member:
            raise UserError(f"This device holds a token, so it cannot become a keeper. {ANOTHER_SOUL}")
        elif token != open_store.core.access:
            raise UserError(
                f"This node is a keeper, under another credential. Delete {home.directory} to drop what it keeps, and "
                f"join again. {ANOTHER_SOUL}"
            )
        if passphrase:
            with home.writing():
                save_secrets(home.secrets, secrets, passphrase)
    return open_store


def _restore_secrets(home: Home, token: Token | Access, passphrase: str | None) -> OpenStore:
    if isinstance(token, Access):
        raise UserError(f"This node's own key is lost. If it was a keeper, delete {home.directory} and join again.")
    lock, secrets = home.lock(), _secrets_of(token, os.urandom(KEY_BYTES))
    try:
        with closing(Database.open(home.store)) as database:
            if not database.one("SELECT 1 FROM records WHERE tag = ? LIMIT 1", SoulKeys(token).tag(ROSTER)):
                raise UserError(_UNRELATED)
    except BaseException:
        lock.release()
        raise
    with _closed_on_failure(open_store := OpenStore(home, lock, secrets)), home.writing():
        save_secrets(home.secrets, secrets, passphrase)
    return open_store


def _follow_rotation(open_store: OpenStore, secrets: Secrets, *, is_vouched: bool) -> None:
    core = open_store.member
    predecessor = store_switch.predecessor_of(core.local_state)
    if predecessor and not predecessor.is_handed_over and predecessor.token_secret == secrets.token.secret:
        store_switch.stage_return(open_store.home, core)
        open_store.switch_to(secrets)
    elif store_switch.succeeds(core, SoulKeys(secrets.token).access.soul_key):
        raise UserError('These words have been rotated, and are no longer the soul\'s. See "soulchain token".')
    elif is_vouched or seems_successor(secrets.token, core.token):
        store_switch.stage_joining(open_store.home, core, secrets)
        open_store.switch_to(secrets, keeps_predecessor=True)
    else:
        raise UserError(_UNRELATED)


def usual_device_name() -> str:
    return socket.gethostname().partition(".")[0][:NAME_LETTERS_MAX] or "device"


def _device_name(given: str | None) -> str:
    try:
        return checked_name(usual_device_name() if given is None else given)
    except UserError as error:
        raise UserError(f"{error} Give it with --name.") from None


@contextmanager
def _closed_on_failure(open_store: OpenStore) -> Iterator[None]:
    try:
        yield
    except BaseException:
        open_store.close()
        raise
