"""What this device has spent on its model today. A call is counted durably before it is made."""

from datetime import date, timedelta

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.base.times import time_of
from soulchain.features.companion.api import BACKGROUND_SHARE, Purpose
from soulchain.sync.store.local_state import LocalState, LocalTable


class Spending(Struct, frozen=True):
    calls: int = 0
    tokens: int = 0
    by_purpose: dict[Purpose, int] = {}
    """In tokens."""

    def plus(self, calls: int, tokens: int, purpose: Purpose) -> "Spending":
        part = max(0, self.by_purpose.get(purpose, 0) + tokens)
        return Spending(self.calls + calls, max(0, self.tokens + tokens), self.by_purpose | {purpose: part})


class Budget:
    """It keeps every day, so that setting the clock back and forth gains nothing."""

    def __init__(self, local_state: LocalState) -> None:
        self._local_state = local_state
        self._days = LocalTable(local_state, "spending", Spending)

    def today(self) -> Spending:
        return self._on(self._day())

    def spent(self, days: int) -> dict[date, dict[Purpose, int]]:
        today = self._day()
        return {(day := today - timedelta(days=back)): self._on(day).by_purpose for back in reversed(range(days))}

    def reserve(self, tokens: int, purpose: Purpose, daily_tokens: int | None) -> str:
        day, spent = str(self._day()), self.today()
        share = 1 if purpose == "conversation" else BACKGROUND_SHARE
        if daily_tokens is not None and spent.tokens + tokens > daily_tokens * share:
            raise UserError(
                f"Today's budget of {daily_tokens:,} tokens has too little left. Wait until tomorrow, or raise it in "
                'the desktop app, or with "soulchain model use" and --daily-tokens.'
            )
        self._days.put(day, spent.plus(1, tokens, purpose))
        return day

    def refund(self, day: str, tokens: int, purpose: Purpose) -> None:
        if spent := self._days.get(day):
            with self._local_state.database.transaction(is_durable=tokens < 0):
                self._days.put(day, spent.plus(0, -tokens, purpose))

    def _on(self, day: date) -> Spending:
        return self._days.get(str(day)) or Spending()

    def _day(self) -> date:
        return time_of(self._local_state.world.clock_ms()).astimezone().date()
