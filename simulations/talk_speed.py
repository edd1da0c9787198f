"""How fast a message reaches the model on another device, how long a takeover takes, and what memory it all needs."""

import signal
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import click
import psutil

from simulations.processes import Process, wait_until
from simulations.race.workload import Writer
from soulchain import Soul
from soulchain.features.companion.api import SetModel
from tests.companion.fake_openai import FakeOpenAi

PATIENCE_S = 600.0
PAUSE_S = 1.0


class TimedModel(FakeOpenAi):
    def __init__(self) -> None:
        super().__init__()
        self.asked_s: list[float] = []

    def default(self, body: dict) -> str:
        if "response_format" in body:
            return '{"summary": "They talked."}'
        self.asked_s.append(time.perf_counter())
        return "A short answer."


def megabytes(process: psutil.Process) -> str:
    return f"{process.memory_info().rss / 1e6:.0f} MB"


def seconds_to_the_model(
    soul: Soul, model: TimedModel, text: str, before: Callable[[], object] = lambda: None
) -> float:
    asked, began_s = len(model.asked_s), time.perf_counter()
    before()
    soul.chat(text, timeout_s=PATIENCE_S)
    return model.asked_s[asked] - began_s


@click.command(help=__doc__)
@click.option("--notes", type=click.IntRange(0), default=10_000, show_default=True)
@click.option("--messages", type=click.IntRange(2), default=40, show_default=True)
def main(notes: int, messages: int) -> None:
    writer = Writer(1)
    with tempfile.TemporaryDirectory() as root, ExitStack() as held:
        server, laptop = (held.enter_context(Process(Path(root), name)) for name in ("server", "laptop"))
        server.write_all({"SEED.md": "@KERN{\n  1:honesty\n}\n", **writer.notes(notes)})
        laptop.join(server.init())
        server.start()
        laptop.start(server)
        laptop.attempt("sync", "--timeout", str(PATIENCE_S))
        on_server, on_laptop = (held.enter_context(Soul.open(home=each.home)) for each in (server, laptop))
        models = [held.enter_context(TimedModel()) for _ in range(2)]
        click.echo(f"node with no model, after its first sync: {megabytes(psutil.Process(laptop.node.pid))}")

        on_server._ask(SetModel(models[0].setup()))
        on_server.prefer_device("server")
        click.echo(
            f"first message, which waits for the index: {seconds_to_the_model(on_laptop, models[0], 'Hi'):.1f} s"
        )
        times_ms = []
        for _ in range(messages):
            time.sleep(PAUSE_S)
            times_ms.append(1000 * seconds_to_the_model(on_laptop, models[0], f"I think {writer.line()[2:]}"))
        median_ms, worst_ms = statistics.median(times_ms), max(times_ms)
        click.echo(f"message to the model on another device: median {median_ms:.0f} ms, worst {worst_ms:.0f} ms")
        thinker = psutil.Process(server.node.pid)
        click.echo(f"node with no model, after talking: {megabytes(psutil.Process(laptop.node.pid))}")
        click.echo(f"thinking node: {megabytes(thinker)}, and its companion: {megabytes(thinker.children()[0])}")

        on_laptop._ask(SetModel(models[1].setup()))
        on_laptop.recall("ready")
        time.sleep(10)
        for how, name in ((signal.SIGSTOP, "falls silent"), (signal.SIGKILL, "is killed")):
            wait_until(lambda: on_laptop.thinking().thinker == "server", "the server thinks")
            taken_s = seconds_to_the_model(
                on_laptop, models[1], "Still there?", lambda how=how: thinker.send_signal(how)
            )
            click.echo(f"takeover when the thinker {name}: {taken_s:.1f} s")
            if how == signal.SIGSTOP:
                thinker.resume()


if __name__ == "__main__":
    main()
