"""The daily entry in which a running node says how the soul is (docs/guides/memory.md)."""
