"""The companion: a process beside the node that answers, through a model (docs/internals/companion.md)."""
