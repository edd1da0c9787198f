"""Bundles on IPFS, which outlive every device: `archive` and `recover` (docs/guides/ipfs.md)."""
