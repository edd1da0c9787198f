"""The place where a device's folder is, or will be."""

import os
from dataclasses import dataclass
from pathlib import Path

from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import attachment_of
from soulchain.sync.folder.mirror import Mirror
from soulchain.sync.store.local_state import LocalState


@dataclass
class Mount:
    """Empty on a device with no folder, and while one waits for the soul under a new token."""

    mirror: Mirror | None = None
    disk: Disk | None = None


def attached_folder(local_state: LocalState) -> Path | None:
    attachment = attachment_of(local_state)
    return Path(os.fsdecode(attachment.folder)) if attachment else None


def attached_disk(local_state: LocalState) -> LocalDisk | None:
    return LocalDisk(folder) if (folder := attached_folder(local_state)) else None
