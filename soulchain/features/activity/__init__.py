"""What the soul has lately done, as the regions of a brain and a feed (docs/guides/monitor.md)."""
