"""Tasks of several steps, which the companion takes up on one device (docs/guides/tasks.md)."""
