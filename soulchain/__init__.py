"""soulchain keeps an AI companion's soul folder merged across devices. `Soul` is the API (docs/api.md)."""

from soulchain.errors import UserError
from soulchain.reports import Conflict, Device, Problem, Rival, Status
from soulchain.soul import Soul

__all__ = ["Conflict", "Device", "Problem", "Rival", "Soul", "Status", "UserError"]
