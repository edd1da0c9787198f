"""The seeded simulator: users edit, everything breaks, and the promises are checked (docs/simulator.md)."""
