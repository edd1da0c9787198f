"""Talking to the companion (docs/guides/chat.md)."""

import time
from collections.abc import Iterator, Sequence
from math import inf

from soulchain.base.errors import UserError
from soulchain.features.chat import api
from soulchain.features.chat.api import Attachment, ChatMessage, Explanation, ReplyState, Sent
from soulchain.rpc.caller import Caller
from soulchain.system.zones import local_zone

WAIT_S_MAX = 60.0


class ChatMethods(Caller):
    def say(self, text: str, attachments: Sequence[Attachment] = ()) -> Sent:
        """Store a message for the companion. This needs no node, and does not wait for the answer."""
        return self._ask(api.Say(text, list(attachments), "", "", sent_at=None, is_forwarded=False, zone=local_zone()))

    def follow_reply(self, message: str, timeout_s: float | None = None) -> Iterator[ReplyState]:
        """Each state of the answer to the message with this id, up to the answer, a failure or the timeout."""
        until_s, version = time.monotonic() + (inf if timeout_s is None else timeout_s), ""
        while True:
            left_s = max(0.0, until_s - time.monotonic())
            state = self._ask(api.AwaitReply(id=message, version=version, timeout_s=min(left_s, WAIT_S_MAX)))
            if version != (version := state.version):
                yield state
            else:  # the node has waited so long, by a clock that may be a simulation's
                until_s = min(until_s, time.monotonic() + left_s - min(left_s, WAIT_S_MAX))
            if state.answer or state.failure or not left_s:
                return

    def chat(self, text: str, attachments: Sequence[Attachment] = (), *, timeout_s: float = 600) -> ChatMessage:
        """Say something, and wait for the answer, or for a tool's request for approval. A node must be running."""
        sent = self.say(text, attachments)
        for state in self.follow_reply(sent.reply_to or sent.id, timeout_s):
            if reply := state.answer or state.approval:
                return reply
            if state.failure:
                raise UserError(state.failure)
        raise UserError(f"No answer came in {timeout_s:g} s. The message is kept, and will be answered later.")

    def conversation(self, limit: int = 100) -> list[ChatMessage]:
        """The latest messages of all channels, oldest first, each followed by its answer."""
        return self._ask(api.GetConversation(limit=limit))

    def explain(self, answer: str | None = None) -> Explanation:
        """What went into the answer with this id, or into the latest."""
        return self._ask(api.Explain(answer=answer))

    def stop_answer(self, message: str) -> None:
        """End the answer to the message with this id where it is."""
        self._ask(api.StopAnswer(id=message))

    def decide_tool(self, approval: str, is_approved: bool) -> None:
        """Say yes or no to the approval with this id."""
        self._ask(api.Decide(approval=approval, is_approved=is_approved))
