"""Putting a device together and running it: the assembly, the store's lock, the settings and the event loop."""
