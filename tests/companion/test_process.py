"""The companion as a real process beside a real node."""

import json
import signal
import threading
from contextlib import closing
from functools import partial

import psutil
import pytest
import trio
import trio.testing

from simulations.processes import wait_until
from soulchain import Soul, UserError
from soulchain.base.diagnostics import logging_to
from soulchain.companion.body import TrioBody
from soulchain.companion.bus import Bus
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.process import _supervise
from soulchain.companion.pulse import EVENTS, MOOD, PULSE, PulseFiles
from soulchain.features.companion.api import GetSetup, SetModel
from soulchain.features.psyche.api import Mood
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from tests.companion.fake_openai import FakeOpenAi


@pytest.fixture
def model():
    with FakeOpenAi() as server:
        yield server


def children_of(device):
    return psutil.Process(device.node.pid).children()


def test_it_runs_only_with_a_model_comes_back_after_a_kill_and_ends_with_its_node(process, model):
    a = process("a")
    a.init()
    a.environment["SOULCHAIN_PASSPHRASE"] = "made-up"
    a.start()
    with Soul.open(home=a.home) as soul:
        assert children_of(a) == []
        soul._ask(SetModel(model.setup()))
        assert soul.chat("Hello").text == "Reply 1."
        (first,) = children_of(a)
        assert "SOULCHAIN_PASSPHRASE" not in first.environ()
        first.kill()
        assert soul.chat("Again").text == "Reply 2."
    (second,) = children_of(a)
    a.stop(signal.SIGKILL)
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE, "the companion ends")


async def test_a_node_that_stops_before_it_ends_the_companion_is_no_failure(process, monkeypatch):
    (a := process("a")).init()
    a.start()
    home = Home.find(root=a.home)
    with closing(Client.connect(home.socket)) as client, logging_to(home.companion_log):
        a.stop()
        call, has_failed = client.call, threading.Event()

        def watched(*arguments):
            try:
                return call(*arguments)
            finally:
                has_failed.set()

        monkeypatch.setattr(client, "call", watched)
        part = partial((body := TrioBody(client)).ask, GetSetup())
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_supervise, body, home, "Thinking", part)
            await trio.to_thread.run_sync(has_failed.wait)
            await trio.testing.wait_all_tasks_blocked(0.1)
            nursery.cancel_scope.cancel()  # as the end of its standard input does
        assert not home.companion_log.exists()

        monkeypatch.setattr("soulchain.companion.body.ENDING_S", 0)
        with pytest.raises(UserError, match="stopped before it answered"):
            await part()


def test_its_events_reach_another_device_and_projectsouls_files(process, model):
    a, b = process("a"), process("b")
    b.join(a.init())
    a.start()
    b.start(a)
    with Soul.open(home=a.home) as thinker, Soul.open(home=b.home) as soul:
        thinker._ask(SetModel(model.setup()))
        events = soul.events(60)
        soul.chat("I am so sad and miserable about the quokka.")
        heard = []
        while "mood.changed" not in heard:
            heard += [event.detail] if (event := next(events)).kind == "companion" else []
        assert heard[-4:] == ["message.received", "attention.context_built", "message.responded", "mood.changed"]
        wait_until(lambda: "mood.changed" in (a.read(EVENTS) or "") and a.read(MOOD), "the files are written")
        assert a.read(PULSE).startswith("relate:") and json.loads(a.read(MOOD))["valence"] < 0.3
        assert "quokka" not in a.read(EVENTS) and not [path for path in thinker.files() if path.startswith(".soul-")]


def test_the_event_log_keeps_the_last_hundred_and_counts_on_after_a_restart(tmp_path):
    for _ in range(3):
        files = PulseFiles(tmp_path)
        for _ in range(40):
            files.write_event(MindEvent("mood.changed", mood=Mood(0.5, 0.2)))
    rows = [json.loads(line) for line in (tmp_path / EVENTS).read_text().splitlines()]
    assert [row["id"] for row in rows] == list(range(21, 121))
    assert rows[0]["mood"] == {"valence": 0.5, "energy": 0.2, "label": "content"}


async def test_a_handler_that_fails_or_hangs_harms_no_other(nursery, autojump_clock):
    async def fail(event):
        raise OSError

    async def hang(event):
        await trio.sleep_forever()

    async def note(event):
        heard.append(event)

    bus, heard = Bus(nursery), []
    for handler in (fail, hang, note):
        bus.subscribe(handler)
    for _ in range(300):
        bus.publish(MindEvent("message.received"))
        await trio.sleep(1)
    assert len(heard) == 300
