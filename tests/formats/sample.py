"""A soul as the first release left it. The sample is never regenerated, and its token guards nothing.

Two devices edited each file apart, and met. `shown.json` has what that release then showed, with files in Latin-1.
"""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from soulchain.base.world import World
from soulchain.sync.folder import marker
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.store.database import Database
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token
from tests.household import Device

SAMPLE = Path(__file__).with_name("soul-1")
SHOWN = json.loads((SAMPLE / "shown.json").read_text())
FILES = {path: text.encode("latin-1") for path, text in SHOWN["files"].items()}


def old_laptop(house):
    """The sample's device with its folder, not yet started."""
    laptop, house.token = Device(house, "laptop"), SHOWN["token"]
    shutil.copytree(SAMPLE / "home", house.root / "laptop" / "home")
    laptop.write_all(FILES)
    with closing(Database.open(laptop.home.store)) as database:
        notes = LocalState(database, SoulKeys(Token.parse(house.token)).local_secret, World())
        attachment = replace(marker.attachment_of(notes), folder=os.fsencode(laptop.folder))
        marker.save_attachment(notes, attachment)
        database.run("PRAGMA user_version = 1")  # as it was before the folder was moved
    LocalDisk(laptop.folder).set_marker(attachment.marker)
    return laptop


def conflicts_of(device):
    found = device.soul.conflicts()
    return [[each.path, each.id, each.where, [version.text for version in each.versions]] for each in found]
