"""Setting agents up to use the soul (docs/guides/connect.md)."""
