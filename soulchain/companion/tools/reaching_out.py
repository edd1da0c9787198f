"""The companion's own tools for reminders, and for the owner's wish to hear less or more. `cause` is their message."""

from datetime import datetime, timedelta

import msgspec

from soulchain.base.errors import UserError
from soulchain.base.hours import OwnerHours
from soulchain.companion.mind.ports import Body
from soulchain.features.chat.api import GetPresence
from soulchain.features.thoughts.api import CancelReminder, ListReminders, Remind, Reminder
from soulchain.features.thoughts.cycle_api import SuspectFeedback

_NO_ZONE = """\
Not set: the person's time zone is not known. Ask for it, and give at with its offset, as in 2026-03-02T18:00+01:00. \
Tell them that "soulchain config timezone NAME" settles it for good."""


class SetReminder(msgspec.Struct):
    text: str
    at: str | None = None
    in_minutes: str | float | None = None

    async def run(self, body: Body, cause: str) -> str:
        now, hours = body.now(), (await body.ask(GetPresence())).hours
        try:
            when = _moment(self.at, hours, now) if self.at else now + timedelta(minutes=float(self.in_minutes or ""))
        except (ValueError, OverflowError):
            raise UserError("Give at, as in 2026-03-02T18:00, or else a number in in_minutes.") from None
        return f"Set: {await _listed(body, await body.ask(Remind(self.text, when, [cause])))}"


def _moment(text: str, hours: OwnerHours, now: datetime) -> datetime:
    """A model is shown today's offset, and repeats it for a day on which summer time has changed it."""
    if len(text := text.strip()) <= len("YYYY-MM-DD"):
        raise ValueError(text)  # it would be midnight
    when = datetime.fromisoformat(text)
    if not (hours.zone or when.tzinfo):
        raise UserError(_NO_ZONE)
    return when.replace(tzinfo=None) if when.utcoffset() == now.astimezone(hours.tzinfo).utcoffset() else when


class ShowReminders(msgspec.Struct):
    async def run(self, body: Body, cause: str) -> str:
        return await _listed(body, *await body.ask(ListReminders())) or "No reminder waits."


class DropReminder(msgspec.Struct):
    id: str

    async def run(self, body: Body, cause: str) -> str:
        return f"Cancelled: {await _listed(body, await body.ask(CancelReminder(self.id)))}"


class HeedFeedback(msgspec.Struct):
    """It takes no wish from the model, whose prompt may hold anyone's text. The owner's words are read alone, later."""

    async def run(self, body: Body, cause: str) -> str:
        await body.ask(SuspectFeedback(cause))
        return "Noted. It holds before your next unasked message. Reminders still come."


ReachingOutUse = SetReminder | ShowReminders | DropReminder | HeedFeedback


async def _listed(body: Body, *reminders: Reminder) -> str:
    zone = (await body.ask(GetPresence())).hours.tzinfo
    return "\n".join(
        f"{each.due.astimezone(zone):%a %Y-%m-%d %H:%M %Z}, id {each.id}: {' '.join(each.text.split())}"
        for each in reminders
    )
