"""soulchain beside Syncthing, on the same work in one run (docs/reference/benchmarks.md)."""
