"""The saves about which this device had to guess, each with what it takes to decide the other way."""

from typing import Literal

from msgspec import Struct

from soulchain.base.events import Emit, Event
from soulchain.sync.replica.handle import Version
from soulchain.sync.store.local_state import LocalState, LocalTable

SHOWN_MS = 3 * 24 * 3600 * 1000
PER_FILE_MAX = 8
GUESSED = 'A save may have been made from an old copy. "soulchain status" says what was done, and how to undo it.'

Outcome = Literal["merged", "removed", "deleted"]


class Guess(Struct, frozen=True):
    id: str
    path: str
    outcome: Outcome
    time_ms: int
    device: str  # whose change it was
    taken: Version  # the version that the guess led to
    other: Version | None  # the one that the opposite guess would have


class Guesses:
    def __init__(self, local_state: LocalState, emit: Emit) -> None:
        self._table = LocalTable(local_state, "guesses", list[Guess])
        self._world = local_state.world
        self._emit = emit

    def all(self) -> list[Guess]:
        return [guess for guesses in self._table for guess in self._shown(guesses)]

    def add(self, path: str, outcome: Outcome, device: str, taken: Version, other: Version | None) -> None:
        earlier = self._shown(self._table.get(path) or [])
        if outcome != "merged":  # the user has had their way after all
            earlier = [guess for guess in earlier if guess.outcome != "merged"]
        guess = Guess(self._world.entropy(4).hex(), path, outcome, self._world.clock_ms(), device, taken, other)
        self._table.put(path, [*earlier, guess][-PER_FILE_MAX:])
        self._emit(Event("notice", path, device, GUESSED))

    def merged_into(self, path: str, saved: Version) -> Guess | None:
        """The guess that kept another device's change beside the save which made this version."""
        return next(
            (each for each in self._table.get(path) or [] if (each.outcome, each.other) == ("merged", saved)), None
        )

    def remove(self, guess: Guess) -> None:
        self._table.put(guess.path, [each for each in self._table.get(guess.path) or [] if each.id != guess.id])

    def drop(self, path: str) -> None:
        self._table.remove(path)

    def drop_reversible(self, path: str) -> None:
        """The file's earlier versions are gone. A guess that needs none of them is still worth telling."""
        if rest := [guess for guess in self._table.get(path) or [] if guess.other is None]:
            self._table.put(path, rest)
        else:
            self.drop(path)

    def _shown(self, guesses: list[Guess]) -> list[Guess]:
        return [guess for guess in guesses if self._world.clock_ms() - guess.time_ms < SHOWN_MS]
