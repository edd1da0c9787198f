"""One run: random messages and mishaps, then a healing, then the check that each message has one answer."""

from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random
from traceback import format_exc
from typing import NamedTuple

from simulations.talk.messenger import NAME, OWNER, STRANGER, Messenger
from soulchain import UserError
from soulchain.companion.mind.model import Completion, ModelError, ModelFault, Prompt, ToolCall, ToolSpec
from soulchain.companion.mind.ports import Tool
from soulchain.features.channels.api import Claim, EnterChannel
from soulchain.features.chat.agenda import AGENDA
from soulchain.features.companion.api import THINKING, Prefer
from soulchain.testing import SimulatedCompanion, SimulatedDevice, Simulation

YEAR_S = 365 * 86400
ACTIONS = 6, 8, 12, 20
HEALING_ROUNDS = 12
LONGEST_WAIT_S = 1900  # beyond a thinker's longest rest, and an approval's timeout
SEED = "@KERN{\n  1:honesty\n}\n"


class BrokenPromiseError(AssertionError):
    pass


def require(holds: object, promise: str) -> None:
    if not holds:
        raise BrokenPromiseError(promise)


class Run:
    def __init__(self, seed: int) -> None:
        self.chance = chance = Random(seed)
        self.simulation = simulation = Simulation(seed)
        self.tally = Counter[str]()
        self.devices = devices = [simulation.add("d0", {"SEED.md": SEED})]
        is_chain = chance.random() < 0.3
        for number in range(1, chance.choice([2, 2, 3, 3, 4])):
            peers = devices[-1:] if is_chain else None
            devices.append(simulation.add(f"d{number}", peers=peers, is_headless=chance.random() < 0.5))
        thinkers = chance.sample(devices, chance.randint(1, len(devices)))
        self.companions = [SimulatedCompanion(each, partial(self.complete, each)) for each in thinkers]
        for companion in self.companions:
            companion.model.word_s = chance.choice([0.01, 0.3, 1.5])
            companion.toolbox = self
        self.messenger, self.has_channel = Messenger(), chance.random() < 0.25
        if self.has_channel:
            first = self.companions[0].device
            first.call(Claim(NAME, first.call(EnterChannel(NAME, "bot")), OWNER))
            for companion in self.companions:
                companion.parts.append(self.messenger.serve)
        self.fault_rate = chance.choice([0, 0.1, 0.4])
        self.said: dict[str, set[str]] = {}
        """For each message that a node has taken, those whose answers it showed by then."""
        self.numbers = iter(range(1000))
        self.calls, self.approved, self.tool_runs = Counter[str](), set[str](), 0

    def carry_out(self) -> None:
        weights = {
            self.say: 8,
            self.write_in_the_channel: 8 * self.has_channel,
            self.decide: 3,
            self.stop_an_answer: 0.5,
            self.partition: 3,
            self.simulation.heal: 2,
            self.change_a_link: 1,
            self.set_a_clock: 2,
            self.kill_at_a_step_of_the_mind: 4,
            self.kill_at_a_step_of_the_store: 3,
            self.prefer: 0.5,
        }
        for action in self.chance.choices(list(weights), list(weights.values()), k=self.chance.choice(ACTIONS)):
            with suppress(UserError):  # its node is down, or went down before it answered
                action()
            self.simulation.run(self.chance.choice([0, 0.01, 0.2, 1, 4, 20]) * self.chance.random())
        self.heal()
        self.check()
        self.check_the_channel()
        self.check_that_one_device_thinks()

    def complete(self, device: SimulatedDevice, prompt: Prompt) -> str | Completion | ModelError:
        if prompt.schema:
            return '{"summary": "Talk."}'
        message = [each for each in prompt.utterances if each.role == "user"][-1].text.rpartition("\n")[2]
        self.calls[message] += 1
        if self.chance.random() < self.fault_rate:
            return ModelError(
                self.chance.choice([ModelFault.PASSING, ModelFault.PASSING, ModelFault.SETUP]), "It failed."
            )
        if message.endswith("Act.") and prompt.utterances[-1].role != "tool":
            return Completion("", (ToolCall("call", "act", "{}"),))
        return f"Answer of {device.name} to: {message}"

    async def tools(self) -> list[Tool]:
        return [Tool(ToolSpec("act", "", {}), changes_outside=True)]

    async def call(self, call: ToolCall) -> str:
        self.tool_runs += 1
        require(self.tool_runs <= len(self.approved), "A tool ran without a yes of its own")
        return "Done."

    def say(self) -> None:
        device = self.chance.choice(self.devices)
        text = f"Message {next(self.numbers)}.{' Act.' * (self.chance.random() < 0.2)}"
        seen = {each.text.partition("to: ")[2] for each in device.soul.conversation() if each.role == "companion"}
        self.did(device, "message", text)
        device.soul.say(text)
        self.said[text] = seen

    def write_in_the_channel(self) -> None:
        is_owner = self.chance.random() < 0.8
        text = f"Message {next(self.numbers)}." if is_owner else "Zeppelin."
        self.did(self.devices[0], "message in the channel", text)
        self.messenger.write(OWNER if is_owner else STRANGER, text)
        self.said |= {text: set()} if is_owner else {}

    def decide(self) -> None:
        device, is_approved = self.chance.choice(self.devices), self.chance.random() < 0.7
        for asked in [each for each in device.soul.conversation() if each.role == "approval"][-1:]:
            self.did(device, "decision", str(is_approved))
            self.approved |= {asked.id} if is_approved else set()
            device.soul.decide_tool(asked.id, is_approved)

    def stop_an_answer(self) -> None:
        device = self.chance.choice(self.devices)
        for message in [each for each in device.soul.conversation() if each.role == "user"][-1:]:
            self.did(device, "stop", message.text)
            device.soul.stop_answer(message.id)

    def partition(self) -> None:
        self.tally["partition"] += 1
        side = self.chance.sample(self.devices, self.chance.randrange(1, len(self.devices)))
        self.simulation.partition(*side, is_silent=self.chance.random() < 0.4)

    def change_a_link(self) -> None:
        link = self.chance.choice(self.simulation.links)
        link.delay_s = self.chance.choice([0.001, 0.1, 2])
        self.did(link.devices[0], "changed link", f"{link} delays {link.delay_s} s")
        if self.chance.random() < 0.5:
            link.drop(is_silent=self.chance.random() < 0.5)

    def set_a_clock(self) -> None:
        device = self.chance.choice(self.devices)
        device.clock_offset_s = self.chance.uniform(-1, 1) * self.chance.choice([5, 86400, 20 * YEAR_S])
        self.did(device, "wrong clock", f"{device.clock_offset_s:+.0f} s")

    def prefer(self) -> None:
        self.chance.choice(self.devices).call(Prefer(self.chance.choice(self.devices).name))

    def kill_at_a_step_of_the_mind(self) -> None:
        companion, steps = self.chance.choice(self.companions), iter(range(self.chance.randrange(50), -1, -1))
        kill = companion.crash if self.chance.random() < 0.4 else partial(self.kill, companion.device)

        def count() -> None:
            if next(steps, None) == 0:
                self.did(companion.device, "kill between steps of the mind")
                kill()

        companion.on_step = count

    def kill_at_a_step_of_the_store(self) -> None:
        device = self.chance.choice(self.devices)
        device.interrupt(partial(self.kill, device), after=self.chance.randrange(12), among=("commit", "committed"))

    def kill(self, device: SimulatedDevice) -> None:
        self.tally["kill of a node"] += 1
        self.chance.choice([device.crash, device.lose_power])()
        self.simulation.timeline.at(self.simulation.now_s + self.chance.choice([0.1, 3, 40]), device.start)

    def did(self, device: SimulatedDevice, what: str, detail: str = "") -> None:
        self.tally[what] += 1
        self.simulation.timeline.note(device.name, f"{what} {detail}")

    def heal(self) -> None:
        simulation, self.fault_rate = self.simulation, 0
        for companion in self.companions:
            companion.on_step, companion.model.word_s = lambda: None, 0.01
        for link in simulation.links:
            link.delay_s = 0.01
        simulation.heal()
        for device in self.devices:
            device.cancel_interruptions()
            device.start()
        for round_number in range(HEALING_ROUNDS):
            simulation.settle()
            simulation.run(5 + 15 * bool(round_number))
            if self.messenger.confirmed == len(self.messenger.incoming) and not any(
                each.process.core.replica.open(AGENDA).table.items() for each in self.devices
            ):
                return
            simulation.skip(LONGEST_WAIT_S if round_number else 0)

    def check(self) -> None:
        first, *others = [each.soul.conversation(1000) for each in self.devices]
        require(all(each == first for each in others), "Devices show different conversations")
        asked = [each for each in first if each.role == "user"]
        texts = [each.text for each in asked]
        require(len(set(texts)) == len(texts) and self.said.keys() <= set(texts), "A message is lost or doubled")
        for message in asked:
            answers = [each for each in first if each.role == "companion" and each.reply_to == message.id]
            require(len(answers) == 1, f"{message.text} has {len(answers)} answers")
            require(answers[0].is_cut or answers[0].text.endswith(message.text), f"{message.text} has another's answer")
        is_stopped = self.tally["stop"]  # a whole answer then replaces a cut one, in its own place
        for text, seen in () if is_stopped else self.said.items():
            require(seen <= set(texts[: texts.index(text)]), f"{text} stands before an answer that it followed")
        for device in self.devices:
            require(not device.soul.conflicts(), "There is a conflict")
            require(not device.process.core.replica.open(AGENDA).table.items(), "Something is still to be done")
        soul = self.devices[0].soul
        logs = b"".join(soul.read(path) for path in soul.files() if path.startswith("conversations/"))
        self.tally["answer shown"] += len(asked)
        self.tally["answer stored"] += logs.count(b'"role":"companion"')
        self.tally["run of a tool"] += self.tool_runs

    def check_the_channel(self) -> None:
        """An answer may be sent twice: by devices that are apart, or after a kill between the send and its note."""
        require(not self.calls["Zeppelin."], "A stranger has cost a call")
        require(all(chat == OWNER.id for chat, _ in self.messenger.sent), "A stranger was written to")
        for message in (each for each in self.messenger.incoming if each.sender == OWNER):
            sends = sum(text.endswith(f"to: {message.text}") for _, text in self.messenger.sent)
            require(sends or self.tally["stop"], f"The answer to {message.text} was never sent")
            self.tally["answer sent"] += bool(sends)
            self.tally["answer sent again"] += sends > 1

    def check_that_one_device_thinks(self) -> None:
        holders = [each for each in self.devices if each.process.core.leases.is_held(THINKING)]
        require(len(holders) <= 1, "Connected devices hold the lease together")
        calls, asked_s = self.calls.total(), self.simulation.now_s
        answer = self.chance.choice(self.devices).soul.chat("The last.")
        require(self.simulation.now_s < asked_s + 30, "An answer took over 30 s")
        self.simulation.run(2)
        require(answer.text.endswith("The last.") and self.calls.total() == calls + 1, "Something was answered again")


class Result(NamedTuple):
    seed: int
    failure: str
    tally: Counter[str]
    trace: list[str]


def run_seed(seed: int, *, keeps_trace: bool = False) -> Result:
    run, failure = Run(seed), ""
    try:
        run.carry_out()
    except Exception as error:  # noqa: BLE001 (any failure is the result of this seed)
        failure = str(error) if isinstance(error, BrokenPromiseError) else format_exc()
    return Result(seed, failure, run.tally, run.simulation.trace if keeps_trace else [])
