"""Listing what stays on this device (docs/guides/ignoring.md)."""
