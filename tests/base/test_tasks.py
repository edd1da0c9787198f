from math import inf

import pytest

from soulchain.base import diagnostics
from soulchain.base.errors import CorruptStoreError
from soulchain.base.signals import Signal
from soulchain.base.tasks import Scheduler
from soulchain.base.world import World


class Task:
    next_due_s = -inf

    def __init__(self, error=None):
        self.error, self.turns = error, 0

    def work(self):
        self.turns += 1
        if self.error:
            raise self.error


def test_a_failing_task_is_reported_and_tried_ever_less_often_while_the_others_go_on():
    bugs, failing, sound = [], Task(KeyError()), Task()
    tasks = Scheduler(World(on_bug=lambda what, error: bugs.append(what)))
    tasks.add(failing)
    tasks.add(sound)
    for now_s in range(100):
        tasks.work(now_s)
    assert (sound.turns, failing.turns, bugs) == (100, 7, ["Task"] * 7)


def test_a_damaged_store_is_no_bug_of_a_task():
    tasks = Scheduler(World(on_bug=lambda what, error: None))
    tasks.add(Task(CorruptStoreError()))
    with pytest.raises(CorruptStoreError):
        tasks.work(0)


def test_a_failing_listener_is_reported_and_harms_no_other():
    bugs, heard = [], []
    signal = Signal(World(on_bug=lambda what, error: bugs.append(type(error))))
    signal.connect(lambda value: 1 / value)
    signal.connect(heard.append)
    signal.send(0)
    assert (bugs, heard) == ([ZeroDivisionError], [0])


@pytest.mark.slow
def test_the_log_is_bounded_and_says_where_but_never_what(tmp_path):
    with diagnostics.logging_to(tmp_path / "node.log"):
        for _ in range(8000):
            try:
                {}["diary of " + "Mira"]
            except KeyError as error:
                diagnostics.log_failure("Syncing", error)
    logs = [path.read_text() for path in tmp_path.glob("node.log*")]
    assert len(logs) == 2 and all(len(text) <= diagnostics.FILE_BYTES_MAX for text in logs)
    assert all(
        "Syncing failed with KeyError" in text and "test_tasks.py" in text and "Mira" not in text for text in logs
    )
