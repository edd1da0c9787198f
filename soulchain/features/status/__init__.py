"""How a device is doing: its status, its notices, its events and the progress of a sync."""
