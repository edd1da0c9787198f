"""Saying why devices do not meet (docs/home-server.md)."""
