"""Saves that may have been made from an older version of their file."""

from soulchain.sync.replica.saves.guesses import Guess
from soulchain.sync.replica.saves.merges import merged_cleanly
from soulchain.sync.replica.saves.saves import Saves
from soulchain.sync.replica.saves.trail import Shown, Trail
from soulchain.sync.replica.saves.undo import undone

__all__ = ["Guess", "Saves", "Shown", "Trail", "merged_cleanly", "undone"]
