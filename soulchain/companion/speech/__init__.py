"""Turning voice notes into text, on this device (docs/guides/tools.md)."""

from soulchain.companion.speech.ears import open_ears

__all__ = ["open_ears"]
