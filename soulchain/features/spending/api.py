"""The request for what the companion's model has cost, and its answer."""

from dataclasses import dataclass
from datetime import date

from soulchain.features.companion.api import Purpose
from soulchain.rpc.request import Request

DAYS = 30


@dataclass(frozen=True)
class Expense:
    day: date
    """By this device's clock."""
    device: str
    is_this_device: bool
    purpose: Purpose
    tokens: int


@dataclass(frozen=True)
class Expenses:
    days: list[date]
    """Those that it covers, up to today."""
    expenses: list[Expense]
    """This device's are whole, as its budget counts them. Of the others the soul knows only messages and tasks."""
    background_share: float
    """Background work stops once so much of a day's budget is spent."""


class ListExpenses(Request[Expenses]):
    pass
