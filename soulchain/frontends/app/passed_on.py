"""What the page may ask of the node as it stands. The rest it asks of the app's process, which checks it first.

None of these may name a program to run, give out a stored key, or send one to an address that the page has chosen.
"""

from typing import Any

from soulchain.features.activity import api as activity
from soulchain.features.approvals import api as approvals
from soulchain.features.channels import api as channels
from soulchain.features.companion import api as companion
from soulchain.features.devices import api as devices
from soulchain.features.drift import api as drift
from soulchain.features.files import api as files
from soulchain.features.health import api as health
from soulchain.features.history import api as history
from soulchain.features.skipping import api as skipping
from soulchain.features.spending import api as spending
from soulchain.features.status import api as status
from soulchain.features.tasks import api as tasks
from soulchain.features.viewing import api as viewing
from soulchain.node.owner_requests import OWNER_REQUESTS
from soulchain.rpc.request import Request

PASSED_ON: tuple[type[Request[Any]], ...] = (
    *OWNER_REQUESTS,
    status.GetStatus,
    status.GetSyncState,
    approvals.GetSettings,
    channels.ListChannels,
    tasks.ListTaskFolders,
    devices.ListDevices,
    files.ReadFile,
    files.WriteFile,
    files.ListConflicts,
    files.ResolveConflict,
    files.ReopenConflict,
    skipping.ListSkipped,
    skipping.Fetch,
    activity.GetActivity,
    companion.GetThinking,
    spending.ListExpenses,
    history.ListSnapshots,
    history.TakeSnapshot,
    health.GetHealth,
    drift.GetEvaluation,
    drift.DraftSuite,
    drift.RunSuite,
    drift.RollBack,
    drift.AcceptBaseline,
    viewing.FollowFiles,
    viewing.ReadTexts,
    viewing.AppendText,
    viewing.BeginDraft,
    viewing.KeepDraft,
    viewing.CommitDraft,
    viewing.CommitKeptDraft,
    viewing.DropDraft,
    viewing.ListDrafts,
    viewing.ScrubTexts,
)
