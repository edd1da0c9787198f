"""Listing what stays on this device (docs/guides/folder.md)."""
