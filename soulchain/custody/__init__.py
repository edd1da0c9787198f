"""Who holds the soul: bundles, rotation of the token, and renaming or retiring devices (docs/lost-device.md)."""
