"""A fixed suite of questions, which shows whether this is still the same companion (docs/guides/drift.md)."""
