"""The soulchain protocol (protocol/SPEC.md): token, keys, records and the sync state machine.

Nothing here touches a disk, a socket or a clock. Bytes, time and randomness arrive as arguments, except that the
Noise library draws its own ephemeral keys.
"""
