"""What only the owner decides: proposals, a freeze and the shared settings (docs/guides/history.md)."""
