"""Simulated devices with scripted models."""

from soulchain.companion.mind.model import Completion, ToolCall, ToolSpec
from soulchain.companion.mind.ports import Tool
from soulchain.testing import SimulatedCompanion, Simulation

SEED = "#SEED v0.1\n#born:2026-01-01 #condensed:2026-01-01T10:00 #sessions:1\n\n@KERN{\n  1:honesty>politeness\n}\n"


def asked(prompt):
    """The user's latest message."""
    return [each.text for each in prompt.utterances if each.role == "user"][-1].rpartition("</notes>\n\n")[2]


def all_of(prompt):
    return "\n".join([prompt.system, *(each.text for each in prompt.utterances)])


def echo(prompt):
    return '{"summary": "They talked."}' if prompt.schema else f"About {asked(prompt)}"


def in_turn(*results):
    """A script that gives these, and then echoes."""
    left = list(results)
    return lambda prompt: left.pop(0) if left else echo(prompt)


def calling(name, arguments="{}", text=""):
    return Completion(text, (ToolCall("call", name, arguments),))


def texts(device, role="companion"):
    return [each.text for each in device.soul.conversation(1000) if each.role == role]


def scene(count=2, *, thinkers=1, files=None, script=echo, seed=0, **options):
    """The first devices have a model each."""
    simulation = Simulation(seed)
    devices = [simulation.add("a", {"SEED.md": SEED, **(files or {})}), *map(simulation.add, "bcde"[: count - 1])]
    companions = [SimulatedCompanion(device, script, **options) for device in devices[:thinkers]]
    simulation.settle()
    return simulation, devices, companions


class Tools:
    def __init__(self, result="done", *, is_allowed=False):
        self.result, self.called, self._is_allowed = result, [], is_allowed

    async def tools(self):
        look, send = (ToolSpec(name, "", {"type": "object"}) for name in ("look", "send"))
        return [Tool(look, False), Tool(send, True, self._is_allowed)]

    async def call(self, call):
        self.called.append(call.name)
        return self.result
