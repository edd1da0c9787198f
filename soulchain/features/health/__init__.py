"""How well this soul is doing, as measured on it (docs/guides/personality.md)."""
