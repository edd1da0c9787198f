"""Fuzzing our own parsers (docs/limits.md, "Fuzzing")."""
