"""Asking for a forget, and the audit log (docs/forgetting.md). `sync.forgetting` does the erasing."""
