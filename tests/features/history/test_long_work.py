"""Long calls pause, and whatever happens in a pause, nothing is lost or left half done."""

from itertools import islice

import pytest

from soulchain import UserError
from soulchain.base import jobs
from soulchain.features.files.api import ListFiles
from soulchain.features.forget.api import Forget
from soulchain.features.history.api import ListChanges, ReadAt, Restore, TakeSnapshot
from soulchain.sync import bulk
from soulchain.testing import Simulation

OLD = {f"{n:02}.md": f"# Note {n}\n- old\n" for n in range(12)}
NEW = {path: text.replace("old", "new") for path, text in OLD.items()}
RESTORE = Restore(None, None, "then", is_preview=False)


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(jobs, "STEPS_PER_TURN_MAX", 1)
    monkeypatch.setattr(bulk, "FILES_PER_BATCH", 3)


def changed_since_a_snapshot():
    laptop = (simulation := Simulation()).add("laptop", OLD)
    simulation.settle()
    laptop.soul.snapshot("then")
    for path, text in NEW.items():
        laptop.folder.write(path, text)
    simulation.settle()
    return simulation, laptop


def pauses_of(device, request):
    job = device.process.assembly.answer(request)
    try:
        while isinstance(turn := jobs.take_turn(job), jobs.Paused):
            yield turn
    finally:
        job.close()


def texts(device):
    return {path: content.decode() for path, content in device.folder.files().items()}


@pytest.mark.parametrize(
    "request_", [ListChanges(None, 5), TakeSnapshot("now", "", "", {}), Forget("text", "zanzibar", "", False, False)]
)
def test_a_call_pauses_at_every_file(request_):
    laptop = (simulation := Simulation()).add("laptop", OLD)
    simulation.settle()
    assert len(list(pauses_of(laptop, request_))) >= len(OLD)


@pytest.mark.parametrize("end", ["cancel", "crash"])
@pytest.mark.slow
def test_a_restore_that_is_cut_short_happens_whole_or_not_at_all(end):
    outcomes, pause_count = [], len(list(pauses_of(changed_since_a_snapshot()[1], RESTORE)))
    for last in range(pause_count - 14, pause_count):
        simulation, laptop = changed_since_a_snapshot()
        pauses = pauses_of(laptop, RESTORE)
        for _ in range(last):
            next(pauses)
        if end == "crash":
            laptop.crash()
        pauses.close()
        laptop.start()
        simulation.run(61)
        simulation.settle()
        outcomes.append(texts(laptop))
        assert not laptop.process.core.bulk.is_busy
    assert all(outcome in (OLD, NEW) for outcome in outcomes) and (outcomes[0], outcomes[-1]) == (NEW, OLD)


def test_an_edit_during_a_restore_stays():
    simulation, laptop = changed_since_a_snapshot()
    for _ in pauses_of(laptop, RESTORE):
        if laptop.process.core.bulk.is_busy and "mine" not in laptop.folder.read("11.md"):
            laptop.folder.write("11.md", "mine\n" + NEW["11.md"])
    simulation.run(61)
    assert texts(laptop) == OLD | {"11.md": "mine\n" + OLD["11.md"]}


def test_a_snapshot_is_of_one_moment_though_files_change_and_move_meanwhile():
    laptop = (simulation := Simulation()).add("laptop", OLD)
    simulation.settle()
    laptop.soul.files()
    for number, _ in enumerate(pauses_of(laptop, TakeSnapshot("now", "", "", {}))):
        if number == 6:
            laptop.soul.write("00.md", "edited\n")
            laptop.soul.write("moved.md", OLD["11.md"])
            laptop.soul.delete("11.md")
            laptop.soul.delete("01.md")
    assert (laptop.soul.diff(snapshot="now"), laptop.soul.read_at("00.md", snapshot="now")) == ([], b"edited\n")


def test_a_snapshot_that_is_deleted_while_it_loads_does_not_pass_for_empty():
    _, laptop = changed_since_a_snapshot()
    next(pauses := pauses_of(laptop, ReadAt("00.md", None, "then")))
    laptop.soul.delete_snapshot("then")
    with pytest.raises(UserError, match="deleted"):
        list(pauses)


@pytest.mark.parametrize("phrase", ["old", "Note 0"])
def test_a_forget_during_a_restore_holds_and_loses_no_edit(phrase):
    simulation, laptop = changed_since_a_snapshot()
    laptop.soul.files()
    list(islice(pauses := pauses_of(laptop, RESTORE), 8))
    laptop.soul.write("00.md", "mine\n" + NEW["00.md"])
    laptop.soul.forget(phrase, confirm=True)
    with pytest.raises(UserError, match="A forget"):
        list(pauses)
    simulation.run(61)
    assert ("mine" in laptop.folder.read("00.md"), laptop.soul.forget(phrase).findings) == (True, [])


def test_a_decided_restore_keeps_an_edit_whose_base_has_been_folded_away():
    simulation, laptop = changed_since_a_snapshot()
    core, pauses = laptop.process.core, pauses_of(laptop, RESTORE)
    while not core.bulk.is_due:
        next(pauses)
    core.files.write("11.md", b"mine\n")
    for handle in map(core.replica.open, ["10.md", "11.md"]):
        core.replica.checkpoint(handle)
        core.store.erase_covered([handle.tag])
    list(pauses)
    simulation.run(61)
    assert texts(laptop) == OLD | {"11.md": "mine\n"}


def test_a_listing_ends_though_other_writes_keep_failing():
    laptop = (simulation := Simulation()).add("laptop", OLD)
    simulation.settle()
    for number, _ in enumerate(pauses_of(laptop, ListFiles())):
        assert number < 3 * len(OLD)
        with pytest.raises(UserError):
            laptop.soul.remember("Ada sails", supersedes="memories/semantic/none.md")
