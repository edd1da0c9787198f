"""Naming and retiring devices, and keepers' credentials and quotas (docs/guides/keepers.md)."""
