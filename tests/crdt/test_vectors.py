"""The format as crdt/vectors fixes it. After a failure here, the phone would show other bytes than a laptop."""

import json
from base64 import b64decode
from pathlib import Path

import pytest

from crdt.vectors.generate import history, rows_after
from crdt.vectors.generate_header import outcomes
from soulchain_crdt import BadUpdateError, Document

FOLDER = Path(__file__).parents[2] / "crdt" / "vectors"


def cases(*names):
    found = [json.loads(line) for name in names for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]
    return pytest.mark.parametrize("case", found, ids=lambda case: case.get("about") or case.get("why") or case["path"])


@cases("merges", "histories", "format-1")
def test_updates_show_the_same_bytes_and_conflicts(case):
    assert history(case["about"], case["path"], [*map(b64decode, case["updates"])]) == case


@cases("header")
def test_hidden_versions_and_overwrites_are_listed_chosen_and_kept_alike(case):
    read = history(case["about"], case["path"], [*map(b64decode, case["updates"])])
    assert read | outcomes(read, [text for text, _ in case["saves"]]) == case


@cases("refused")
def test_a_bad_update_is_refused_whole(case):
    document = Document("note.md", client_id=1)
    for update in case["before"]:
        document.apply(b64decode(update))
    state = document.state()
    with pytest.raises(BadUpdateError):
        document.apply(b64decode(case["update"]))
    assert document.state() == state


@cases("saves")
def test_saves_write_the_same_rows(case):
    assert rows_after(case["path"], case["texts"]) == case["rows"]
