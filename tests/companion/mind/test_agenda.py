from soulchain.features.chat.agenda import AGENDA
from tests.companion.scene import scene

LOG = "conversations/2026-03-02.jsonl"


def rows(device):
    return list(device.process.assembly.require_member().replica.open(AGENDA).table.items())


def test_a_waiting_message_that_was_deleted_loses_its_row_and_no_other_does():
    simulation, (a, b), _ = scene(thinkers=0)
    a.soul.say("A slip of the pen")
    simulation.settle()
    kept = b.soul.say("Still waiting")
    simulation.settle()
    a.soul.write(LOG, a.soul.read(LOG).splitlines(keepends=True)[1])
    later = a.soul.say("What I meant")
    simulation.settle()
    assert sorted(rows(b)) == sorted(f"answer.{each.id}" for each in (kept, later))
