"""The commands that talk with the companion: `chat` and `found`."""
