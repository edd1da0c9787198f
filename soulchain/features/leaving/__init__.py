"""Taking this device out of its soul, with nothing lost (docs/guides/uninstall.md)."""
