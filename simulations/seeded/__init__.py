"""The seeded simulator: users edit, everything breaks, and the promises are checked (docs/internals/simulator.md)."""
