"""Many devices in one process, on virtual time, with no socket (docs/internals/simulator.md).

Each device runs the core that a real node runs. Only its clocks, chance, disk and network are simulated.
"""

from soulchain.testing.companion import SimulatedCompanion
from soulchain.testing.device import Backup, SimulatedDevice
from soulchain.testing.folder import FileSystem, Folder, OpenFile
from soulchain.testing.links import Link
from soulchain.testing.on_disk import OnDiskDevice
from soulchain.testing.simulation import NotSettledError, Simulation

__all__ = [
    "Backup",
    "FileSystem",
    "Folder",
    "Link",
    "NotSettledError",
    "OnDiskDevice",
    "OpenFile",
    "SimulatedCompanion",
    "SimulatedDevice",
    "Simulation",
]
