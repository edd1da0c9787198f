"""Fuzzing our own parsers (docs/reference/limits.md, "Fuzzing")."""
