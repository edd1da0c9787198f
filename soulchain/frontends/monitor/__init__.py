"""A live view of a soul in the terminal (docs/monitor.md). It changes nothing, and asks only through `Soul`."""
