"""The control socket, with a real client and server and a made-up feature."""

import asyncio
import sys
import threading
from functools import partial
from types import SimpleNamespace

import anyio
import pytest
import trio

from soulchain import AsyncSoul, Event, Soul, UserError
from soulchain.base.jobs import Sleep
from soulchain.base.signals import Signal
from soulchain.base.world import World
from soulchain.features.status import api as status
from soulchain.rpc import event_buffer, server, wire
from soulchain.rpc.client import Client
from soulchain.rpc.request import Request
from soulchain.rpc.router import Router, route

PATIENCE_S = 30


class Add(Request[int]):
    one: int
    other: int


class CountDown(Request[str]):
    start: int


class Crash(Request[None]):
    pass


class Unrouted(Request[None]):
    pass


def count_down(start):
    yield from (step for remaining in range(start, 0, -1) for step in (remaining, Sleep(0.001)))
    return "done"


@pytest.fixture
def node(tmp_path_factory):
    """Its `token` never ends, and tells when it has begun and when it is cancelled."""
    made = SimpleNamespace(events=Signal(World()), begun=threading.Event(), cancelled=threading.Event())
    made.path, router, started = tmp_path_factory.mktemp("rpc") / "s", Router("No route."), threading.Event()

    def endless():
        try:
            made.begun.set()
            while True:
                yield None
        finally:
            made.cancelled.set()

    own = [
        route(Add).to(lambda one, other: one + other),
        route(CountDown).to(count_down),
        route(Crash).to(lambda: 1 / 0),
    ]
    router.add(Add.__module__, lambda: own)
    router.add(status.__name__, lambda: [route(status.GetToken).to(endless)])

    async def serve():
        made.run = partial(trio.from_thread.run_sync, trio_token=trio.lowlevel.current_trio_token())
        while not made.is_over:
            async with trio.open_nursery() as made.nursery:
                control = server.ControlServer(lambda name: router.find(name).kind, router.answer, made.events, int)
                await made.nursery.start(control.serve, made.path)
                started.set()

    def restart():
        started.clear()
        made.run(made.nursery.cancel_scope.cancel)
        assert started.wait(PATIENCE_S)

    made.is_over, made.restart = False, restart

    (thread := threading.Thread(target=trio.run, args=[serve])).start()
    assert started.wait(PATIENCE_S)
    made.open = lambda progress=None: Soul(Client.connect(made.path), progress)
    yield made
    made.is_over = True
    made.run(made.nursery.cancel_scope.cancel)
    thread.join()


def test_a_failure_is_one_line_and_the_connection_goes_on(node):
    with node.open() as soul:
        for request, message in [
            (Crash(), "please report this"),
            (Unrouted(), "No route"),
            (Add("x", 1), "wrong type"),
        ]:
            with pytest.raises(UserError, match=message):
                soul._ask(request)
        assert soul._ask(Add(2, 3)) == 5


def test_progress_counts_down_to_zero(node, monkeypatch):
    monkeypatch.setattr(server, "PROGRESS_EVERY_S", 0)
    told = []
    with node.open(told.append) as soul:
        assert soul._ask(CountDown(3)) == "done"
    assert sorted(set(told), key=told.index) == [3, 2, 1, 0]


def test_a_node_of_another_release_is_named(node, monkeypatch):
    monkeypatch.setattr(sys.modules[Client.__module__], "wire", SimpleNamespace(**vars(wire) | {"VERSION": 99}))
    with node.open() as soul, pytest.raises(UserError, match="another release.*Restart it"):  # noqa: RUF043
        soul._ask(Add(2, 3))


def test_a_client_that_is_interrupted_cancels_its_work_and_can_go_on(node):
    def interrupt(remaining):
        if not node.cancelled.is_set() and not interrupted:
            interrupted.append(True)
            raise KeyboardInterrupt

    interrupted = []
    with node.open(interrupt) as soul:
        with pytest.raises(KeyboardInterrupt):
            soul.token()
        assert node.cancelled.wait(PATIENCE_S)
        assert soul._ask(Add(2, 3)) == 5


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_async_calls_run_side_by_side_and_cancelling_one_stops_the_work(node, library):
    async def main():
        async with AsyncSoul(soul := node.open()) as async_soul:
            async with anyio.create_task_group() as group:
                group.start_soon(async_soul.token)
                assert await anyio.to_thread.run_sync(node.begun.wait, PATIENCE_S)
                assert (soul._ask(Add(2, 3)), node.cancelled.is_set()) == (5, False)
                group.cancel_scope.cancel()
            assert node.cancelled.wait(PATIENCE_S)

    anyio.run(main, backend=library)


def test_events_are_pushed_and_a_slow_reader_is_told_what_it_missed(node, monkeypatch):
    monkeypatch.setattr(event_buffer, "EVENTS_KEPT_MAX", 2)
    with node.open() as soul:
        events = soul.events()
        node.run(lambda: [node.events.send(Event("saved", path)) for path in "abc"])
        notice, *kept = next(events), next(events), next(events)
        assert ("Missed: 1" in notice.detail, [event.path for event in kept]) == (True, ["b", "c"])
        assert list(soul.events(timeout_s=0)) == []


def test_an_event_may_name_a_file_whose_name_is_not_text(node):
    with node.open() as soul:
        events = soul.events()
        node.run(node.events.send, Event("problem", "caf\udce9.md", detail="Rename caf\udce9.md."))
        assert next(events) == Event("problem", r"caf\udce9.md", detail=r"Rename caf\udce9.md.")


def test_a_bug_while_serving_a_client_ends_only_that_connection(node, monkeypatch):
    monkeypatch.setattr(event_buffer.EventBuffer, "take", lambda self: 1 / 0)
    with node.open() as soul:
        events = soul.events()
        node.run(node.events.send, Event("saved", "a"))
        with pytest.raises(UserError):
            next(events)
        assert soul._ask(Add(2, 3)) == 5


def test_an_open_soul_outlasts_a_restart_of_its_node(node):
    with node.open() as soul:
        assert soul._ask(Add(2, 3)) == 5
        node.restart()
        assert soul._ask(Add(2, 3)) == 5


def test_events_that_are_never_read_hold_no_connection(node):
    with node.open() as soul:
        soul.events()
        assert not soul._backend._open


def test_a_soul_that_opens_after_asyncio_gave_up_on_it_is_closed(monkeypatch):
    may_open, closed = threading.Event(), threading.Event()
    soul = SimpleNamespace(close=closed.set)
    monkeypatch.setattr(Soul, "open", lambda *names, **options: may_open.wait(PATIENCE_S) and soul)

    async def main():
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.05), AsyncSoul.open():
                pass

    asyncio.run(main())
    may_open.set()
    assert closed.wait(5)
