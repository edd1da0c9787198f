"""What the companion thinks between conversations, and what of that it tells (docs/guides/thoughts.md)."""
