"""Listing what stays on this device (docs/folder.md)."""
