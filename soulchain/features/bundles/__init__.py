"""The sealed soul as one file (docs/lost-device.md)."""
