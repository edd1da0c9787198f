"""Checking all that a device stores, and mending what can be mended (docs/guides/recovery.md)."""
