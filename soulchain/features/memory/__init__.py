"""Remembering, recalling and upkeep, over the same files that sync (docs/guides/memory.md)."""
