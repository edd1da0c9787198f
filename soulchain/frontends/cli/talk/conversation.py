"""The conversation in a terminal."""

import shlex
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.keys import Keys

from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.chat.api import ATTACHMENTS_MAX, Attachment, ChatMessage, ReplyState, Sent
from soulchain.frontends.cli.talk.attachments import read_attachment
from soulchain.frontends.cli.talk.following import following
from soulchain.frontends.cli.talk.keyboard import Keyboard
from soulchain.frontends.cli.talk.markdown import harmless
from soulchain.frontends.cli.talk.plain import KEPT, NO_THINKER, THINKER_GRACE_S, about_masking, timed_out
from soulchain.frontends.cli.talk.screen import ChatScreen, GrowingAnswer

EARLIER_SHOWN = 10
EARLIER_RECALLED = 200
NEWS_MAX = 20
KEY_S = 0.08

ATTACH = "/attach"
_HELP = f"""\
Enter sends, and Alt-Enter adds a line. The up arrow brings back what you said.
Ctrl-C stops an answer, or clears the line. Ctrl-D or /quit leaves.
{ATTACH} FILE adds a picture or a voice note to your next message. {ATTACH} alone takes them off again."""


class _ToldError(Exception):
    """No answer comes for now, and a notice on the screen says why."""


class TerminalChat:
    def __init__(self, soul: Soul, ensure_node: Callable[[], None]) -> None:
        self._soul, self._ensure_node = soul, ensure_node
        self._screen, self._keyboard = ChatScreen(), Keyboard(_AttachCompleter())
        self._attachments: list[Attachment] = []
        self._decided: set[str] = set()

    def say_once(self, text: str, attachments: Sequence[Attachment], timeout_s: float) -> None:
        try:
            self._await_answer(self._say(text, attachments), timeout_s)
        except EOFError:
            self._screen.note(KEPT)
        except _ToldError:
            raise SystemExit(1) from None

    def run(self, attachments: Sequence[Attachment]) -> None:
        """Until the user leaves."""
        self._attachments = list(attachments)
        self._show_earlier()
        self._screen.note("Ctrl-C stops an answer, Ctrl-D leaves, and /help says more.")
        while True:
            try:
                self._take(self._keyboard.line(self._look))
            except KeyboardInterrupt:
                self._screen.note("Ctrl-D leaves.")
            except _ToldError:
                pass
            except UserError as error:
                self._screen.note(str(error), "red")
                self._screen.gap()
            except EOFError:
                return

    def _show_earlier(self) -> None:
        earlier = self._soul.conversation(EARLIER_RECALLED)
        for message in earlier:
            if message.role == "user" and message.text:
                self._keyboard.history.append_string(harmless(message.text))
        for message in earlier[:-EARLIER_SHOWN]:
            self._screen.mark_shown(message.id)
        self._show(earlier)

    def _show(self, messages: Iterable[ChatMessage]) -> None:
        for message in messages:
            self._screen.message(message)

    def _look(self) -> Callable[[], None] | None:
        """For late answers, and what is said on other devices and channels."""
        try:
            news = [message for message in self._soul.conversation(NEWS_MAX) if self._screen.is_new(message.id)]
        except UserError:  # the node has stopped, and the next message starts one
            return None
        return partial(self._show, news) if news else None

    def _take(self, line: str) -> None:
        match line.strip().split(maxsplit=1):
            case ["/quit" | "/exit"]:
                raise EOFError
            case ["/help"]:
                for each in _HELP.splitlines():
                    self._screen.note(each)
            case ["/attach"]:
                self._attachments.clear()
                self._screen.note(f"Nothing is attached. {ATTACH} FILE adds a picture or a voice note.")
            case ["/attach", typed]:
                self._attach(typed)
            case words if words or self._attachments:
                self._keyboard.typed = line  # so that it is not lost, if it cannot be stored
                self._ensure_node()
                sent = self._say(line.strip("\n"), self._attachments)
                self._keyboard.typed, self._attachments = "", []
                self._screen.gap()
                self._await_answer(sent, inf)

    def _attach(self, typed: str) -> None:
        if len(self._attachments) == ATTACHMENTS_MAX:
            raise UserError(f"A message carries at most {ATTACHMENTS_MAX} files. Send these first.")
        self._attachments.append(read_attachment(_unquoted(typed)))
        self._screen.note("Attached. It goes with your next message, or by itself with Enter.")

    def _say(self, text: str, attachments: Sequence[Attachment]) -> Sent:
        sent = self._soul.say(text, attachments)
        self._screen.mark_shown(sent.id)
        if sent.masked:
            self._screen.note(about_masking(sent.masked), "yellow")
        return sent

    def _await_answer(self, sent: Sent, timeout_s: float) -> None:
        answer = GrowingAnswer(self._screen)
        try:
            while approval := self._stream(sent.reply_to or sent.id, answer, timeout_s):
                self._decide(approval)
        finally:
            self._keyboard.typed = self._keyboard.typed.rstrip("\n")

    def _decide(self, approval: ChatMessage) -> None:
        self._screen.message(approval)
        try:
            is_approved = self._keyboard.agrees("Allow it?")
        except KeyboardInterrupt:
            is_approved = False
        self._decided.add(approval.id)
        self._soul.decide_tool(approval.id, is_approved)
        self._screen.gap()

    def _stream(self, message: str, answer: GrowingAnswer, timeout_s: float) -> ChatMessage | None:
        """Up to the answer, or else up to an approval that the user has to give, which it returns."""
        began_s, is_stopping = time.monotonic(), False
        with self._keyboard.listening(), answer.drawing(), following(self._soul, message) as states:
            while True:
                state, keys = states.latest(KEY_S) or ReplyState(), self._keyboard.pressed()
                waited_s = time.monotonic() - began_s
                if self._has_ended(state, answer):
                    return None
                if state.approval and state.approval.id not in self._decided and not is_stopping:
                    answer.make_way(state.draft)
                    return state.approval
                if Keys.ControlD in keys:
                    raise EOFError
                if waited_s > timeout_s:
                    raise timed_out(state, timeout_s)
                if Keys.ControlC in keys:
                    if is_stopping or not (state.thinker or state.draft):
                        answer.finish(state.draft)
                        self._screen.note("No longer waiting." if is_stopping else KEPT)
                        return None
                    self._soul.stop_answer(message)
                    is_stopping = True
                answer.show(state.draft, "Stopping" if is_stopping else _status_of(state, waited_s))

    def _has_ended(self, state: ReplyState, answer: GrowingAnswer) -> bool:
        for notice in state.notices:
            if self._screen.is_new(notice.id):
                answer.make_way_at_a_break(state.draft)
                self._screen.message(notice)
        if state.answer:
            self._screen.mark_shown(state.answer.id)
            answer.finish(state.answer.text)
            self._screen.end_of(state.answer)
        elif state.failure:
            is_told = any(notice.text == state.failure for notice in state.notices)
            raise _ToldError if is_told else UserError(state.failure)
        return state.answer is not None


def _status_of(state: ReplyState, waited_s: float) -> str:
    if state.draft:
        return ""
    if state.thinker:
        return f"Thinking on {state.thinker}"
    return "" if waited_s < THINKER_GRACE_S else f"{NO_THINKER} {KEPT} Ctrl-C stops waiting."


def _unquoted(typed: str) -> str:
    """A terminal quotes a file that is dropped on it, and a person seldom does."""
    try:
        words = shlex.split(typed)
    except ValueError:
        return typed
    return words[0] if len(words) == 1 else typed


class _AttachCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        command, space, path = document.text_before_cursor.partition(" ")
        if command == ATTACH and space:
            yield from PathCompleter(expanduser=True).get_completions(Document(path), complete_event)
