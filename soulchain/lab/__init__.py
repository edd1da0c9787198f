"""The real mind on a copy of a soul, in the simulator (docs/guides/lab.md). Only `soulchain lab` loads this."""
