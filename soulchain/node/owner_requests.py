"""What a phone may ask of a node.

Each request reads or changes only what syncs, which a holder of the token could do by itself. None may reach what stays
on the device: its keys, settings, permissions and other files. So the proposals are only those that sync, and not
what a rotation holds back. One thing is told of the device: a forget's preview names the copies that it cannot reach.
"""

from typing import Any

from soulchain.features.approvals import api as approvals
from soulchain.features.chat import api as chat
from soulchain.features.devices import api as devices
from soulchain.features.files import api as files
from soulchain.features.forget import api as forget
from soulchain.features.graph import api as graph
from soulchain.features.history import api as history
from soulchain.features.learning import api as learning
from soulchain.features.psyche import api as psyche
from soulchain.features.tasks import api as tasks
from soulchain.features.thoughts import api as thoughts
from soulchain.rpc.request import Request

OWNER_REQUESTS: tuple[type[Request[Any]], ...] = (
    chat.Say,
    chat.AwaitReply,
    chat.AwaitWaiting,
    chat.Explain,
    chat.StopAnswer,
    chat.Decide,
    tasks.DecideStep,
    thoughts.GiveFeedback,
    forget.Forget,
    graph.AddObservations,
    graph.DeleteObservations,
    graph.ReplaceObservation,
    files.MoveFile,
    learning.ListBeliefs,
    learning.CorrectBelief,
    learning.WithdrawBelief,
    psyche.NameMood,
    devices.RenameDevice,
    devices.RetireDevice,
    approvals.ListSyncedProposals,
    approvals.DiffProposal,
    approvals.DecideSyncedProposal,
    history.ListChanges,
    history.Diff,
    history.Restore,
)
