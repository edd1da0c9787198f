"""Moves bytes between devices: libp2p connections, redialling and discovery. It knows nothing of records.

Only `network` and the modules behind it import libp2p, which is slow to load (see `facades`).
"""
