"""The simulator's checks can fail: each of these bugs, patched into the shipped code, breaks a promise in some seed."""

import pytest

from simulations.seeded.run import run_seed
from soulchain.sync.folder import deletions
from soulchain.sync.folder.inbound import Inbound
from soulchain.sync.folder.journal import Journal
from soulchain.sync.folder.marker import Marker
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.saves import Saves
from soulchain.sync.store.records import RecordStore
from soulchain_crdt.stale import Verdict
from soulchain_protocol.keys import Seal
from soulchain_protocol.session import Session

pytestmark = pytest.mark.slow

SEEDS = range(7, 107)  # seed 6 has 49 devices, and costs as much as twenty others


def cover_a_record_that_is_not_applied(patch):
    checkpoint = Replica.checkpoint

    def covering_all(replica, covered):
        covered.version = dict(replica.open(covered.path).version)
        checkpoint(replica, covered)

    patch.setattr(Replica, "checkpoint", covering_all)


def send_before_the_commit_is_durable(patch):
    add = RecordStore.add

    def adding_lazily(store, records, certificates):
        with store._database.transaction(is_durable=False):
            return add(store, records, certificates)

    patch.setattr(RecordStore, "add", adding_lazily)


def diff_against_the_newest_state(patch):
    patch.setattr(Replica, "open_at", lambda replica, path, version: replica.open(path))


def leave_the_displaced_file_unread(patch):
    look = Inbound.look
    patch.setattr(Inbound, "look", lambda inbound, name: name.endswith(".old") or look(inbound, name))


def reuse_the_writer_after_a_restore(patch):
    start = Replica.__init__

    def with_a_fixed_writer(replica, *arguments):
        start(replica, *arguments)
        replica._writer = replica.device.public_key[:8]

    patch.setattr(Replica, "__init__", with_a_fixed_writer)


def swap_in_a_file_that_is_not_flushed(patch):
    carry_out = Journal.carry_out

    def without_flushing(journal, writes):
        flush = journal._disk.flush
        with patch.context() as inner:
            inner.setattr(journal._disk, "flush", lambda names, with_content: flush(names, with_content=False))
            return carry_out(journal, writes)

    patch.setattr(Journal, "carry_out", without_flushing)


def trust_a_save_from_a_stale_read(patch):
    patch.setattr(Saves, "_judge", lambda *_: Verdict())


def take_a_missing_folder_for_an_empty_one(patch):
    patch.setattr(Marker, "check", lambda marker: None)
    patch.setattr(deletions, "is_wipe", lambda *_: False)  # which would catch it next


def pass_nothing_on(patch):
    patch.setattr(Session, "offer", lambda session, ids: None)


def seal_nothing(patch):
    patch.setattr(Seal, "close", lambda seal, plain, associated, entropy: bytes(28) + plain)
    patch.setattr(Seal, "open", lambda seal, sealed, associated: sealed[28:])


# Each with the promise that it breaks, and the actions that bring it out soonest.
BUGS = [
    (cover_a_record_that_is_not_applied, "Lost edit", ["make_a_checkpoint"]),
    (send_before_the_commit_is_durable, "Not durable", ["write_through_the_api", "go_down_between_steps"]),
    (diff_against_the_newest_state, "Lost edit", []),
    (leave_the_displaced_file_unread, "Lost edit", ["save_during_a_write"]),
    (reuse_the_writer_after_a_restore, ("Lost edit", "Divergence", "Internal error"), ["back_up_or_restore"]),
    (swap_in_a_file_that_is_not_flushed, "Lost edit", ["go_down"]),
    (trust_a_save_from_a_stale_read, "Lost edit", ["save_from_a_stale_read"]),
    (take_a_missing_folder_for_an_empty_one, "Lost edit", ["unplug_a_disk"]),
    (pass_nothing_on, "Divergence", []),
    (seal_nothing, "Plaintext", []),
]


@pytest.mark.parametrize(("plant", "promise", "focus"), BUGS, ids=[plant.__name__ for plant, _, _ in BUGS])
def test_a_planted_bug_is_caught(plant, promise, focus):
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        outcomes = (run_seed(seed, focus) for seed in SEEDS)
        caught = next((outcome for outcome in outcomes if outcome.failure.startswith(promise)), None)
    assert caught, f"{len(SEEDS)} seeds did not catch it"
    print(caught.report)
    assert not run_seed(caught.seed, focus).failure, "the seed fails without the bug too"
