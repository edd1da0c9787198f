"""Real nodes under agents that read, think and save whole files (docs/internals/testing.md)."""
