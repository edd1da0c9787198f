"""Fuzzing our own parsers (docs/internals/testing.md, "Fuzzing")."""
