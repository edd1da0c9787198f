"""What the companion's model has cost, for the desktop app (docs/guides/app.md)."""
