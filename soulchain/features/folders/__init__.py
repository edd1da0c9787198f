"""Several folders under one token (docs/guides/folders.md)."""
