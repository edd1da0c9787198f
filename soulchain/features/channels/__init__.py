"""Who the owner is on each messenger, and which devices can reach it."""
