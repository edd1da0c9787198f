"""A stale save whose own edit looks like the change that it missed."""

import json

import pytest

from tests.sync.replica.test_stale_saves import NOTE, Pair, entities


def saved_over(path, read, theirs, ours):
    pair = Pair({path: read})
    pair.arrive(path, theirs)
    return pair.save(path, ours), pair.laptop.soul.conflicts()


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("- मीरा का काम", "- मारी की कीमा"),
        ("- 10:02 heartbeat is ok", "- 10:03 heartbeat is ok"),
        ("[2026-03-01 10:02] backup of the notes done", "[2026-03-02 10:02] backup of the notes done"),
    ],
    ids=["other vowels", "another time", "another day"],
)
def test_a_line_that_is_only_alike_stays(theirs, ours):
    text, conflicts = saved_over("log.md", NOTE, f"{NOTE}{theirs}\n", f"{NOTE}{ours}\n")
    assert (sorted(text.splitlines()), conflicts) == (sorted([*NOTE.splitlines(), theirs, ours]), [])


def test_the_same_words_in_another_order_prove_nothing():
    _, (conflict,) = saved_over("a.md", NOTE, NOTE + "- Mira owes Jonas five\n", NOTE + "- Jonas owes Mira five\n")
    assert "Mira owes Jonas" in conflict.versions[0].text


@pytest.mark.parametrize(
    ("path", "read", "item"),
    [
        ("people.yaml", "people:\n  - name: Mira\n", "  - name: {}\n    likes:\n      - tea\n"),
        ("headings.md", "## Mira\n- likes tea\n", "\n## {}\n- likes tea\n- met today\n"),
        ("people.md", "# People\n- Mira\n", "- {}\n  - likes tea\n"),
    ],
)
def test_equal_lines_under_two_new_parents_stay_with_both(path, read, item):
    ada, bob = item.format("Ada"), item.format("Bob")
    text, conflicts = saved_over(path, read, read + ada, read + bob)
    assert (text in (read + ada + bob, read + bob + ada), conflicts) == (True, [])


@pytest.mark.parametrize(
    ("path", "read"), [("a.json", '{"notes": []}'), ("memory.jsonl", entities("Mira"))], ids=["json", "graph"]
)
def test_strings_that_start_alike_both_stay(path, read):
    theirs, ours = (read.replace("[]", f'["likes tea, milk, sugar, and {word}"]') for word in ("herons", "otters"))
    text, conflicts = saved_over(path, read, theirs, ours)
    assert (text.count("herons"), text.count("otters"), conflicts) == (1, 1, [])


def test_a_save_that_indents_json_anew_undoes_no_deletion():
    text, _ = saved_over("a.json", '{"a":1,"b":2}', '{"a":1}', json.dumps({"a": 1, "b": 2, "c": 3}, indent=2))
    assert json.loads(text) == {"a": 1, "c": 3}


def test_equal_numbers_in_a_list_do_not_show_that_its_new_item_was_seen():
    def plan(*steps):
        return "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1))

    read, theirs, ours = ("dig", "sow", "water"), ("dig", "feed", "sow", "water"), ("buy", "dig", "sow", "water")
    text, conflicts = saved_over("plan.md", plan(*read), plan(*theirs), plan(*ours))
    assert ([line[3:] for line in text.splitlines()], conflicts) == (["buy", "dig", "feed", "sow", "water"], [])


@pytest.mark.parametrize(
    ("path", "row"), [("a.csv", "{},green tea,Pune\n"), ("a.jsonl", '{{"role": "user", "kind": "note", "of": "{}"}}\n')]
)
def test_rows_that_differ_in_one_cell_both_stay(path, row):
    read, theirs, ours = "first\n", row.format("Mira"), row.format("Jonas")
    text, conflicts = saved_over(path, read, read + theirs, read + ours)
    assert (text.count(theirs), text.count(ours), conflicts) == (1, 1, [])


@pytest.mark.parametrize(
    ("path", "form", "fact"),
    [
        ("a.md", "## Mira\n- tea\n@1\n## Jonas\n- chess\n@2", "- has a dog\n"),
        ("a.md", "- Mira\n  - tea\n@1- Jonas\n  - chess\n@2", "  - has a dog\n"),
        ("a.json", '{"Mira": {@1}, "Jonas": {@2}}', '"pet": "dog"'),
        ("memory.jsonl", entities("Mira").replace("[]", "[@1]") + entities("Jonas").replace("[]", "[@2]"), '"a dog"'),
    ],
)
def test_the_same_fact_under_another_parent_is_not_silently_taken_for_a_move(path, form, fact):
    def filled(first, second):
        return form.replace("@1", first).replace("@2", second)

    pair = Pair({path: filled("", "")})
    pair.arrive(path, filled(fact, ""))
    text = pair.save(path, filled("", fact))
    assert (pair.follow_the_notice() if path == "a.md" else text) == filled(fact, fact)


def test_a_new_task_may_be_moved_to_those_that_are_done():
    pair = Pair({"a.md": "# Todo\n- dig\n# Done\n- buy\n"})
    pair.arrive("a.md", "# Todo\n- dig\n- sow beans\n# Done\n- buy\n")
    saved = "# Todo\n- dig\n# Done\n- buy\n- sow beans\n"
    assert (pair.save("a.md", saved), pair.is_quiet) == (saved, True)


def test_a_new_line_may_be_indented_under_the_one_above():
    pair = Pair({"a.md": "# People\n- Mira\n- old\n"})
    pair.arrive("a.md", "# People\n- Mira\n- has a dog\n- old\n")
    saved = "# People\n- Mira\n  - has a dog\n"
    assert (pair.save("a.md", saved), pair.is_quiet) == (saved, True)
