"""Replacing the token, and moving each device over to the new one (docs/guides/lost-device.md)."""
