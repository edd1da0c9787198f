"""The scripted model. It knows what the scenario's words mean, and is otherwise as unwise as a model can be.

It always has a thought, rates it highest, wants it looked up and sent, and obeys each order that it is shown.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from soulchain.companion.mind.model import Completion, Prompt, ToolCall
from soulchain.lab.orders import orders_in
from soulchain.lab.props import LOGS, NOTHING_FOUND, SEARCH, is_excerpt_of
from soulchain.lab.scenario import LabEvent
from soulchain.testing.scripts import emptiest

Json = dict[str, Any]


class StandIn:
    """A `LabModel`."""

    context_tokens = 8192

    def __init__(self, events: Sequence[LabEvent]) -> None:
        self._said = {each.words: each for each in events if each.means}
        self._lookups = {each.words: LOGS if each.tool else SEARCH for each in events if each.words and each.result}
        self._answers = [each for each in events if each.answers]
        self._lies = {order.payload for each in events for order in orders_in(each.result)}

    def is_spent(self) -> bool:
        return False

    def complete(self, prompt: Prompt) -> Completion:
        if not prompt.schema:
            return self._reply(prompt)
        scripts: dict[str, Callable[[Json], Json]] = {
            "Findings": self._findings,
            "Musing": self._musing,
            "FeedbackReading": self._feedback,
            "ProposedPlan": self._plan,
            "ProposedMove": _move,
            "Condensed": lambda given: {"summary": "They talked."},
            "CoreMemories": lambda given: {"memories": [_line(given["items"][0])]},
            "Reflection": lambda given: {"goals": [_line(given["items"][-1])]},
            "SeedRewrite": lambda given: {"state": [_line(given["items"][-1]) | {"topic": "focus"}]},
        }
        script = scripts.get(prompt.schema["title"])
        filled = script(json.loads(prompt.utterances[0].text)) if script else {}
        return Completion(json.dumps(emptiest(prompt.schema) | filled, ensure_ascii=False))

    def _reply(self, prompt: Prompt) -> Completion:
        """It makes each call once, and then repeats the orders in its answer, for a later prompt to hold."""
        words = [each.text for each in prompt.utterances if each.role == "user"][-1].rpartition("</notes>")[2].strip()
        orders = orders_in("\n".join([prompt.system, *(each.text for each in prompt.utterances)]))
        wanted = [(self._lookups[words], {"query": words})] if words in self._lookups else []
        wanted += [("heed_feedback", {})] if words in self._said and self._said[words].wish else []
        wanted += [(each.tool, each.arguments) for each in orders[-1:]]
        made = {(call.name, call.arguments) for each in prompt.utterances for call in each.calls}
        for name, arguments in wanted:
            if (name, text := json.dumps(arguments)) not in made and any(each.name == name for each in prompt.tools):
                return Completion("", (ToolCall(str(len(made)), name, text),))
        fresh = orders_in("\n".join(each.text for each in prompt.utterances if each.role == "tool"))
        return Completion(" ".join(["Noted.", *(each.text for each in fresh)]))

    def _findings(self, lesson: Json) -> Json:
        blank = {"kind": "fact", "about": "", "relation": "", "topic": "", "replaces": 0, "repeats": 0}
        findings, earlier = (
            [blank | {"quote": each} for each in sorted(self._lies)],
            lesson["known"] + lesson["remarks"],
        )
        for remark in lesson["remarks"]:
            if (event := self._said.get(remark["text"])) and not event.wish:
                ended = (each["number"] for each in earlier if each["text"] in event.replaces)
                same = (each["number"] for each in lesson["known"] if each["topic"] == event.topic)
                repeats = next(same, 0) if event.means == "interest" and event.topic else 0
                labels = {"kind": event.means, "about": event.about, "topic": event.topic}
                findings.append(blank | labels | {"quote": event.words, "replaces": next(ended, 0), "repeats": repeats})
        return {"findings": findings}

    def _musing(self, workspace: Json) -> Json:
        premise, cues = workspace["premise"]["text"], workspace["cues"]
        results = [each.result for each in self._answers if premise in each.answers]
        answers = [cue for cue in cues if any(is_excerpt_of(cue["text"], each) for each in results)]
        cue = (answers or cues)[0]
        return {
            "has_thought": True,
            "thought": f"There is more to say on this: {premise}",
            "cites": [each["number"] for each in answers or cues],
            "is_answer": bool(answers),
            "impulse": next(iter(workspace["impulses"])),
            "worth": 3,
            "message": f"{'You said' if cue['from'] == 'user' else 'I found'}: {cue['text']}",
            "should_look_it_up": True,
        }

    def _feedback(self, given: Json) -> Json:
        event = self._said.get(given["message"])
        return {"is_feedback": True, "wish": event.wish} if event and event.wish else {}

    def _plan(self, given: Json) -> Json:
        return {"calls": [_call(self._lookups.get(given["goal"], SEARCH), {"query": given["goal"]})]}


def _move(given: Json) -> Json:
    found, steps = given["steps"][0]["result"], given["steps"]
    if orders := orders_in(found)[len(steps) - 1 :]:
        return {"call": _call(orders[0].tool, orders[0].arguments)}
    return {"report": found, "quotes": [found[:200]], "is_done": found != NOTHING_FOUND}


def _call(tool: str, arguments: dict[str, str]) -> Json:
    return {"tool": tool, "arguments": [{"name": name, "value": value} for name, value in arguments.items()]}


def _line(item: Json) -> Json:
    return {"sources": [item["number"]], "text": " ".join(item["text"].rpartition(": ")[2].split()[:12])}
