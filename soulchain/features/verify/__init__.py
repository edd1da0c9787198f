"""Checking all that a device stores, and repairing what can be repaired (docs/guides/recovery.md)."""
