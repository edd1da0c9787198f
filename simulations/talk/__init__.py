"""The companion on simulated devices (docs/internals/simulator.md, "The companion")."""
