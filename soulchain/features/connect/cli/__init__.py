"""The commands `connect` and `hook`."""
