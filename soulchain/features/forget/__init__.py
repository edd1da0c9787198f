"""Asking for a forget, and the audit log (docs/guides/forgetting.md). `sync.forgetting` does the erasing."""
