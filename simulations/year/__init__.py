"""A year of one companion on three devices (docs/internals/simulator.md, "A year")."""
