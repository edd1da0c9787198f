"""A soul's past: who changed what, going back, snapshots and forks (docs/guides/history.md)."""
