"""What was made from forgotten words goes with them, at any depth and wherever it was made. Its other sources stay."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from simulations.seeded.forgets import remains
from soulchain.base.provenance import file_id
from soulchain.features.forget.cli import _say_preview
from soulchain.sync.forgetting.phrases import Phrase
from soulchain.sync.forgetting.rules import Rule
from soulchain.testing import Simulation

SAID, OTHER, ANSWER, FACT, OTHER_FACT, QUESTION = (digit * 16 for digit in "123456")
CORE, OTHER_CORE = "7" * 12, "8" * 12
LOG, FACTS, GRAPH = "conversations/2026-03-02.jsonl", "facts.jsonl", "knowledge-graph.jsonl"
CORE_PATH = f"memories/core/2026-04-01-{CORE}.md"
VECTORS = json.loads(Path(__file__).with_name("provenance.json").read_text())


def entry(own, text, role="user", **more):
    noted = {"time": "2026-03-02T09:00:00Z", "order": 1, "device": "a"}
    return json.dumps({"id": own, "role": role, "text": text, **noted, **more}) + "\n"


def item(own, text, *sources, **more):
    return json.dumps({"id": own, "text": text, "sources": sources, **more}) + "\n"


def memory(text, *sources):
    return f"---\ntier: core\nimportance: 9\nsources: [{', '.join(sources)}]\n---\n{text}\n"


def entity(*observations):
    return json.dumps({"type": "entity", "name": "Anna", "entityType": "person", "observations": observations}) + "\n"


def seed(*lines):
    return "#SEED v0.1\n\n@KERN{\n  1:honesty\n}\n\n@MEM{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


CLEAN = {
    LOG: entry(OTHER, "I like tea"),
    FACTS: item(OTHER_FACT, "Likes tea", OTHER),
    GRAPH: entity(f"drinks tea ^{OTHER_FACT}"),
    "SEED.md": seed(f"[core]tea:daily ^{OTHER_FACT}"),
    "people/anna.md": "# Anna\n- is my sister\n",
    "eval.jsonl": "",
}
TALK = {LOG: CLEAN[LOG] + entry(SAID, "I met a quokka") + entry(ANSWER, "A wallaby!", "companion", reply_to=SAID)}
RELATION = {"type": "relation", "from": "Anna", "to": "wallaby", "relationType": "met", "sources": [FACT]}
DERIVED = {
    FACTS: CLEAN[FACTS] + item(FACT, "Met a wallaby", SAID),
    GRAPH: entity(f"drinks tea ^{OTHER_FACT}", f"saw a wallaby ^{FACT}") + json.dumps(RELATION) + "\n",
    CORE_PATH: memory("Tea,\nand a wallaby.", OTHER_FACT, FACT),
    "SEED.md": seed(f"[core]tea:daily ^{OTHER_FACT}", f"[core]wallaby:met|and:liked ^{CORE}"),
    "people/anna.md": CLEAN["people/anna.md"] + f"- was there for the wallaby ^{CORE}\n",
    "eval.jsonl": item(QUESTION, "Which wallaby?", CORE),
}


def soul_with(files, count=2):
    simulation = Simulation(0)
    devices = [simulation.add("a", files), *map(simulation.add, "bcd"[: count - 1])]
    simulation.settle()
    return simulation, *devices


def write(device, files):
    for path, text in files.items():
        device.soul.write(path, text)


def files_of(device):
    return {path: device.soul.read(path).decode() for path in device.soul.files()}


def rules_of(device):
    return list(device.process.core.forgetting.book.rules.values())


def assert_clean(simulation, *devices, expected=CLEAN):
    simulation.settle()
    simulation.run(60)
    assert [entry.unconfirmed for entry in devices[0].soul.audit()] == [[]]
    for device in devices:
        assert files_of(device) == expected
        assert not [place for place, data in remains(device) if b"wallaby" in data or b"quokka" in data]


def test_all_that_cites_a_forgotten_message_is_previewed_and_goes_by_one_rule():
    simulation, a, b = soul_with(CLEAN | TALK | DERIVED)
    a.soul.snapshot("spring")
    preview = a.soul.forget("quokka").findings
    assert {each.path for each in preview if each.is_derived and each.where == "file"} == {LOG, *DERIVED}
    assert {each.path for each in preview if not each.is_derived} == {LOG}
    assert not [each for each in preview if "ikes tea" in each.text or "tea:daily" in each.text]
    a.soul.forget("quokka", confirm=True)
    assert_clean(simulation, a, b)
    assert len(rules_of(a)) == 1


def test_the_preview_shows_words_and_no_ids(capsys):
    _, a = soul_with(CLEAN | TALK | {"a.md": f"- a wallaby ^{SAID}\n"}, 1)
    _say_preview(a.soul.forget("quokka"))
    assert sorted(" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[:-1]) == [
        "a.md (file, derived) - a wallaby",
        f"{LOG} (file) I met a quokka",
        f"{LOG} (file, derived) A wallaby!",
    ]


@pytest.mark.parametrize("subject", [{"path": LOG}, {"before": "2026-03-03"}], ids=str)
def test_a_whole_log_takes_what_was_made_from_any_of_its_versions(subject):
    simulation, a, b = soul_with({LOG: TALK[LOG], FACTS: item(FACT, "Met a wallaby", SAID), "a.md": "tea\n"})
    a.soul.write(LOG, CLEAN[LOG])
    a.soul.forget(**subject, confirm=True)
    assert_clean(simulation, a, b, expected={FACTS: "", "a.md": "tea\n"})


def test_a_chain_is_followed_through_history_the_archive_and_another_folder():
    simulation, a, b = soul_with(CLEAN | TALK | DERIVED)
    a.add_folder("work")
    write(a, {FACTS: CLEAN[FACTS], "work://plan.md": f"- dig\n- see the wallaby ^{CORE}\n"})
    a.soul.write(CORE_PATH.replace("core", "archive"), DERIVED[CORE_PATH].replace("\n", "\r\n").encode("utf-16"))
    a.soul.delete(CORE_PATH)
    simulation.settle()
    b.soul.forget("quokka", confirm=True)
    simulation.settle()
    assert a.soul.read("work://plan.md") == b"- dig\n"
    a.soul.delete("work://plan.md")
    assert_clean(simulation, a, b)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_has_saved_its_own_way_are_followed_alike(encoding):
    def saved(files):
        return {path: text.replace("\n", "\r\n").encode(encoding) for path, text in files.items()}

    simulation, a = soul_with(saved(CLEAN | TALK | DERIVED), 1)
    a.soul.forget("quokka", confirm=True)
    simulation.settle()
    assert {path: a.soul.read(path) for path in a.soul.files()} == saved(CLEAN)


def test_an_approved_proposal_takes_what_was_derived_while_it_waited():
    simulation, a, b = soul_with(CLEAN | TALK)
    proposal = b.soul.propose_forget("quokka").proposal
    write(b, DERIVED)
    simulation.settle()
    a.soul.approve(proposal)
    assert_clean(simulation, a, b)
    assert len(rules_of(a)) == 1


@pytest.mark.parametrize("was_heard", [True, False], ids=["from a shared message", "from its own message"])
def test_what_a_device_derived_while_it_was_apart_goes_when_they_meet(was_heard):
    simulation, a, b, c = soul_with(CLEAN | (TALK if was_heard else {"note.md": "a quokka\n"}), 3)
    simulation.partition(b)
    a.soul.forget("quokka", confirm=True)
    write(b, TALK | DERIVED)
    simulation.run(7200)
    simulation.heal()
    assert_clean(simulation, a, b, c)
    assert len(rules_of(a)) <= 4


def test_each_of_two_devices_that_were_apart_has_only_a_part_of_the_chain():
    simulation, a, b, c = soul_with(CLEAN | TALK, 3)
    simulation.partition(a)
    a.soul.forget("quokka", confirm=True)
    write(b, {FACTS: DERIVED[FACTS]})
    simulation.run(10)
    c.stop()
    simulation.heal()
    simulation.run(60)
    simulation.partition(c)
    c.start()
    write(c, DERIVED)
    simulation.heal()
    assert_clean(simulation, a, b, c)


@pytest.mark.parametrize("steps", range(0, 60, 6))
def test_a_crash_does_not_lose_the_trail(steps):
    simulation, a, b = soul_with(CLEAN | TALK)
    simulation.partition(b)
    a.soul.forget("quokka", confirm=True)
    write(b, DERIVED)
    simulation.run(5)
    b.interrupt(b.lose_power, after=steps)
    simulation.heal()
    simulation.run(30)
    b.cancel_interruptions()
    if not b.is_running:
        b.start()
    assert_clean(simulation, a, b)


def test_a_deep_and_wide_chain_takes_few_rules():
    simulation, a, b = soul_with(CLEAN | TALK)
    ids = [SAID, *(f"{number:016x}" for number in range(1, 1500))]
    chain = [item(own, "a wallaby", source) for source, own in pairwise(ids)]
    simulation.partition(b)
    a.soul.forget("quokka", confirm=True)
    write(b, {f"chain-{number}.jsonl": "".join(chain[number::30]) for number in range(30)})
    simulation.heal()
    assert_clean(simulation, a, b, expected=CLEAN | {f"chain-{number}.jsonl": "" for number in range(30)})
    assert len(rules_of(a)) <= 3


def test_what_was_made_from_a_file_can_be_made_again_from_what_is_left_of_it():
    simulation, a, b = soul_with({"USER.md": "- lives in Bonn\n- met a quokka\n"})
    user = file_id(a.process.core.replica.keys.tag("USER.md"))
    again = {FACTS: item(FACT, "Lives in Bonn", user), "SEED.md": seed(f"home:Bonn ^{FACT}")}
    write(a, again | {FACTS: again[FACTS] + item(OTHER_FACT, "Met a wallaby", user)})
    a.soul.forget("quokka", confirm=True)
    assert_clean(simulation, a, b, expected={"USER.md": "- lives in Bonn\n", FACTS: "", "SEED.md": seed()})
    write(b, again)
    assert_clean(simulation, a, b, expected={"USER.md": "- lives in Bonn\n", **again})


def test_an_entity_takes_what_was_made_from_the_graph():
    simulation, a, b = soul_with({GRAPH: entity("met a quokka")})
    a.soul.write("a.md", f"- tea\n- a wallaby ^{file_id(a.process.core.replica.keys.tag(GRAPH))}\n")
    a.soul.forget(entity="Anna", confirm=True)
    assert_clean(simulation, a, b, expected={GRAPH: "", "a.md": "- tea\n"})


@pytest.mark.parametrize("has_late_line", [False, True])
def test_a_person_who_was_known_from_nothing_else_leaves_no_name(has_late_line):
    bare = entity().replace("Anna", "Bob")
    page, person = "soul/relationships/wallaby.md", entity(f"is new ^{SAID}").replace("Anna", "wallaby")
    simulation, a, b = soul_with(CLEAN | TALK | {GRAPH: bare + person, page: f"- is new ^{SAID}\n"})
    a.soul.snapshot("spring")
    simulation.partition(b)
    a.soul.forget("quokka", confirm=True)
    if has_late_line:
        b.folder.write(page, f"- is new ^{SAID}\n- my own line\n")
    simulation.run(5)
    simulation.heal()
    if has_late_line:
        simulation.settle()
        assert a.soul.read(page).splitlines() == b.soul.read(page).splitlines() == [b"- my own line"]
        return
    assert_clean(simulation, a, b, expected=CLEAN | {GRAPH: bare})
    assert not any(device.process.core.replica.open(page).document.render() for device in (a, b))  # by its name
    assert page not in [change.path for device in (a, b) for change in device.soul.log(limit=1000)]


def test_an_old_copy_of_what_was_derived_is_erased_again():
    simulation, a, b = soul_with(CLEAN | TALK | DERIVED)
    a.soul.forget("quokka", confirm=True)
    simulation.settle()
    for path, text in DERIVED.items():
        b.folder.write(path, text)
    assert_clean(simulation, a, b)


@pytest.mark.parametrize("phrase", ["sources", "text", "feeling", "importance", "555", "777", "2031"])
def test_a_phrase_is_not_found_in_ids_or_bookkeeping(phrase):
    files = {
        FACTS: item(FACT, "Likes tea", OTHER_FACT, kind="feeling", since="2031-01-01T10:00:00Z", replaces=OTHER_FACT),
        CORE_PATH: memory("Tea.", OTHER_FACT),
        "a.md": f"- tea ^{CORE}\n",
        "SEED.md": seed(f"tea:daily ^{CORE}"),
    }
    simulation, a, b = soul_with(files | {"b.md": f"my {phrase}\n"})
    a.soul.forget(phrase, substring=True, confirm=True)
    assert_clean(simulation, a, b, expected=files)


def test_a_secret_that_looks_like_an_id_is_found():
    simulation, a, b = soul_with({FACTS: item(FACT, "0badc0ffee15", SAID), "a.md": "tea\nkey 0badc0ffee15\n"})
    a.soul.forget("0badc0ffee15", confirm=True)
    assert_clean(simulation, a, b, expected={FACTS: "", "a.md": "tea\n"})


@pytest.mark.parametrize("victim", [OTHER, OTHER_FACT, OTHER_CORE, "a file"])
@pytest.mark.parametrize("planted", [("a quokka",), ("a wallaby", SAID)], ids=["by the phrase", "by its source"])
def test_a_line_that_nobody_previewed_cannot_speak_for_something_else(victim, planted):
    simulation, a, b = soul_with(CLEAN | TALK)
    note = file_id(a.process.core.replica.keys.tag("people/anna.md"))
    kept = {f"memories/core/2026-04-01-{OTHER_CORE}.md": "Tea.\n", "a.md": f"- tea ^{OTHER_CORE}\n- Anna ^{note}\n"}
    write(a, kept)
    simulation.settle()
    simulation.partition(b)
    a.soul.forget("quokka", confirm=True)
    b.soul.write("planted.jsonl", item(note if victim == "a file" else victim, *planted))
    b.soul.write("b.md", header := f"---\nsources: [{SAID}]\n---\nMy own notes\n")
    simulation.heal()
    assert_clean(simulation, a, b, expected=CLEAN | kept | {"planted.jsonl": "", "b.md": header})


def rule_for(subject, **options):
    phrase = Phrase.of(subject.encode(), b"salt")
    return Rule("text", 0, "", salt=b"salt", length=phrase.length, digest=phrase.digest, sieve=phrase.sieve, **options)


@pytest.mark.parametrize(("subject", "path", "text", "goes"), VECTORS["cases"])
def test_the_cases_that_the_phone_shares(subject, path, text, goes):
    rest, _ = rule_for(subject, provenance=True, gone=tuple(VECTORS["gone"])).apply(path, text.encode())
    assert rest in (None, b"") if goes else rest == text.encode()


def test_a_rule_of_the_first_release_takes_just_the_lines_with_its_phrase():
    content = memory("a quokka\ntea", SAID).encode()
    assert rule_for("quokka").apply(CORE_PATH, content)[0] == memory("tea", SAID).encode()
    assert b"importance" not in rule_for("importance").apply(CORE_PATH, content)[0]
