"""Erasing for good (docs/guides/forgetting.md)."""

from datetime import date

from soulchain.base.errors import UserError
from soulchain.features.forget import api
from soulchain.features.forget.api import AuditEntry, Forgetting, SubjectKind
from soulchain.rpc.caller import Caller


class ForgetMethods(Caller):
    def forget(
        self,
        text: str | None = None,
        *,
        entity: str | None = None,
        path: str | None = None,
        before: str | date | None = None,
        substring: bool = False,
        reason: str = "",
        confirm: bool = False,
    ) -> Forgetting:
        """Show what would be erased. With `confirm`, erase it for good, on every device.

        A phrase matches whole words, and with `substring` also inside longer ones.
        """
        given: dict[SubjectKind, str | None] = {
            "text": text,
            "entity": entity,
            "path": path,
            "before": None if before is None else str(before)[:10],
        }
        subjects = [(kind, subject) for kind, subject in given.items() if subject is not None]
        if len(subjects) != 1:
            raise UserError("Give one thing to forget: a phrase, an entity, a path or a date.")
        kind, subject = subjects[0]
        subject = self._resolve(subject) if kind == "path" and subject else subject
        return self._ask(api.Forget(kind, subject, reason, substring or False, confirm or False))

    def propose_forget(self, text: str, *, reason: str = "") -> Forgetting:
        """Ask the owner to forget a phrase. Nothing is erased until they `approve` that, on any device."""
        return self._ask(api.ProposeForget(text=text, reason=reason))

    def audit(self) -> list[AuditEntry]:
        return self._ask(api.ListForgets())
