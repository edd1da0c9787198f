"""Skipping files on one device, and fetching them."""
