"""The owner's side of the conversation."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import get_args

import msgspec

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.hours import zone_of
from soulchain.base.jobs import Job, Sleep, in_thread
from soulchain.features.chat import api
from soulchain.features.chat.agenda import Duty, Item
from soulchain.features.chat.api import Attachment, ChatMessage, Explanation, ReplyState, Sent
from soulchain.features.chat.conversation import ID_BYTES, Conversation
from soulchain.features.chat.log import LogEntry, Thread, quoted
from soulchain.features.companion.api import MODELS, THINKING
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.leases import Leases
from soulchain.sync.replica.guard import FrozenError
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Roster

THREADS_SEARCHED = 200
MASKED_AT_ONCE_LETTERS = 4000
ANSWER_LAG_S_MAX = 15.0  # behind the removal of its row, which is another record

_ID = re.compile("[0-9a-f]{16}")
_DECISIONS = dict.fromkeys(("yes", "y", "ja", "j"), True) | dict.fromkeys(("no", "n", "nein"), False)
_KEPT = "Your message is kept, and will be answered then."
_NO_NODE = f'No node is running here. Run "soulchain start". {_KEPT}'
_NO_MODEL = f'No device has a model yet. Choose one in the desktop app, or with "soulchain model use". {_KEPT}'
_IGNORED = 'The conversation is ignored. Take back the rule that "soulchain ignored" shows.'
_GONE = "That message is no longer in the conversation, so it will not be answered."
_NO_LONGER_ANSWERED = "The answer to that message was removed, as by a forget or a restore. Ask again."
_FORGOTTEN = "That message has words that were forgotten, so it was not kept. Say it without them."


class ChatService:
    def __init__(
        self,
        conversation: Conversation,
        files: Files,
        roster: Roster,
        leases: Leases,
        forgetting: ForgetTask,
        mask: Callable[[str], tuple[str, list[str]]],
        is_running: Callable[[], bool],
    ) -> None:
        self._conversation, self._agenda, self._log = conversation, conversation.agenda, conversation.log
        self._files, self._roster, self._leases, self._forgetting = files, roster, leases, forgetting
        self._mask, self._is_running = mask, is_running
        self._unlisted_since_s: dict[str, float] = {}

    def routes(self) -> list[Route]:
        return [
            route(api.Say).to(self.say),
            route(api.GetConversation).to(self.messages),
            route(api.AwaitReply).to(self.await_reply),
            route(api.AwaitWaiting).to(self.await_waiting),
            route(api.Explain).to(self.explain),
            route(api.StopAnswer).to(self.stop),
            route(api.Decide).to(self.decide),
        ]

    def say(
        self,
        text: str,
        attachments: list[Attachment],
        channel: str,
        origin: str,
        sent_at: datetime | None,
        is_forwarded: bool,
        zone: str = "",
        written_on: str = "",
        seen_approval: str = "",
    ) -> Job[Sent]:
        _check(text := text.strip(), attachments)
        is_from_app = bool(origin and not channel)
        if (is_from_app and not (sent_at and _ID.fullmatch(origin))) or (written_on and not _ID.fullmatch(written_on)):
            raise UserError("A message from an app needs its time, and ids of 16 hex digits. Open the app again.")
        is_long = len(text) > MASKED_AT_ONCE_LETTERS
        text, masked = (yield from in_thread(lambda: self._mask(text))) if is_long else self._mask(text)
        text = quoted(text) if is_forwarded else text
        entry = self._conversation.new_entry("user", text=text, channel=channel, is_forwarded=is_forwarded)
        if origin:
            name = self._conversation.replica.keys.tag(f"/chat/{channel}/{origin}")[:ID_BYTES].hex()
            entry = msgspec.structs.replace(entry, id=name if channel else origin, device=written_on or entry.device)
        # Devices in two zones must file a message that both hear under the same day, to see that they both have it.
        senders_zone = zone_of(zone) or UTC
        if sent_at:
            entry = msgspec.structs.replace(entry, time=sent_at.astimezone(senders_zone if is_from_app else None))
        day = entry.time.astimezone(senders_zone).date() if origin else entry.time.date()
        paths = list(self._log.paths_of(day))
        if origin and any(entry.id in self._log.threads_in(path) for path in paths):
            return Sent(entry.id, masked)
        if not attachments and (decided := self._decision_in(text, channel, seen_approval if is_from_app else None)):
            with self._conversation.storing(paths[-1], entry):
                self.decide(decided[0].entry, decided[1])
            return Sent(entry.id, reply_to=decided[0].message)
        self._conversation.clear_deleted()
        media = {_media_path(day, entry.id, number, each): each.data for number, each in enumerate(attachments, 1)}
        entry = msgspec.structs.replace(entry, media=tuple(media))
        with self._conversation.storing(paths[-1], entry, "answer", "deliver"):
            self._conversation.owner.hear(channel, zone)
            for path, content in media.items():
                self._files.write(path, content)
            for item, _ in list(self._conversation.open_approvals()):  # the owner has moved on
                self.decide(item.entry, is_approved=False)
        self._require_kept(paths[-1], entry)
        return Sent(entry.id, masked)

    def messages(self, limit: int) -> Job[list[ChatMessage]]:
        if limit < 1:
            raise UserError(f"The limit is {limit}. Give 1 or more.")
        latest = yield from self._log.latest(limit)
        waiting = {thread.id: thread for thread in self._conversation.waiting()}
        threads = [*(thread for thread in latest if thread.id not in waiting), *waiting.values()]
        return [message for thread in threads for message in self._shown(thread)][-limit:]

    def await_reply(self, id: str, version: str, timeout_s: float) -> Job[ReplyState]:
        now_s = self._conversation.replica.world.steady_s
        until_s, path = now_s() + timeout_s, (yield from self._path_of(id))
        self._conversation.watch(path)
        while (state := self._state_of(id, path)).version == version and now_s() < until_s and self._is_running():
            yield Sleep(min(until_s - now_s(), ANSWER_LAG_S_MAX), self._conversation.changes)
        return state

    def await_waiting(self, known: list[str], timeout_s: float) -> Job[list[str]]:
        now_s = self._conversation.replica.world.steady_s
        until_s = now_s() + timeout_s
        while (waiting := [thread.id for thread in self._conversation.waiting()]) == known and now_s() < until_s:
            yield Sleep(until_s - now_s(), self._conversation.changes)
        return waiting

    def explain(self, answer: str | None, path: str = "") -> Job[Explanation]:
        is_log = layout.CONVERSATION_LOG.fullmatch(path)
        threads = self._log.threads_in(path).values() if is_log else (yield from self._log.latest(THREADS_SEARCHED))
        entries = [entry for thread in threads if (entry := thread.answer) and answer in (None, entry.id)]
        if not entries:
            raise UserError('There is no such answer among the recent ones. See "soulchain chat --history".')
        shown = self._conversation.shown(entries[-1])
        if shown.occasion:
            return Explanation(shown, [], 0, has_summary=False, mood="", tools=[], reasons=list(entries[-1].reasons))
        if not (grounds := entries[-1].grounds):
            raise UserError("That answer was stopped before its grounds were noted. Ask about another.")
        paths = list(filter(None, map(self._path_tagged, grounds.memories)))
        flaws = [replace(each, memory=self._path_tagged(each.memory)) for each in grounds.flaws]
        return Explanation(shown, paths, grounds.turns, grounds.has_summary, grounds.mood, grounds.tools, flaws=flaws)

    def stop(self, id: str) -> Job[None]:
        """The thinker sees that the message is answered, and breaks off."""
        conversation = self._conversation
        if thread := conversation.find_waiting(id):
            draft = conversation.drafts.of(id)
            yield from conversation.answer(thread, lambda: conversation.find_waiting(id), text=draft, is_cut=True)

    def decide(self, approval: str, is_approved: bool) -> None:
        if not (items := [item for item, _ in self._conversation.open_approvals() if item.entry == approval]):
            raise UserError("That tool no longer waits for a decision. Ask the companion again.")
        self._agenda.change(add=[msgspec.structs.replace(items[0], is_approved=is_approved)])

    def _path_tagged(self, tag: str) -> str:
        handle = self._conversation.replica.open_file(bytes.fromhex(tag)) if re.fullmatch("[0-9a-f]{32}", tag) else None
        return handle.path if handle else ""

    def _require_kept(self, path: str, entry: LogEntry) -> None:
        """A forget erases what it takes for an old copy of its words. The owner is to hear of that at once."""
        if not self._forgetting.book.rules:
            return
        self._forgetting.vet(self._files.open(path))
        if entry.id not in self._log.threads_in(path):
            with self._conversation.replica.database.transaction():
                self._agenda.change(remove=filter(None, [self._agenda.find(duty, entry.id) for duty in get_args(Duty)]))
                for each in entry.media:
                    self._files.write(each, None)
            raise UserError(_FORGOTTEN)

    def _decision_in(self, text: str, channel: str, seen: str | None) -> tuple[Item, bool] | None:
        """A yes counts only for a question that was `seen`, or else where that was asked and has been sent."""
        if (decision := _DECISIONS.get(text.casefold().strip("/.! "))) is None:
            return None
        for item, asked in self._conversation.open_approvals():
            has_come_here = asked.channel == channel and not self._agenda.find("deliver", asked.id)
            if has_come_here if seen is None else asked.id == seen:
                return item, decision
        return None

    def _path_of(self, message: str) -> Job[str]:
        if item := self._agenda.find("answer", message):
            return item.path
        for thread in (yield from self._log.latest(THREADS_SEARCHED)):
            if thread.id == message:
                return thread.path
        raise UserError(f"No recent message has the id {message!r}. Give the one that `say` returned.")

    def _state_of(self, message: str, path: str) -> ReplyState:
        conversation = self._conversation
        thread = self._log.threads_in(path).get(message) or Thread(message, path)
        holder = self._leases.holder(THINKING)
        approvals = (entry for item, entry in conversation.open_approvals() if item.message == message)
        state = ReplyState(
            draft=thread.answer.text if thread.answer else conversation.drafts.of(message),
            answer=conversation.shown(thread.answer) if thread.answer else None,
            notices=[conversation.shown(entry) for entry in thread.of("notice", "action")],
            approval=next(map(conversation.shown, approvals), None),
            thinker=holder and self._roster.name_of(holder),
            failure=None if thread.answer else self._failure_of(thread, holder),
        )
        if thread.ending:
            self._unlisted_since_s.pop(message, None)
        return replace(state, version=sha256(msgspec.msgpack.encode(state)).hexdigest())

    def _failure_of(self, thread: Thread, holder: str | None) -> str | None:
        if thread.ending or not thread.question:
            return thread.ending.text if thread.ending else _GONE
        if not self._is_running():
            return _NO_NODE
        if self._lacks_answer_for_good(thread.id):
            return _NO_LONGER_ANSWERED
        try:
            self._files.check_writable(thread.path)  # what is ignored or frozen is so on every device
        except UserError as error:
            return f"{error if isinstance(error, FrozenError) else _IGNORED} {_KEPT}"
        if holder:
            return None
        if failures := [entry for entry in thread.entries if entry.failure]:
            return failures[-1].text
        models = self._conversation.replica.open(MODELS).table.items()
        has_model = any(device_id(member.key) in models for member in self._roster.members())
        knows_the_soul = self._roster.has_creator and not self._leases.is_catching_up
        return _NO_MODEL if knows_the_soul and not has_model else None

    def _lacks_answer_for_good(self, message: str) -> bool:
        """For a message that has no ending. Without a row in the agenda, nobody will give it one."""
        if self._agenda.find("answer", message) or self._leases.is_catching_up:
            self._unlisted_since_s.pop(message, None)
            return False
        now_s = self._conversation.replica.world.steady_s()
        return now_s - self._unlisted_since_s.setdefault(message, now_s) >= ANSWER_LAG_S_MAX

    def _shown(self, thread: Thread) -> list[ChatMessage]:
        first = [self._conversation.shown(thread.question, thread.words)] if thread.question else []
        return [*first, *map(self._conversation.shown, thread.replies)]


def _check(text: str, attachments: list[Attachment]) -> None:
    if not (text or attachments):
        raise UserError("The message is empty. Write something.")
    if len(text) > api.MESSAGE_LETTERS_MAX:
        raise UserError(f"The message has over {api.MESSAGE_LETTERS_MAX:,} characters. Save it in the folder instead.")
    if len(attachments) > api.ATTACHMENTS_MAX:
        raise UserError(f"A message can carry {api.ATTACHMENTS_MAX} files. Send the rest with another.")
    for each in attachments:
        if each.media_type not in api.EXTENSIONS:
            kinds = ", ".join(api.EXTENSIONS.values())
            raise UserError(f"A message cannot carry {each.media_type!r}. Send one of these: {kinds}.")
        if not 0 < len(each.data) <= api.ATTACHMENT_BYTES_MAX:
            raise UserError(f"A file is empty, or over {api.ATTACHMENT_BYTES_MAX >> 20} MB. Send another.")


def _media_path(day: date, message: str, number: int, attachment: Attachment) -> str:
    return layout.media_path(day, f"{message}-{number}.{api.EXTENSIONS[attachment.media_type]}")
