"""Personality, mood, bond and self-model (docs/guides/personality.md)."""
