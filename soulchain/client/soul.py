"""The public API. Its calls go to the running node, or else to the store in this process."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from soulchain.base.errors import UserError
from soulchain.base.jobs import Progress
from soulchain.base.paths import Location
from soulchain.client.backends import open_backend, settled
from soulchain.features.activity.methods import ActivityMethods
from soulchain.features.approvals.methods import ApprovalMethods
from soulchain.features.archives.methods import ArchiveMethods
from soulchain.features.bundles.methods import BundleMethods
from soulchain.features.channels.methods import ChannelMethods
from soulchain.features.chat.methods import ChatMethods
from soulchain.features.companion.methods import ModelMethods
from soulchain.features.correction.methods import CorrectionMethods
from soulchain.features.devices.methods import DeviceMethods
from soulchain.features.drift.methods import DriftMethods
from soulchain.features.files.methods import FileMethods
from soulchain.features.folders.methods import FolderMethods
from soulchain.features.forget.methods import ForgetMethods
from soulchain.features.graph.methods import GraphMethods
from soulchain.features.health.methods import HealthMethods
from soulchain.features.history.forks import ForkMethods
from soulchain.features.ignored.methods import IgnoredMethods
from soulchain.features.learning.methods import LearningMethods
from soulchain.features.memory.methods import MemoryMethods
from soulchain.features.pinning.methods import PinningMethods
from soulchain.features.psyche.methods import PsycheMethods
from soulchain.features.rotation.api import Rotation
from soulchain.features.skipping.methods import SkippingMethods
from soulchain.features.status.methods import StatusMethods
from soulchain.features.tasks.methods import TaskMethods
from soulchain.features.thoughts.methods import ThoughtMethods
from soulchain.features.tools.methods import ToolMethods
from soulchain.features.upkeep.methods import UpkeepMethods
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.methods import VerifyMethods
from soulchain.rpc.client import Client
from soulchain.sync.home import Home


class Soul(
    StatusMethods,
    FileMethods,
    FolderMethods,
    DeviceMethods,
    IgnoredMethods,
    SkippingMethods,
    ForgetMethods,
    ApprovalMethods,
    MemoryMethods,
    LearningMethods,
    PsycheMethods,
    HealthMethods,
    UpkeepMethods,
    GraphMethods,
    ToolMethods,
    TaskMethods,
    ChatMethods,
    ThoughtMethods,
    ActivityMethods,
    ModelMethods,
    ArchiveMethods,
    PinningMethods,
    BundleMethods,
    VerifyMethods,
    ForkMethods,
    ChannelMethods,
    DriftMethods,
    CorrectionMethods,
):
    """One soul on this device. Use it in a `with` block. Any method may raise `UserError`.

    Where a node is running, calls go to it. Otherwise this object owns the store until it is closed, and other
    commands wait for that. It can be shared between threads.
    """

    @classmethod
    def open(
        cls,
        name: str | None = None,
        *,
        home: Location | None = None,
        progress: Progress | None = None,
        hurry: bool = False,
        folder: str | None = None,
    ) -> Self:
        """`progress` is told how much remains, while the folder is scanned and during any long call.

        With `hurry`, over a thousand changed files are not waited for. They stay unread, as `status().pending` tells.
        `folder` names the one of the soul's folders to use, as `use_folder` does.
        """
        backend = open_backend(Home.find(name, home), progress, is_hurried=hurry)
        with ExitStack() as on_failure:
            on_failure.enter_context(soul := cls(backend, progress))
            soul.use_folder(folder)
            on_failure.pop_all()
        return soul

    @classmethod
    def init(
        cls,
        folder: Location,
        *,
        name: str | None = None,
        home: Location | None = None,
        device: str | None = None,
        passphrase: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Create a soul from the folder's files, or from a starter seed if it has none."""
        from soulchain.node import enrol

        return cls(settled(enrol.create(Home.find(name, home), Path(folder), device, passphrase), progress), progress)

    @classmethod
    def join(
        cls,
        token: str,
        folder: Location | None = None,
        *,
        name: str | None = None,
        home: Location | None = None,
        device: str | None = None,
        passphrase: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Make this device a member of the soul with these 16 words. This needs no network."""
        from soulchain.node import enrol

        path = None if folder is None else Path(folder)
        open_store = enrol.join(Home.find(name, home), enrol.token_from(token, path), path, device, passphrase)
        return cls(settled(open_store, progress), progress)

    @classmethod
    def recover(
        cls,
        token: str,
        address: str,
        folder: Location | None = None,
        *,
        node: str | None = None,
        gateway: str | None = None,
        name: str | None = None,
        home: Location | None = None,
        device: str | None = None,
        passphrase: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Join, and apply the bundle that `pin_bundle` put at this address. Nothing changes until it is found sound."""
        from soulchain.features.pinning.fetching import fetched

        with fetched(address, token, node, gateway, progress) as bundle, ExitStack() as on_failure:
            soul = cls.join(
                token, folder, name=name, home=home, device=device, passphrase=passphrase, progress=progress
            )
            on_failure.enter_context(soul).apply_bundle(bundle)
            on_failure.pop_all()
        return soul

    @staticmethod
    def rotate(
        name: str | None = None,
        *,
        home: Location | None = None,
        drop_unreadable: bool = False,
        progress: Progress | None = None,
    ) -> Rotation:
        """Seal the soul anew under a new token. It must not be open, and no node may be running."""
        from soulchain.node import offline

        (found := Home.find(name, home)).require_soul()
        return offline.rotate(found, progress or (lambda remaining: None), drops_unreadable=drop_unreadable)

    @classmethod
    def verify_unopened(
        cls, name: str | None = None, *, home: Location | None = None, repair: bool = False, alone: bool = False
    ) -> Verdict:
        """As `verify`, for a soul that may be too damaged to open. Only this can salvage a broken file."""
        (found := Home.find(name, home)).require_soul()
        if isinstance(claimed := found.claim(), Client):
            with cls(claimed) as soul:
                return soul.verify(repair, alone=alone)
        from soulchain.node import offline

        return offline.verify(found, claimed, is_repair=repair, is_alone=alone)

    def fork(
        self,
        name: str,
        folder: Location,
        *,
        snapshot: str | None = None,
        tiers: Sequence[str] | None = None,
        home: Location | None = None,
    ) -> Self:
        """A new soul with its own token, from this one or its snapshot, with all or the chosen memory tiers."""
        device = self.status().device
        fork = self._fork_into(
            Home.find(name, home),
            Path(folder),
            snapshot,
            tiers,
            lambda: self.init(folder, name=name, home=home, device=device),
        )
        if self.evaluation().questions:
            with suppress(UserError):  # it has nothing to ask about yet
                fork.draft_suite(plain=True)
        return fork
