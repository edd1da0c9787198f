"""A soul's past: who changed what, going back, snapshots, forks, and asking for a forget."""
