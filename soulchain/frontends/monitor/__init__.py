"""A live view of a soul in the terminal (docs/guides/monitor.md). It changes nothing, and asks only through `Soul`."""
