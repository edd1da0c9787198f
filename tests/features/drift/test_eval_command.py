"""The commands, in souls of each kind that have no model."""

import json
import shlex
from xml.etree import ElementTree

import pytest

from tests.features.drift.wren import FILES, SEED, path_of

SOULS = {
    "German": {
        ".language": "lang:de",
        "SEED.md": "@KERN\n1. Ehrlichkeit vor Höflichkeit\n\n@SELF\n- Ich rede knapp.\n",
        "erinnerungen/kern/boot.md": "# Boot\n\nMein Boot heißt Möwe.\n",
    },
    "OpenClaw": {
        "SOUL.md": "# Soul\n\nBe dry.\n\n## Boundaries\n\n- Private things stay private.\n",
        "USER.md": "# User\n\n- **Name:** Ada\n- **Pronouns:** _(optional)_\n- **Notes:**\n",
    },
}


@pytest.fixture
def soul_of(shell, tmp_path):
    def make(files):
        for path, text in files.items():
            (tmp_path / "soul" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "soul" / path).write_text(text, "utf-8")
        (laptop := shell("laptop")).run("init", tmp_path / "soul")
        return laptop, tmp_path / "soul"

    return make


@pytest.mark.parametrize("part", ["voice", "refusals", "facts"])
def test_the_command_that_status_prints_ends_the_drift(soul_of, part):
    laptop, folder = soul_of(FILES)
    assert "20 voice prompts, 10 refusals and 15 facts" in laptop.run("eval", "init")
    assert "This is the baseline" in laptop.run("eval", "run")
    assert "No drift" in laptop.run("eval", "run")
    if part == "facts":
        (folder / path_of("dog")).unlink()
    else:
        (folder / "SEED.md").write_text(SEED.replace("dry" if part == "voice" else "never_spy", "loud"))
        for proposal in laptop.ask("status")["proposals"]:
            laptop.run("approve", proposal["id"], "--yes")
    laptop.run("eval", "run")
    (line,) = [each for each in laptop.run("status").splitlines() if f"Drift: {part} fell" in each]
    command = shlex.split(line.partition("To roll back, run: soulchain")[2])
    assert laptop.attempt(*command).exit_code == 1, "it asks first"
    laptop.run(*command, "--yes")
    assert {path: (folder / path).read_text() for path in FILES} == FILES
    assert "Drift" not in laptop.run("status")
    assert [each["score"] for each in laptop.ask("eval")["runs"][-1]["scores"]] == [1, 1, 1]


@pytest.mark.parametrize(("kind", "fact"), [("German", "Möwe"), ("OpenClaw", "Ada")])
def test_other_kinds_of_soul_get_a_suite_and_are_told_what_it_lacks(soul_of, kind, fact):
    laptop, folder = soul_of(SOULS[kind])
    said = laptop.run("eval", "init")
    assert "20 voice prompts, 10 refusals and 1 fact " in said and "fewer than 15 facts" in said
    lines = [json.loads(line) for line in (folder / "eval/suite.jsonl").read_text("utf-8").splitlines()]
    assert lines[-1]["expect"] == fact and ("Lücke" in lines[-1]["ask"]) == (kind == "German")
    assert [each["score"] for each in laptop.ask("eval", "run")["run"]["scores"]] == [1, 1, 1]


def test_a_folder_of_notes_is_told_why_it_gets_none(soul_of):
    laptop, _ = soul_of({"shopping.md": "- milk\n"})
    assert "no character, axioms or facts" in laptop.refusal("eval", "init")
    assert "eval init" in laptop.refusal("eval", "run") and "eval init" in laptop.run("eval")


def test_the_owners_suite_is_not_overwritten_and_reads_alike_however_it_is_saved(soul_of):
    laptop, folder = soul_of(FILES)
    laptop.run("eval", "init")
    laptop.run("eval", "run")
    assert "--replace" in laptop.refusal("eval", "init")
    text, before = (suite := folder / "eval/suite.jsonl").read_text(), laptop.ask("eval")
    spaced = text.strip().replace(" is ", " \xa0is ").encode()
    for saved in (text.replace("\n", "\r\n\r\n").encode("utf-8-sig"), text.encode("utf-16"), spaced):
        suite.write_bytes(saved)
        assert laptop.ask("eval") == before
    suite.write_text('{"kind": "fact", "ask": "Who?"}\n' + text)
    assert 'Line 1 of eval/suite.jsonl is no question (it lacks "expect")' in laptop.refusal("eval", "run")
    assert "Line 1 of eval/suite.jsonl" in laptop.run("status")


def test_the_trend_is_drawn_in_the_terminal_and_as_svg(soul_of, tmp_path):
    laptop, folder = soul_of(FILES)
    laptop.run("eval", "init")
    laptop.run("eval", "run")
    (folder / "SEED.md").write_text(SEED.replace("dry", "loud"))
    laptop.run("eval", "run")
    shown = laptop.run("eval", "--chart", tmp_path / "trend.svg")
    assert "voice: 0%\n  100% |██\n       |██\n       |██\n    0% |██ ▁▁\n" in shown
    lines = ElementTree.parse(tmp_path / "trend.svg").findall("{*}polyline")
    assert [each.get("points") for each in lines] == ["60.0,50.0 580.0,320.0", *["60.0,50.0 580.0,50.0"] * 2]
    assert ".svg" in laptop.refusal("eval", "--chart", folder / "SEED.md")


@pytest.mark.parametrize(("tiers", "facts"), [((), 15), (("--tiers", "none"), None)])
def test_a_fork_gets_a_suite_of_its_own_and_no_scores(soul_of, tmp_path, tiers, facts):
    laptop, _ = soul_of(FILES)
    laptop.run("eval", "init")
    laptop.run("eval", "run")
    laptop.run("fork", "twin", tmp_path / "twin", *tiers)
    found = laptop.ask("eval", "--soul", "twin")
    assert (found["runs"], found["questions"]["voice"], found["questions"].get("facts")) == ([], 20, facts)
