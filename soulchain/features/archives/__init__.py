"""soul-protocol's .soul archives, in and out (docs/guides/soul-archives.md)."""
