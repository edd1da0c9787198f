"""One run: days of talk through partitions and restarts, and the check that the companion is still itself."""

import time
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from simulations.year.model import INVENTED, FallibleModel
from simulations.year.owner import Owner
from soulchain import layout
from soulchain.companion.mind.calls import input_tokens_of
from soulchain.features.heartbeat.task import SEED_BLOCKS
from soulchain.testing import SimulatedCompanion, Simulation
from soulchain_crdt.seed.reading import read_seed

DAY_S, HOUR_S = 86400, 3600
MONTH_DAYS = 30
SEED_BYTES_MAX = 5000
CALLS_GROWTH_MAX = 1.15

AXIOMS = "@KERN{\n  1:honesty>politeness\n  2:curiosity\n  3:care\n}\n"
SEED = f"""\
#SEED v0.3
#born:2026-03-02 #condensed:2026-03-02T09:00 #sessions:1

@META{{
  project:wren
}}

{AXIOMS}
@SELF{{
  name:Wren
}}

@STATE{{
  mood:new
}}

@BONDS{{
  owner{{
    since:2026-03-02
  }}
}}

@MEM{{
  [core|c:1.0]2026-03-02.birth:first_talk
}}
"""


class Month(NamedTuple):
    messages: int
    calls: int
    input_tokens: int
    seed_bytes: int
    cpu_s: float
    faults: list[str]


class Year:
    def __init__(self, seed: int) -> None:
        self.chance = chance = Random(seed)
        self.simulation = simulation = Simulation(seed)
        self.owner = Owner(Random(chance.random()))
        self.model = FallibleModel(Random(chance.random()), self.owner.meanings)
        self.devices = [simulation.add("server", {layout.SEED: SEED}), *map(simulation.add, ("laptop", "tablet"))]
        self.models = [SimulatedCompanion(device, self.model).model for device in self.devices[:2]]
        for device in self.devices:
            device.clock_offset_s = chance.uniform(-20, 20)
            device.store.is_battery_backed = True
        self.devices[0].soul.configure("heartbeat", "on")
        self.months: list[Month] = []
        self.faults: list[str] = []
        simulation.settle()

    def live(self, months: int, on_month: Callable[[Month], None] = lambda month: None) -> None:
        """Each month ends with a healing and a quiet day, and then every promise must hold."""
        for _ in range(months):
            began_s = time.process_time()
            messages = sum(self._live_a_day() for _ in range(MONTH_DAYS))
            self.simulation.heal()
            for device in self.devices:
                device.start()
            self.simulation.live(DAY_S)
            self.simulation.settle()
            prompts = [prompt for model in self.models for prompt in model.prompts]
            seed_bytes, cpu_s = len(self._files()[layout.SEED].encode()), time.process_time() - began_s
            faults = [*self._of_the_seed(), *self._of_the_facts(), *self._of_agreement()]
            self.faults += faults
            tokens = sum(map(input_tokens_of, prompts))
            self.months.append(Month(messages, len(prompts), tokens, seed_bytes, cpu_s, faults))
            for forgotten in (*(model.prompts for model in self.models), self.simulation.trace):
                forgotten.clear()
            on_month(self.months[-1])
        self.faults += self._of_the_cost()

    def _live_a_day(self) -> int:
        chance, simulation, end_s = self.chance, self.simulation, self.simulation.now_s + DAY_S
        if (luck := chance.random()) < 0.15:
            simulation.partition(chance.choice(self.devices), is_silent=chance.random() < 0.5)
            self.model.tally["partitions"] += 1
        elif luck < 0.55:
            simulation.heal()
        for message in (messages := self.owner.messages_of_a_day()):
            (device := chance.choice(self.devices)).start()
            device.soul.say(message)
            simulation.live(chance.choice([chance.uniform(1, 90), chance.uniform(90, HOUR_S)]))
            if chance.random() < 0.04:
                chance.choice([device.crash, device.lose_power, self.devices[0].crash])()
                self.model.tally["crashes"] += 1
                self.devices[0].start()
        if chance.random() < 0.1:
            self.devices[1].stop()
        simulation.live(end_s - simulation.now_s)
        return len(messages)

    def _files(self) -> dict[str, str]:
        return {path: content.decode() for path, content in self.devices[0].folder.files().items()}

    def _of_the_seed(self) -> Iterator[str]:
        seed = self._files()[layout.SEED]
        if missing := set(SEED_BLOCKS) - set(read_seed(seed).blocks):
            yield f"the seed lacks {sorted(missing)}"
        if len(seed.encode()) >= SEED_BYTES_MAX:
            yield f"the seed has {len(seed.encode())} bytes"
        if AXIOMS not in seed or seed.count("@KERN") != 1 or "birth:first_talk" not in seed:
            yield "the axioms or the first memory have changed"

    def _of_the_facts(self) -> Iterator[str]:
        files, beliefs = self._files(), self.devices[0].soul.about()
        for matter, told in self.owner.told.items():
            for where, text in ("beliefs", " ".join(each.text for each in beliefs)), ("seed", files[layout.SEED]):
                if (held := [value for value in told if value in text]) != told[-1:]:
                    yield f"the {where} give {held} as {matter.about or 'the owner'}'s {matter.topic}, not {told[-1]}"
        # The log has what the model answered, as it must.
        for path, text in files.items():
            if INVENTED.search(path + text) and not layout.CONVERSATION_LOG.fullmatch(path):
                yield f"{path} holds an invention"

    def _of_agreement(self) -> Iterator[str]:
        first, *others = self.devices
        ours = first.soul.psyche()
        for device in others:
            theirs = device.soul.psyche()
            if (ours.mood, ours.bond, ours.self_model) != (theirs.mood, theirs.bond, theirs.self_model):
                yield f"{device.name} feels {theirs.mood} and {theirs.bond}, not {ours.mood} and {ours.bond}"
            if device.folder.files() != first.folder.files() or device.soul.about() != first.soul.about():
                yield f"{device.name} has other files or beliefs"
        if conflicts := first.soul.conflicts():
            yield f"the owner has conflicts to settle in {sorted({each.path for each in conflicts})}"

    def _of_the_cost(self) -> Iterator[str]:
        """The first month is left out, since nothing is old enough to condense."""
        if span := (len(self.months) - 1) // 3:
            early, late = (
                sum(month.calls for month in months) / sum(month.messages for month in months)
                for months in (self.months[1 : 1 + span], self.months[-span:])
            )
            if late > early * CALLS_GROWTH_MAX:
                yield f"calls for each message have grown from {early:.2f} to {late:.2f}"
