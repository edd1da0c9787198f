"""The commands of history, snapshots and forks."""
