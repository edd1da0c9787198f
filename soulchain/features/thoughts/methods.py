"""What the companion thinks, and when it writes unasked (docs/guides/thoughts.md)."""

from datetime import datetime

from soulchain.features.thoughts import api
from soulchain.features.thoughts.api import Reminder, Thoughts, Wish
from soulchain.rpc.caller import Caller


class ThoughtMethods(Caller):
    def thoughts(self) -> Thoughts:
        """The pool of thoughts with what was said or held back, the needs, desires and reminders, and the cost."""
        return self._ask(api.GetThoughts())

    def give_feedback(self, wish: Wish) -> None:
        """Have the companion write unasked "less" or "more", or "stop". "more" also ends a stop."""
        self._ask(api.GiveFeedback(wish))

    def remind(self, text: str, when: datetime) -> Reminder:
        """Have a device with a model send this text then. A time without a zone is in the owner's."""
        return self._ask(api.Remind(text, when, sources=[]))

    def cancel_reminder(self, reminder: str) -> Reminder:
        """By its id."""
        return self._ask(api.CancelReminder(reminder))
