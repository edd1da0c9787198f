"""The sealed soul as one file (docs/guides/lost-device.md)."""
