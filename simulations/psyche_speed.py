"""What it costs to derive the psyche after a message, in a soul that has talked for weeks or for years."""

import statistics
import time
from datetime import datetime, timedelta
from random import Random

import click

from simulations.race.workload import Writer
from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.times import time_of
from soulchain.features.chat.log import LogEntry
from soulchain.features.psyche.journal import Talk
from soulchain.testing import Simulation
from soulchain.testing.device import EPOCH_NS

MESSAGES_A_DAY = 20
EPISODES_A_DAY = 4
MESSAGES_TIMED = 20


def life_of(days: int, today: datetime) -> dict[str, bytes]:
    chance, writer, files = Random(1), Writer(1), dict[str, bytes]()
    mornings = [today - timedelta(days=ago) for ago in range(days, 0, -1)]
    for morning in mornings:
        entries = []
        for number in range(MESSAGES_A_DAY):
            when, key, said = morning + timedelta(minutes=number), chance.randbytes(8).hex(), writer.line()[2:].strip()
            order, felt = round(when.timestamp() * 1000), chance.uniform(-1, 1)
            entries.append(LogEntry(key, "user", when, order, "device", said))
            entries.append(LogEntry(key[::-1], "companion", when, order + 1, "device", reply_to=key, valence=felt))
            if number < EPISODES_A_DAY:
                path = layout.memory_path("episodic", "en", morning.date(), chance.randbytes(8))
                files[path] = f"---\nsource: user\nevent: {when.isoformat()}\n---\nUser: {said}\n".encode()
        files[layout.conversation_path(morning.date(), 1)] = json_lines.appended(b"", entries)
    return files | {layout.PSYCHE_JOURNALS["en"]: json_lines.appended(b"", [Talk(each.date()) for each in mornings])}


@click.command(help=__doc__)
@click.option("--days", type=click.IntRange(1), multiple=True, default=(14, 1095), show_default=True)
def main(days: tuple[int, ...]) -> None:
    for age in days:
        simulation = Simulation(1)
        device = simulation.add("laptop", life_of(age, time_of(EPOCH_NS // 10**6)))
        simulation.settle()
        times_ms = []
        for number in range(MESSAGES_TIMED + 1):
            device.soul.say(f"Message {number}")
            simulation.run(1)
            began_s = time.process_time()
            device.soul.psyche()
            times_ms.append(1000 * (time.process_time() - began_s))
        first_ms, median_ms = times_ms[0], statistics.median(times_ms[1:])
        click.echo(f"{age} days: first {first_ms:.0f} ms, then median {median_ms:.1f} ms of CPU")


if __name__ == "__main__":
    main()
