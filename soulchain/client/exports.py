"""The public names. `soulchain` hands them out, and imports this when the first is asked for."""

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.hours import OwnerHours
from soulchain.client.async_soul import AsyncSoul
from soulchain.client.soul import Soul
from soulchain.features.activity.api import Activity, Region, Stimulus
from soulchain.features.approvals.api import Proposal
from soulchain.features.archives.api import Exported, Imported
from soulchain.features.bundles.api import Bundle
from soulchain.features.channels.api import ChannelOwner, SoulChannel
from soulchain.features.chat.api import Attachment, ChatMessage, Cost, Explanation, Flaw, ReplyState, Sent
from soulchain.features.companion.api import ModelSetup, Thinking, ToolServerSetup
from soulchain.features.correction.api import Doubt, DraftCheck
from soulchain.features.devices.api import Device
from soulchain.features.drift.api import DriftAlert, EvalRun, EvalScore, Evaluation, ExamRound
from soulchain.features.files.api import Conflict, Rival
from soulchain.features.folders.api import SoulFolder
from soulchain.features.forget.api import AuditEntry, Finding, Forgetting
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.health.api import Dimension, SoulHealth
from soulchain.features.history.api import Change, Difference, Line, Lineage, Restoration, Snapshot
from soulchain.features.ignored.api import Ignored
from soulchain.features.learning.api import Belief, BeliefClaim, Learned, Refusal
from soulchain.features.memory.api import Consolidation, Hit, Observation, Remembered
from soulchain.features.pinning.api import PinnedBundle
from soulchain.features.psyche.api import Mood, Psyche, SelfImage, Style, Traits
from soulchain.features.rotation.api import Rotation
from soulchain.features.skipping.api import Fetched, SkippedFile, Skipping
from soulchain.features.status.api import Problem, Status
from soulchain.features.tasks.api import Task, TaskCall, TaskCost, TaskFolder, TaskPlan, TaskQuote, TaskStep
from soulchain.features.thoughts.api import Desire, Hold, Reminder, ThinkingCost, Thought, Thoughts
from soulchain.features.upkeep.api import Homework, SeedLine, SourceText
from soulchain.features.verify.api import Fault, Verdict
from soulchain.sync.keeper_reports import Keeper, Usage

__all__ = [
    "Activity",
    "AsyncSoul",
    "Attachment",
    "AuditEntry",
    "Belief",
    "BeliefClaim",
    "Bundle",
    "Change",
    "ChannelOwner",
    "ChatMessage",
    "Conflict",
    "Consolidation",
    "Cost",
    "Desire",
    "Device",
    "Difference",
    "Dimension",
    "Doubt",
    "DraftCheck",
    "DriftAlert",
    "Entity",
    "EvalRun",
    "EvalScore",
    "Evaluation",
    "Event",
    "ExamRound",
    "Explanation",
    "Exported",
    "Fault",
    "Fetched",
    "Finding",
    "Flaw",
    "Forgetting",
    "Graph",
    "Hit",
    "Hold",
    "Homework",
    "Ignored",
    "Imported",
    "Keeper",
    "Learned",
    "Line",
    "Lineage",
    "ModelSetup",
    "Mood",
    "Observation",
    "OwnerHours",
    "PinnedBundle",
    "Problem",
    "Proposal",
    "Psyche",
    "Refusal",
    "Region",
    "Relation",
    "Remembered",
    "Reminder",
    "ReplyState",
    "Restoration",
    "Rival",
    "Rotation",
    "SeedLine",
    "SelfImage",
    "Sent",
    "SkippedFile",
    "Skipping",
    "Snapshot",
    "Soul",
    "SoulChannel",
    "SoulFolder",
    "SoulHealth",
    "SourceText",
    "Status",
    "Stimulus",
    "Style",
    "Task",
    "TaskCall",
    "TaskCost",
    "TaskFolder",
    "TaskPlan",
    "TaskQuote",
    "TaskStep",
    "Thinking",
    "ThinkingCost",
    "Thought",
    "Thoughts",
    "ToolServerSetup",
    "Traits",
    "Usage",
    "UserError",
    "Verdict",
]
