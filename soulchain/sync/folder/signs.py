"""Finding the rules of a folder. Its layout shows on the disk or in the soul, so an empty folder has one too."""

import os
from collections.abc import Set
from contextlib import suppress

from soulchain.base.soul_paths import join
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.ignore import ALLOW_FILE, IGNORE_FILE, IgnoreRules
from soulchain.sync.folder.layouts import SIGNS
from soulchain.sync.folder.marker import attachment_of
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.keys import SoulKeys

RULE_FILE_BYTES_MAX = 1 << 20


def signs_on_disk(disk: Disk) -> set[str]:
    top_names = set(disk.names(""))
    found = top_names & SIGNS
    for path in sorted(SIGNS - found):
        with suppress(OSError, RefusedError):
            if path.partition("/")[0] in top_names and disk.stat(path):
                found.add(path)
    return found


def signs_in_store(local_state: LocalState, keys: SoulKeys, folder: str) -> set[str]:
    """Deleted files count, so that no peer can lift a layout's rules by deleting its signs."""
    signs = {keys.tag(join(folder, path)): path for path in SIGNS}
    query = f"SELECT DISTINCT tag FROM records WHERE tag IN ({', '.join('?' * len(signs))})"
    found = {signs[tag] for tag in local_state.database.column(query, *signs)}
    if attachment := attachment_of(local_state, folder):
        found.add(sign_of_name(attachment.folder))
    return found


def sign_of_name(folder: bytes) -> str:
    return f"../{os.fsdecode(os.path.basename(folder))}"


def rules_of(disk: Disk, other_signs: Set[str]) -> IgnoreRules:
    ignored, allowed = (
        disk.read(name, RULE_FILE_BYTES_MAX).content if disk.stat(name) else b"" for name in (IGNORE_FILE, ALLOW_FILE)
    )
    return IgnoreRules(ignored, signs_on_disk(disk) | other_signs, allowed)
