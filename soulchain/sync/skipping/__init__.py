"""Keeping the content of chosen files off this device (docs/guides/skipping.md)."""
