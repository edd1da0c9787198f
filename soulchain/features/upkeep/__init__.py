"""Turning experience into identity: core memories, reflection and the seed (docs/guides/upkeep.md)."""
