"""The conversation as plain lines or JSON, for a script or a pipe."""

import sys
from collections.abc import Iterator, Sequence

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, local_time
from soulchain.client.soul import Soul
from soulchain.features.chat.api import ChatMessage, Explanation, ReplyState, Sent
from soulchain.frontends.cli.output import say, say_aside, say_json, say_patch, say_text

THINKER_GRACE_S = 3.0  # a node that has just started has yet to load its model, or to meet the other devices

NO_THINKER = "No device with a working model is in reach."
KEPT = "Your message is kept, and will be answered later."


def about_masking(kinds: Sequence[str]) -> str:
    return f'Replaced by "[secret]": {", ".join(kinds)}.'


def speaker_of(message: ChatMessage) -> str:
    who = {"user": "you", "companion": "companion"}.get(message.role, "soulchain")
    occasion = f", {message.occasion.replace('_', ' ')}" if message.occasion else ""
    return f"{who} ({message.channel or message.device}{occasion})"


def timed_out(state: ReplyState, timeout_s: float) -> UserError:
    return UserError(f"{f'No answer came in {timeout_s:g} s.' if state.thinker else NO_THINKER} {KEPT}")


def reply_states(soul: Soul, message: str, timeout_s: float | None = None) -> Iterator[ReplyState]:
    """As `follow_reply`. The message is stored by now, so a failure must not tell the user to send it again."""
    try:
        yield from soul.follow_reply(message, timeout_s)
    except UserError as error:
        raise UserError(f"{str(error).removesuffix(' Try again.')} {KEPT}") from None


def print_history(messages: Sequence[ChatMessage]) -> None:
    if not messages:
        say('Nothing has been said yet. Run "soulchain chat".')
    for number, message in enumerate(messages):
        if number:
            say()
        say_text(f"{local_time(message.time)}  {speaker_of(message)}{', cut short' * message.is_cut}")
        # Indented, so that no text can pass for another message's heading.
        for line in [*message.text.splitlines(), *(f"[{path}]" for path in message.media)]:
            say_text(f"  {line.expandtabs(4)}".rstrip())


def print_explanation(why: Explanation) -> None:
    print_history([why.answer])
    say()
    if cost := why.answer.cost:
        say_text(f"Model:     {cost.model}, {cost.input_tokens:,} tokens in and {cost.output_tokens:,} out")
    if why.answer.occasion:
        for reason in why.reasons:
            say_text(f"Because:   {reason}")
        return
    say(f"Earlier:   {count(why.turns, 'exchange')}{', and a summary of older ones' * why.has_summary}")
    say_text(f"Recalled:  {', '.join(why.memories) or 'nothing beside the seed and the core memories'}")
    say_text(f"Tools:     {', '.join(why.tools) or 'none'}")
    say_text(f"Mood:      {why.mood}")
    for flaw in why.flaws:
        against = f", against {flaw.memory}" if flaw.memory else ""
        say_text(f'{"Corrected:" if flaw.is_mended else "Doubted:  "} {flaw.kind} in "{flaw.quote}"{against}')


def print_reply(soul: Soul, sent: Sent, timeout_s: float, *, as_json: bool) -> None:
    """Only the reply goes to standard output."""
    message, grace_s = sent.reply_to or sent.id, min(timeout_s, THINKER_GRACE_S)
    state = _state_after(soul, message, grace_s)
    if not (state.answer or state.approval) and timeout_s > grace_s:
        if not state.thinker and sys.stderr.isatty():
            say_aside(f"{NO_THINKER} {KEPT} Ctrl-C stops waiting.")
        state = _state_after(soul, message, timeout_s - grace_s)
    if not (reply := state.answer or state.approval):
        raise timed_out(state, timeout_s)
    if as_json:
        rest = {"is_cut": reply.is_cut, "approval": None if state.answer else reply.id, "masked": sent.masked}
        rest["notices"] = [notice.text for notice in state.notices]
        say_json({"reply": reply.text, "device": reply.device} | {key: value for key, value in rest.items() if value})
        return
    for notice in state.notices:
        say_aside(notice.text)
    say_patch("\n".join(reply.text.splitlines()))
    if not state.answer:
        say_aside('Answer with "soulchain chat yes" or "soulchain chat no".')
    elif reply.is_cut:
        say_aside("The answer was cut short.")


def _state_after(soul: Soul, message: str, timeout_s: float) -> ReplyState:
    """Or sooner, once there is a reply."""
    state = ReplyState()
    for state in reply_states(soul, message, timeout_s):
        if state.answer or state.approval:
            break
        if state.failure:
            raise UserError(state.failure)
    return state
