"""What the model has cost, by day, device and kind of work."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated

from msgspec import Meta, Struct

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.features.chat.api import REMINDER, REPORT, Cost
from soulchain.features.companion.api import BACKGROUND_SHARE, GetSpent, Purpose
from soulchain.features.spending import api
from soulchain.features.spending.api import DAYS, Expense, Expenses
from soulchain.features.tasks.api import ListTasks
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.roster import Roster


class _PaidMessage(Struct):
    """As much of a line of the conversation as bears on its cost."""

    time: Annotated[datetime, Meta(tz=True)]
    device: str
    cost: Cost
    occasion: str = ""


class SpendingService:
    def __init__(self, files: Files, catalog: Catalog, roster: Roster, device: str, ask: Requester) -> None:
        self._files, self._catalog = files, catalog
        self._roster, self._device, self._ask = roster, device, ask

    def routes(self) -> list[Route]:
        return [route(api.ListExpenses).to(self.expenses)]

    def expenses(self) -> Job[Expenses]:
        own = yield from self._ask(GetSpent(DAYS))
        days = list(own)
        name, others = self._roster.name_of(self._device), Counter[tuple[date, str, Purpose]]()
        for listing in (yield from self._catalog.listings(layout.CONVERSATIONS)):
            is_recent = listing.time_ms / 1000 >= datetime.combine(days[0], datetime.min.time()).timestamp()
            if listing.exists and is_recent and layout.CONVERSATION_LOG.fullmatch(listing.path):
                for key, tokens in self._messages_of_others(listing.path):
                    others[key] += tokens
                yield None
        for task in (yield from self._ask(ListTasks())):
            if task.device != name:
                others[task.time.astimezone().date(), task.device, "task"] += task.cost.tokens
        expenses = [Expense(day, name, True, purpose, tokens) for day in days for purpose, tokens in own[day].items()]
        expenses += (Expense(day, device, False, purpose, tokens) for (day, device, purpose), tokens in others.items())
        return Expenses(days, [each for each in expenses if each.tokens > 0 and each.day in days], BACKGROUND_SHARE)

    def _messages_of_others(self, path: str) -> Iterator[tuple[tuple[date, str, Purpose], int]]:
        with suppress(UserError):  # this device skips the file
            for each in json_lines.items(self._files.read(path), _PaidMessage):
                if each.device != self._device and each.occasion not in (REMINDER, REPORT):
                    purpose: Purpose = "thought" if each.occasion else "conversation"
                    with suppress(OverflowError, OSError, ValueError):  # an edited line may have any time
                        key = each.time.astimezone().date(), self._roster.name_of(each.device), purpose
                        yield key, each.cost.input_tokens + each.cost.output_tokens
