"""soulchain keeps an AI companion's soul folder merged across devices. `Soul` is the API (docs/api.md)."""

from soulchain.errors import UserError
from soulchain.reports import Conflict, Device, Problem, Rival, Status
from soulchain.soul import Soul
from soulchain.verify.report import Fault, Verdict

__all__ = ["Conflict", "Device", "Fault", "Problem", "Rival", "Soul", "Status", "UserError", "Verdict"]
