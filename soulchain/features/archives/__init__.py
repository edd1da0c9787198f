"""soul-protocol's .soul archives, in and out (docs/soul-archives.md)."""
