"""Saying why devices do not meet (docs/guides/home-server.md)."""
