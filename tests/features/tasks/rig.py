"""A simulated device whose tasks work in a real directory, and scripts for their model."""

import json

import trio

from soulchain.companion.mind.model import ToolSpec
from soulchain.companion.mind.ports import Tool
from soulchain.companion.tools.bench import FolderBench
from tests.companion.scene import echo, scene, texts


def call(tool, **arguments):
    return {"tool": tool, "arguments": [{"name": name, "value": value} for name, value in arguments.items()]}


def plan(*calls, check=None, unclear=""):
    return {"calls": calls, "check": check, "is_unclear": bool(unclear), "remark": unclear}


def move(call=None, report="", quotes=()):
    return {"call": call, "report": report, "quotes": quotes, "is_done": bool(quotes)}


def done(*quotes):
    return move(report="It is so.", quotes=quotes)


def title_of(prompt):
    return (prompt.schema or {}).get("title")


def working(planned, *moves):
    """The last move is repeated. A move may be a function of the prompt."""
    left = list(moves) or [move(report="No way.")]

    def script(prompt):
        if title_of(prompt) == "ProposedPlan":
            return json.dumps(planned)
        if title_of(prompt) != "ProposedMove":
            return echo(prompt)
        said = left.pop(0) if len(left) > 1 else left[0]
        return json.dumps(said(prompt) if callable(said) else said)

    return script


class RealWorkshop:
    """The real tools, each call in an event loop of its own."""

    def __init__(self):
        self.called = []

    async def bench(self, folder):
        self._real = FolderBench(folder, [])
        return self

    async def tools(self):
        return await self._real.tools()

    async def flaw_in(self, call):
        return trio.run(self._real.flaw_in, call)

    async def call(self, call):
        self.called.append(call.name)
        return trio.run(self._real.call, call)


class Web:
    """A server with a search and a way to send mail, both allowed."""

    def __init__(self, page="The ferry leaves at 9:15."):
        self.page, self.called = page, []

    async def tools(self):
        search, send = (ToolSpec(name, "", {"type": "object"}) for name in ("web__search", "web__send"))
        return [Tool(search, True, is_allowed=True, is_read_only=True), Tool(send, True, is_allowed=True)]

    async def call(self, call):
        self.called.append((call.name, json.loads(call.arguments)))
        return self.page if call.name == "web__search" else "The mail was sent."


class Rig:
    """`device` has a model and allows the folder. `other` has a model only if `thinkers` is 2."""

    def __init__(self, folder, script, *, thinkers=1, files=None, **leave):
        self.simulation, (self.device, self.other), self.companions = scene(
            script=script, thinkers=thinkers, files=files
        )
        self.companion, self.soul = self.companions[0], self.device.soul
        self.workshop, self.web = RealWorkshop(), Web()
        self.companion.workshop, self.companion.toolbox, self.companion.routine = self.workshop, self.web, {}
        self.companion.crash()
        if folder:
            self.soul.allow_task_folder(folder, **leave)
        self.simulation.run(5)

    def run(self, goal="Do it.", seconds=40):
        self.id = self.soul.start_task(goal)
        return self.after(seconds)

    def after(self, seconds=40):
        self.simulation.run(seconds)
        return self.device.soul.task(self.id)

    def decide(self, is_approved):
        self.other.soul.decide_step(self.id, self.other.soul.task(self.id).steps[-1].call, is_approved)
        return self.after()

    @property
    def told(self):
        return texts(self.other)

    @property
    def prompts(self):
        return [each for each in self.companion.model.prompts if title_of(each) in ("ProposedPlan", "ProposedMove")]
