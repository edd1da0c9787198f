"""Saves that may have been made from an older version of their file."""

from soulchain.replica.saves.guesses import Guess
from soulchain.replica.saves.saves import Saves, text_of
from soulchain.replica.saves.trail import Shown
from soulchain.replica.saves.undo import undone

__all__ = ["Guess", "Saves", "Shown", "text_of", "undone"]
