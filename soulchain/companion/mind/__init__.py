"""What the companion decides. It has no I/O and no clock: it is given a body, a model and tools."""
