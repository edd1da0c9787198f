"""Saying why devices do not meet (docs/guides/troubleshooting.md)."""
