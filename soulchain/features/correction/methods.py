"""Checking a draft answer (docs/guides/drift.md, "Self-correction")."""

from soulchain.features.correction import api
from soulchain.features.correction.api import DraftCheck
from soulchain.rpc.caller import Caller


class CorrectionMethods(Caller):
    def check_draft(self, draft: str, message: str = "") -> DraftCheck:
        """What in an answer to `message` may contradict a memory, or sounds like flattery or hollow depth."""
        return self._ask(api.CheckDraft(self._one_folder, draft, message, trusts_agent=True))
