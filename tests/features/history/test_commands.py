"""The history commands, as a user types them."""

import json

import pytest

GRAPH = "knowledge-graph.jsonl"


def graph(*names):
    return "\n".join(json.dumps({"type": "entity", "name": n, "entityType": "x", "observations": []}) for n in names)


@pytest.fixture
def laptop(shell, tmp_path):
    laptop, folder = shell("laptop"), tmp_path / "soul"
    files = {
        "SEED.md": "seed\n",
        "memory/day.md": "- dig\n",
        "memories/semantic/tea.md": "- tea\n",
        GRAPH: graph("Ada"),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    laptop.run("init", folder, "--name", "laptop")
    laptop.folder = folder
    return laptop


def test_looking_back_and_restoring(laptop):
    laptop.run("snapshot", "first", "-m", "a start", "--score", "recall=0.8")
    (laptop.folder / "memory/day.md").write_text("- dig\n- sow\n")
    assert "laptop  edited   +1 -0  memory/day.md" in laptop.run("log", "memory")
    assert "+- sow" in laptop.run("diff") == laptop.run("snapshot", "diff", "first")
    assert "laptop  2  - sow" in laptop.run("blame", "memory/day.md")
    assert "4 files  a start\n  recall: 0.8" in laptop.run("snapshot", "list")
    for destructive in (["restore", "--snapshot", "first"], ["snapshot", "delete", "first"], ["forget", "sow"]):
        refused = laptop.attempt(*destructive)
        assert (refused.exit_code, "--yes" in refused.stderr) == (1, True)
    undo = laptop.run("restore", "--snapshot", "first", "--yes").split()[-1]
    assert (laptop.folder / "memory/day.md").read_text() == "- dig\n"
    laptop.run("restore", "memory/day.md", "--at", undo)
    assert (laptop.folder / "memory/day.md").read_text() == "- dig\n- sow\n"
    assert "1 line or fact in 1 file" in laptop.run("forget", "sow", "--yes", "--reason", "a test")
    assert "reason: a test\n  every device has confirmed" in laptop.run("audit")
    assert laptop.ask("config", "retention-days", "90")["retention-days"] == "90"
    assert "Give a number" in laptop.refusal("config", "retention-days", "soon")


def test_a_fork_has_its_own_token_chosen_tiers_and_can_pull(laptop, tmp_path):
    laptop.run("snapshot", "first")
    (laptop.folder / "SEED.md").write_text("a later seed\n")
    made = laptop.ask("fork", "wren", folder := tmp_path / "wren", "--snapshot", "first", "--tiers", "semantic")
    assert made["token"] != laptop.ask("token")["token"]
    assert (made["files"], made["lineage"][0]["parent"], made["lineage"][0]["snapshot"]) == (3, "default", "first")
    assert ((folder / "SEED.md").read_text(), (folder / "memory").exists()) == ("seed\n", False)
    (folder / GRAPH).write_text(graph("Own"))
    (laptop.folder / GRAPH).write_text(graph("Ada", "Heron"))
    (laptop.folder / "memories/semantic/new.md").write_text("- new\n")
    assert laptop.ask("pull", "--soul", "wren") == {"changed": [GRAPH, "memories/semantic/new.md"]}
    assert {json.loads(line)["name"] for line in (folder / GRAPH).read_text().splitlines()} == {"Own", "Heron"}
    assert laptop.ask("pull", "--soul", "wren") == {"changed": []}
    assert "no fork" in laptop.refusal("pull")


def test_a_fork_that_is_refused_leaves_nothing(laptop, tmp_path):
    assert "no tier" in laptop.refusal("fork", "wren", tmp_path / "wren", "--tiers", "dreams")
    assert "no snapshot" in laptop.refusal("fork", "wren", tmp_path / "wren", "--snapshot", "x")
    assert "already" in laptop.refusal("fork", "default", tmp_path / "wren")
    assert "not an empty folder" in laptop.refusal("fork", "wren", laptop.folder)
    assert "inside" in laptop.refusal("fork", "wren", laptop.folder / "inner")
    assert not (tmp_path / "wren").exists()
