"""New small files are recorded by the batch, with the same outcome as one by one."""

import pytest

from soulchain.sync.folder.intake import BATCH_FILES, Intake
from soulchain.testing import Simulation
from soulchain_crdt import Document

NOTES = {f"notes/{number:03}.md": f"- note {number}\n" for number in range(2 * BATCH_FILES + 5)}
ODD = {
    "notes/010-empty.md": "",
    "notes/020-windows.md": b"\xef\xbb\xbf- tea\r\n- rain\r\n",
    "notes/030-long.md": "- a long line of text\n" * 1000,
    "notes/040-blank.md": "\n" * 8000,  # small, but its update needs a part
    "notes/050.png": b"\x89PNG\0\1\2",
    "notes/060.json": '{"half": ',
    "SOUL.md": "# Soul\n",
}


@pytest.fixture
def batches(monkeypatch):
    taken, record = [], Intake.record
    monkeypatch.setattr(Intake, "record", lambda self, readings: (taken.append([*readings]), record(self, readings)))
    return taken


def found_at_a_start(files):
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"plan.md": "- dig\n"}), simulation.add("server")
    simulation.settle()
    laptop.stop()
    for path, content in files.items():
        laptop.folder.write(path, content)
    simulation.run(10)
    laptop.start()
    simulation.settle()
    return simulation, laptop, server


def test_they_arrive_as_saved_and_merge_later(batches):
    simulation, laptop, server = found_at_a_start(NOTES | ODD)
    assert BATCH_FILES in map(len, batches)
    left = (NOTES | ODD).keys() - {path for batch in batches for path in batch}
    assert left == {"notes/030-long.md", "notes/060.json", "SOUL.md"}
    for path, content in (NOTES | ODD).items():
        assert server.folder.read_bytes(path) == (content if isinstance(content, bytes) else content.encode())
        assert len(server.soul.log(path)) == 1

    laptop.folder.write("notes/001.md", "- first\n- note 1\n")
    server.folder.append("notes/001.md", "- last\n")
    simulation.settle()
    assert laptop.folder.read("notes/001.md") == "- first\n- note 1\n- last\n"


def test_one_that_fails_is_named_and_holds_up_no_other(monkeypatch):
    save = Document.save

    def failing(document, file, *more, **named):
        if file and file.content == b"- note 7\n":
            raise RecursionError
        return save(document, file, *more, **named)

    monkeypatch.setattr(Document, "save", failing)
    _, laptop, server = found_at_a_start(NOTES)
    assert [problem.path for problem in laptop.soul.status().problems] == ["notes/007.md"]
    assert {path: server.folder.read(path) for path in server.folder.files() if path in NOTES} == {
        path: text for path, text in NOTES.items() if path != "notes/007.md"
    }
