"""The node reads the conversation as the app does: see tests/vectors/README.md."""

import json
from pathlib import Path

import pytest

from soulchain.features.chat.log import in_order, threads_of

VECTORS = json.loads((Path(__file__).parents[2] / "vectors/conversation.json").read_text(encoding="utf-8"))


def outline(thread):
    single = {"question": thread.question, "transcript": next(iter(thread.of("transcript")), None)}
    ids = {name: entry and entry.id for name, entry in (single | {"ending": thread.ending}).items()}
    return ids | {"id": thread.id, "replies": [entry.id for entry in thread.replies]}


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["case"])
def test_logs_give_these_threads(vector, mark, line_end):
    files = {path: (mark + line_end.join(lines)).encode() for path, lines in vector["files"].items()}
    threads = in_order(thread for path, content in files.items() for thread in threads_of(path, content).values())
    assert list(map(outline, threads)) == vector["threads"]
