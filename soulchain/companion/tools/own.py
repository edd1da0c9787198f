"""The companion's memory and graph as tools, in the first folder. They have no I/O but `Body.ask`.

They only read and add. What they add is marked as a model's, so it never passes for the owner's words or replaces them.
It cites the message that led to it, and is forgotten with that.
"""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from soulchain.base.errors import UserError
from soulchain.base.provenance import citing as with_citation
from soulchain.base.provenance import is_id, without_citations
from soulchain.base.soul_paths import MAIN
from soulchain.companion.mind.model import ToolCall, ToolSpec
from soulchain.companion.mind.ports import Body, Tool, Toolbox
from soulchain.companion.tools import reaching_out, tasking
from soulchain.companion.tools.texts import arguments_of, bounded, failure, unknown
from soulchain.features.graph.api import AddEntities, AddObservations, AddRelations, Entity, ReadGraph, Relation
from soulchain.features.memory import checks, citing
from soulchain.features.memory.api import Recall, Remember
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.masking import mask
from soulchain.features.memory.periods import named_time

HITS_MAX = 8
CONFIDENCE = 0.5  # recall weighs it, so of two equal matches the owner's comes first
MARK = "[from a model]"  # the graph has no field for a source

_Words = Annotated[str, msgspec.Meta(max_length=1000)]
_Name = Annotated[str, msgspec.Meta(max_length=80)]


class _Recall(msgspec.Struct):
    query: _Words

    async def run(self, body: Body, cause: str) -> str:
        query, now = checks.text("query", self.query), body.now()
        named = named_time(query, now.replace(tzinfo=None))
        hits = await body.ask(Recall(query, HITS_MAX, None, None, None, named, archived=False, folder=MAIN))
        return "\n".join(citing.items([citing.in_zone(hit, now.tzinfo) for hit in hits])) or "Nothing was found."


class _Remember(msgspec.Struct):
    text: _Words

    async def run(self, body: Body, cause: str) -> str:
        cited = {"sources": f"[{cause}]"} if is_id(cause) else {}
        memory = Memory(_line("text", self.text), confidence=CONFIDENCE, source="model", extra=cited)
        done = await body.ask(Remember(MAIN, memory, event=None, supersedes=None))
        return "Remembered." if done.is_new else "That was known already."


class _ReadGraph(msgspec.Struct):
    query: _Words | None = None

    async def run(self, body: Body, cause: str) -> str:
        graph, query = await body.ask(ReadGraph(MAIN)), (self.query or "").strip().lower()
        entities = [each for each in graph.entities if each.mentions(query)]
        names = {each.name for each in entities}
        lines = [f"{each.name} ({each.type}): {'; '.join(each.observations)}".removesuffix(": ") for each in entities]
        for each in graph.relations:
            if (
                query in (line := f"{each.source} {each.type} {each.target}").lower()
                or {each.source, each.target} & names
            ):
                lines.append(line)
        return "\n".join(f"- {' '.join(without_citations(line).split())}" for line in lines) or "Nothing was found."


class _AddToGraph(msgspec.Struct):
    name: _Name
    type: _Name | None = None
    fact: _Words | None = None
    relation: _Name | None = None
    target: _Name | None = None

    async def run(self, body: Body, cause: str) -> str:
        if bool(self.relation) != bool(self.target):
            raise UserError("Give both relation and target, or neither.")
        graph = await body.ask(ReadGraph(MAIN))
        name, kind = graph.spelled(_line("name", self.name)), _marked("type", self.type or "thing")
        known = graph.select([name])
        facts = [_marked("fact", self.fact)] if self.fact else []
        facts += [kind] * (is_id(cause) and not (facts or self.relation or known.entities))  # or nothing would cite
        held = {without_citations(text) for each in known.entities for text in each.observations}
        facts, relations = [_cited(each, cause) for each in facts if each not in held], []
        if self.relation and self.target:
            target, marked = graph.spelled(_line("target", self.target)), _marked("relation", self.relation)
            kinds = {without_citations(it.type) for it in graph.relations if (it.source, it.target) == (name, target)}
            if kinds.isdisjoint([_line("relation", self.relation), marked]):
                relations.append(Relation(name, _cited(marked, cause), target))
        is_new = bool(await body.ask(AddEntities(MAIN, [Entity(name, kind)])))
        is_new |= any(await body.ask(AddObservations(MAIN, [(name, facts)])))
        is_new |= bool(await body.ask(AddRelations(MAIN, relations)))
        return "Added." if is_new else "That was known already."


def _line(name: str, value: str) -> str:
    return without_citations(" ".join(mask(checks.text(name, value)).text.split()))


def _cited(text: str, cause: str) -> str:
    return with_citation(text, cause) if is_id(cause) else text


def _marked(name: str, value: str) -> str:
    return f"{MARK} {_line(name, value.replace(MARK, ''))}"


_Use = _Recall | _Remember | _ReadGraph | _AddToGraph | tasking.TaskUse | reaching_out.ReachingOutUse
_TOOLS: dict[str, tuple[type[_Use], str]] = {
    "recall": (_Recall, "Search your memories and notes."),
    "remember": (_Remember, "Keep one sentence for later."),
    "read_graph": (_ReadGraph, "Look up people and things in your knowledge graph."),
    "add_to_graph": (_AddToGraph, "Add a person or thing to your graph, with a fact, or a relation to a target."),
    "start_task": (tasking.StartTaskUse, "Start work of several steps on files or the web. Give its whole goal."),
    "list_tasks": (tasking.ListTasksUse, "List your tasks."),
    "cancel_task": (tasking.CancelTaskUse, "End a task."),
    "decide_step": (tasking.DecideStepUse, "Let the person say yes or no to what a task asks."),
    "reread": (tasking.RereadUse, "Show earlier messages that are left out."),
    "remind": (reaching_out.SetReminder, "Remind the person, at their local YYYY-MM-DDTHH:MM or in_minutes."),
    "list_reminders": (reaching_out.ShowReminders, "List the reminders."),
    "cancel_reminder": (reaching_out.DropReminder, "Cancel one."),
    "heed_feedback": (reaching_out.HeedFeedback, "Call if asked to write unprompted less, more or not at all."),
}
_READ_ONLY = ("recall", "list_reminders", "read_graph", "list_tasks", "decide_step", "reread", "heed_feedback")
"""Any other needs the owner's yes, once a prompt has held outside text."""
_REACHING_OUT = ("start_task",)


def _tool(name: str, shape: type[_Use], description: str) -> Tool:
    """The schema leaves out the limits, since each word of it takes room in every prompt."""
    fields = msgspec.structs.fields(shape)
    schema = {
        "type": "object",
        "properties": {each.name: {"type": "string"} for each in fields},
        "required": [each.name for each in fields if each.required],
    }
    spec = ToolSpec(name, description, schema)
    return Tool(spec, name in _REACHING_OUT, is_allowed=True, is_read_only=name in _READ_ONLY, is_own=True)


OWN_TOOLS = tuple(_tool(name, *rest) for name, rest in _TOOLS.items())


class OwnTools:
    """A `Toolbox` with these, and after them the `others`."""

    def __init__(self, body: Body, others: Toolbox | None = None) -> None:
        self._body, self._others = body, others

    async def tools(self) -> Sequence[Tool]:
        return (*OWN_TOOLS, *(await self._others.tools() if self._others else ()))

    async def call(self, call: ToolCall) -> str:
        if call.name not in _TOOLS:
            return await self._others.call(call) if self._others else unknown(call)
        try:
            use = msgspec.convert(arguments_of(call), _TOOLS[call.name][0])
            return bounded(await use.run(self._body, call.cause))
        except (UserError, msgspec.ValidationError) as error:
            return failure(error)
