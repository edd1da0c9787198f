"""Saves that may have been made from an older version of their file."""

from soulchain.replica.saves.saves import Saves

__all__ = ["Saves"]
