"""The public names. `soulchain` hands them out, and imports this when the first is asked for."""

from soulchain.archive.report import Exported, Imported
from soulchain.custody.report import Bundle, Rotation
from soulchain.errors import UserError
from soulchain.events import Event
from soulchain.folder.report import Ignored
from soulchain.graph.model import Entity, Graph, Relation
from soulchain.history.report import (
    AuditEntry,
    Change,
    Difference,
    Finding,
    Forgetting,
    Line,
    Lineage,
    Restoration,
    Snapshot,
)
from soulchain.memory.report import Consolidation, Hit, Observation
from soulchain.node.keeper_reports import Keeper, Usage
from soulchain.reports import Conflict, Device, Problem, Proposal, Rival, Status
from soulchain.soul import Soul
from soulchain.verify.report import Fault, Verdict

__all__ = [
    "AuditEntry",
    "Bundle",
    "Change",
    "Conflict",
    "Consolidation",
    "Device",
    "Difference",
    "Entity",
    "Event",
    "Exported",
    "Fault",
    "Finding",
    "Forgetting",
    "Graph",
    "Hit",
    "Ignored",
    "Imported",
    "Keeper",
    "Line",
    "Lineage",
    "Observation",
    "Problem",
    "Proposal",
    "Relation",
    "Restoration",
    "Rival",
    "Rotation",
    "Snapshot",
    "Soul",
    "Status",
    "Usage",
    "UserError",
    "Verdict",
]
