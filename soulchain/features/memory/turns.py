"""What `observe` gets of a turn that a hook reports: the start of its prose, without code or secrets."""

import re
from collections.abc import Callable

from soulchain.base.jobs import Job
from soulchain.features.memory import api
from soulchain.features.memory.masking import mask
from soulchain.features.memory.statements import is_filler
from soulchain.features.memory.waiting_turns import WaitingTurns
from soulchain.rpc.router import Route, route

PROMPT_LETTERS_MAX = 1000
REPLY_LETTERS_MAX = 300

_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|-----BEGIN .*?(?:-----END [\w ]*-*|\Z)", re.DOTALL)


class TurnService:
    def __init__(self, waiting: WaitingTurns, observe: Callable[[str, str, str, None, None], Job[object]]) -> None:
        self._waiting = waiting
        self._observe = observe

    def routes(self) -> list[Route]:
        return [route(api.HearPrompt).to(self.hear_prompt), route(api.HearReply).to(self.hear_reply)]

    def hear_prompt(self, turn: str, prompt: str) -> Job[None]:
        if not (said := of_prompt(prompt)):
            return
        if (reply := self._waiting.take(turn)) and reply.folder:
            yield from self._observe(reply.folder, said, reply.text, None, None)
        else:
            self._waiting.hold_prompt(turn, said)

    def hear_reply(self, turn: str, prompt: str, reply: str, folder: str | None, may_wait: bool) -> Job[None]:
        held = self._waiting.take(turn)
        said = of_prompt(prompt) or (held.text if held and not held.folder else "")
        if folder and said:
            yield from self._observe(folder, said, _prose(reply, REPLY_LETTERS_MAX), None, None)
        elif folder and may_wait:
            self._waiting.hold_reply(turn, _prose(reply, REPLY_LETTERS_MAX), folder)


def of_prompt(prompt: str) -> str:
    """Empty for a command, a message of the agent's own machinery, or a mere "go on"."""
    said = "" if prompt.lstrip().startswith(("/", "!", "<")) else _prose(prompt, PROMPT_LETTERS_MAX)
    return "" if is_filler(said) else said


def _prose(text: str, letters_max: int) -> str:
    text = " ".join(mask(_CODE.sub(" ", text)).text.split())
    return text if len(text) <= letters_max else text[:letters_max] + "…"
