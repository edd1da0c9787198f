"""Checking a draft answer against memory, with no model."""

from dataclasses import replace

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import inner_of, join
from soulchain.base.text import decoded
from soulchain.features.correction import api
from soulchain.features.correction.api import DRAFT_LETTERS_MAX, DraftCheck
from soulchain.features.correction.claims import doubts_in
from soulchain.features.correction.manner import showy_in
from soulchain.features.memory import citing
from soulchain.features.memory.api import Hit, Recall
from soulchain.features.memory.periods import NamedTime
from soulchain.features.memory.recalled import recalled_in
from soulchain.features.memory.words import Analyzer
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files

HITS_MAX = 10
QUERY_LETTERS_MAX = 1000
COMPARED_LETTERS_MAX = 8000


class CorrectionService:
    def __init__(self, files: Files, ask: Requester) -> None:
        self._files, self._ask = files, ask

    def routes(self) -> list[Route]:
        return [route(api.CheckDraft).to(self.check)]

    def check(self, folder: str, draft: str, message: str, trusts_agent: bool) -> Job[DraftCheck]:
        if max(len(draft), len(message)) > DRAFT_LETTERS_MAX:
            raise UserError(f"That has over {DRAFT_LETTERS_MAX:,} characters. Check it in parts.")
        query = f"{message[: QUERY_LETTERS_MAX // 4]} {draft[:QUERY_LETTERS_MAX]}"
        hits = yield from self._ask(
            Recall(query, HITS_MAX, None, None, None, NamedTime(), False, folder, is_trial=True)
        )
        evidence = [
            each
            for each in hits
            if _tells_of_user(each, trusts_agent) and each.text.removeprefix("User: ") not in message
        ]
        analyzer = Analyzer(layout.language_of(decoded(self._files.read(join(folder, layout.LANGUAGE_FILE)))))
        doubts = doubts_in(draft[:COMPARED_LETTERS_MAX], message[-COMPARED_LETTERS_MAX:], evidence, analyzer)
        return DraftCheck(
            [replace(each, sources=self._ids_of(each.memories)) for each in doubts], showy_in(draft, message)
        )

    def _ids_of(self, hits: list[Hit]) -> tuple[str, ...]:
        return tuple(name for hit in hits for name in recalled_in(citing.item(hit), self._files))


def _tells_of_user(hit: Hit, trusts_agent: bool) -> bool:
    if hit.source:
        is_agents = hit.source == "model" and hit.tier != "episodic"
        return hit.source == "user" or (trusts_agent and is_agents)
    path = layout.WORKSPACE.sub("", inner_of(hit.path))
    is_log = layout.CONVERSATION_LOG.fullmatch(path) or layout.DAILY_NOTE.fullmatch(path)
    return bool(is_log) or path in (layout.USER, layout.MEMORY, *layout.GRAPH_PATHS)
