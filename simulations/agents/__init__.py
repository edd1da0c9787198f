"""Real nodes under agents that read, think and save whole files (docs/reference/benchmarks.md)."""
