"""crdt/vectors/trees.jsonl, which the phone's tests read too."""

from base64 import b64decode

from crdt.vectors.generate import history
from tests.crdt.test_vectors import cases


@cases("trees")
def test_updates_show_the_same_bytes_and_conflicts(case):
    assert history(case["about"], case["path"], [*map(b64decode, case["updates"])]) == case
