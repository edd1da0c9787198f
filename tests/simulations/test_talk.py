import pytest

from simulations.talk.run import run_seed
from soulchain.features.chat.conversation import Conversation
from soulchain.features.chat.log import Thread
from soulchain.sync.leases import Leases


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))])
def test_every_message_ends_with_one_answer(seed):
    assert run_seed(seed).failure == ""


def test_a_seed_runs_the_same_way_twice():
    assert run_seed(1, keeps_trace=True) == run_seed(1, keeps_trace=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "name", "bug", "finding"),
    [
        (Leases, "_is_ours", lambda self, lease, now_s: True, "hold the lease together"),
        (Conversation, "waiting", lambda self: iter(()), "0 answers"),
        (Thread, "question", None, "lost"),
    ],
)
def test_a_planted_bug_is_found(monkeypatch, owner, name, bug, finding):
    monkeypatch.setattr(owner, name, bug)
    assert any(finding in run_seed(seed).failure for seed in range(20))
