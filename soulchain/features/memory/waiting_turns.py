"""Halves of turns that wait for the other half: Claude Code tells one hook the prompt, and another the reply.

They lie sealed in the local state, until the other half comes, a forget names them or their time is up.
"""

from collections.abc import Collection
from math import inf

from msgspec import Struct

from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store_switch import WAITING_TURNS_TABLE

PROMPT_WAITS_MS = 24 * 3600 * 1000  # an agent can work for hours
REPLY_WAITS_MS = 60 * 1000  # longer than the prompt's hook may run
WAITING_MAX = 200


class Half(Struct, frozen=True):
    text: str
    until_ms: int
    folder: str = ""  # only a reply has one


class WaitingTurns:
    """A `BackgroundTask`."""

    def __init__(self, local_state: LocalState) -> None:
        self._database = local_state.database
        self._world = local_state.world
        self._table = LocalTable(local_state, WAITING_TURNS_TABLE, Half)
        self._due_ms = inf if self._table.is_empty else -inf

    @property
    def next_due_s(self) -> float:
        """By the wall clock, which goes on while the computer sleeps."""
        if self._due_ms == inf:
            return inf
        left_ms = self._due_ms - self._world.clock_ms()
        return self._world.steady_s() + left_ms / 1000 if left_ms > 0 else -inf

    def work(self) -> None:
        now_ms = self._world.clock_ms()
        self._table.remove_if(lambda half: half.until_ms <= now_ms)
        self._due_ms = min((half.until_ms for half in self._table), default=inf)

    def hold_prompt(self, turn: str, text: str) -> None:
        self._hold(turn, Half(text, self._world.clock_ms() + PROMPT_WAITS_MS))

    def hold_reply(self, turn: str, text: str, folder: str) -> None:
        self._hold(turn, Half(text, self._world.clock_ms() + REPLY_WAITS_MS, folder))

    def take(self, turn: str) -> Half | None:
        if half := self._table.get(turn):
            self._table.remove(turn)
        return half if half and half.until_ms > self._world.clock_ms() else None

    def erase(self, rules: Collection[Rule]) -> None:
        phrases = [rule.phrase for rule in rules if rule.kind == "text"]
        self._table.remove_if(lambda half: any(phrase.is_in(half.text) for phrase in phrases))

    def _hold(self, turn: str, half: Half) -> None:
        with self._database.transaction():
            self._table.put(turn, half)
            for oldest, _ in list(self._table.items())[:-WAITING_MAX]:
                self._table.remove(oldest)
        self._due_ms = min(self._due_ms, half.until_ms)
