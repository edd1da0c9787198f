"""A slice of `python -m simulations.kills`."""

import random

import pytest

from simulations import kills

pytestmark = pytest.mark.slow


def test_killed_nodes_lose_no_edit(tmp_path):
    outcome = kills.run(tmp_path, kills=6, nodes=3, seed=3)
    assert outcome.faults == []
    assert outcome.edits["appends"] and outcome.edits["rewrites"]


def test_the_account_notices_what_is_lost_doubled_or_back_from_the_dead(process):
    user = kills.User(process("laptop"), random.Random())
    user.lines["memory/log.md"] = ["- one", "- two"]
    user.files = {"kept.md": [b"new"], "deleted.md": [None], "lost.md": [b"here"]}
    tree = {
        "memory/log.md": b"# Log\n- one\n- one\n",
        "events.jsonl": b'{"event": "birth"}\n',
        "kept.md": b"old",
        "deleted.md": b"back",
    }
    assert list(kills.losses([user], tree)) == [
        "memory/log.md has lost '- two'",
        "memory/log.md has '- one' too often",
        "deleted.md is not as it was last saved",
        "kept.md is not as it was last saved",
        "lost.md is missing",
    ]
