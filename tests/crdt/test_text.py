"""What users expect of merged text files."""

import gc
import itertools
import json
import random

import pytest

from soulchain_crdt import Document, File, Stamp
from soulchain_crdt.kind import Change
from soulchain_crdt.rows import Rows
from soulchain_crdt.text import diff, fold
from tests.crdt.devices import Device, assert_once, diverge, merge, sync

NOTES = "# Notes\n\n- likes tea\n- lives in Paris\n- Status: ok\n\n## Work\n- uses vim\n- team of 4\n"
WITH_FACT = NOTES.replace("- uses", "- new fact\n- uses")
CITIES = ["Berlin", "Madrid", "Lisbon", "Boston", "Dublin"]
PROSE = " ".join(f"Sentence {letter} is about one fairly long matter." for letter in "abcdef")
PAGE = f"# T\n{PROSE}\nend\n"

several_devices = pytest.mark.parametrize("count", [2, 3, 5])


def section(city):
    return f"\n## {city}\n- did the {city} thing\n- Status: ok\n"


def living_in(*cities):
    return diverge(NOTES, *(NOTES.replace("Paris", city) for city in cities))


@several_devices
@pytest.mark.parametrize("base", [NOTES, None], ids=["appended", "created"])
def test_concurrent_sections_stay_whole(base, count):
    sections = [section(city) for city in CITIES[:count]]
    result = merge(base, *(NOTES + each for each in sections))
    assert result.text in {NOTES + "".join(order) for order in itertools.permutations(sections)}
    assert result.rivals == []


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("\n## 09:00\n- Status: ok\n- on the train\n", "\n## 09:05\n- Status: ok\n- at home\n"),
        ("- a\n- Status: ok\n", "- b\n- Status: ok\n"),
        ("- type: fact\n  text: likes tea\n", "- type: fact\n  text: has a cat\n"),
    ],
)
def test_appends_with_equal_lines_stay_whole(left, right):
    base = "# Monday\n\n## 08:00\n- Status: ok\n"
    assert merge(base, base + left, base + right).text in (base + left + right, base + right + left)


@pytest.mark.parametrize("end", ["", "\n"])
def test_appends_without_a_final_newline_do_not_run_together(end):
    result = merge("- one" + end, "- one\n- left", "- one\n- right")
    assert sorted(result.text.split("\n")) == ["- left", "- one", "- right"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_appended_line_stays_in_its_section(order):
    sides = [NOTES + section("Oslo"), NOTES + "- new\n"][::order]
    assert merge(NOTES, *sides).text == NOTES + "- new\n" + section("Oslo")


@pytest.mark.parametrize("order", [1, -1])
def test_an_append_stays_after_an_edited_line(order):
    edited = NOTES.replace("of 4", "of 5")
    assert merge(NOTES, *[edited, NOTES + "- new\n"][::order]).text == edited + "- new\n"


def test_racing_appends_all_land_once():
    rng, devices = random.Random(2), diverge("# Monday\n", "# Monday\n", "# Monday\n")
    lines = [f"- line {n}\n" for n in range(200)]
    for device, line in zip(itertools.cycle(devices), lines):
        device.save(device.text + line)
        if rng.random() < 0.3:
            rng.choice(devices).document.apply(rng.choice(devices).document.state())
    assert_once(sync(*devices).text, *lines)


def test_a_daily_file_made_twice_has_one_heading():
    result = merge(None, "# Monday\n\n- on the train\n", "# Monday\n\n- at home\n")
    assert_once(result.text, "# Monday\n\n", "- on the train\n", "- at home\n")


@several_devices
def test_identical_copies_coincide(count):
    assert merge(None, *[NOTES + PAGE] * count).text == NOTES + PAGE


def test_diverged_copies_interleave():
    page = "# Memory\n\n## People\n- likes tea\n{}\n## Places\n- lives by the sea\n{}".format
    sister, oslo = "- has a sister\n", "- visited Oslo\n"
    assert merge(None, page(sister, ""), page("", oslo)).text == page(sister, oslo)
    joined = Device("note.md", page(sister, ""))
    joined.absorb(page("", oslo))
    assert joined.text == page(sister, oslo)


@pytest.mark.parametrize("age", range(6))
def test_a_copy_of_any_age_changes_nothing(age):
    history = [NOTES, WITH_FACT, WITH_FACT + section("Oslo"), NOTES + section("Oslo") + section("Rome")]
    history.append(history[-1] + PAGE)
    history.append(history[-1].replace("- likes tea\n", "").replace("Paris", "Bern"))
    assert Device("note.md", *history).absorb(history[age]) is None
    assert sync(Device("note.md", *history), Device("note.md", history[age])).text == history[-1]


def test_a_copy_taken_after_a_heading_or_a_sentence_changed_doubles_nothing():
    renamed = (NOTES + PAGE).replace("Work", "Job").replace("Sentence c", "Third")
    device = Device("note.md", NOTES + PAGE, renamed)
    assert device.absorb(NOTES + PAGE) is None
    device.absorb(renamed.replace("matter.\n", "matter. One more.\n") + section("Oslo"))
    assert device.text == renamed.replace("matter.\n", "matter. One more.\n") + section("Oslo")


@pytest.mark.parametrize("now", [PAGE, "# T\nend\n"], ids=["sentences", "paragraph"])
def test_a_copy_brings_back_no_sentence_that_was_added_and_deleted(now):
    longer = PAGE.replace("\nend", "".join(f" Then guest {name} came." for name in "ABCDEFGH") + "\nend")
    assert Device("note.md", PAGE, longer, now).absorb(longer) is None


def test_a_deletion_that_races_the_first_meeting_holds():
    a, b = diverge(None, NOTES + "- a\n", NOTES + "- b\n")
    b.save(b.text.replace("- likes tea\n", ""))
    assert "likes tea" not in sync(a, b).text


@several_devices
@pytest.mark.parametrize("have_met", [True, False])
def test_an_identical_edit_lands_once_and_is_deleted_once(have_met, count):
    devices = diverge(NOTES, *[WITH_FACT] * count)
    if have_met:
        assert sync(*devices).text == WITH_FACT
    devices[0].save(NOTES)
    assert sync(*devices).text == NOTES
    devices[1].save(NOTES + "- more\n")
    assert b"new fact" not in devices[1].document.state()


def test_a_line_moved_by_both_stands_once():
    tea = "- likes tea\n"
    rest = NOTES.replace(tea, "")
    assert_once(merge(NOTES, rest + tea, rest.replace("- team", tea + "- team")).text, tea)


def test_a_deleted_line_can_come_back_any_number_of_times():
    device = Device("note.md", *[NOTES, WITH_FACT] * 100)
    assert (device.clone().text, device.document.caveat()) == (WITH_FACT, None)


def test_deleted_text_leaves_the_state():
    writer, reader = Device(), Device()
    for text in ("日記 😀\n" + NOTES + PAGE, "日記 😀\n" + PAGE.replace("Sentence c", "Third")):
        reader.document.apply(writer.save(text))
    for state in (writer.document.state(), reader.document.state()):
        assert b"Paris" not in state and b"Sentence c" not in state and b"Sentence d" in state


@several_devices
def test_rival_lines_all_stand_and_are_listed_until_one_is_edited(count):
    devices = living_in(*CITIES[:count])
    rivals = [f"- lives in {city}" for city in CITIES[:count]]
    assert_once(sync(*devices).text, *rivals)
    (conflict,) = devices[0].document.conflicts()
    assert conflict.where == "line 4"
    assert [(r.stamp.device, r.content.decode()) for r in conflict.rivals] == [
        (device.id, rival) for device, rival in zip(devices, rivals, strict=True)
    ]
    devices[0].save(devices[0].text + "- elsewhere\n")
    assert devices[0].document.conflicts() == [conflict]
    devices[0].save(devices[0].text.replace("Berlin", "Berlin, once"))
    assert sync(*devices).rivals == []


def test_a_line_rewritten_often_before_the_meeting_is_still_a_conflict():
    a, b = living_in("Berlin", "Madrid")
    b.save(b.text.replace("Madrid", "Lisbon"))
    assert sync(a, b).rivals == [[b"- lives in Berlin", b"- lives in Lisbon"]]


@pytest.mark.parametrize(("choice", "kept"), [(0, "Berlin"), (1, "Madrid"), (None, "Berlin\n- lives in Madrid")])
def test_resolving_keeps_the_choice(choice, kept):
    devices = living_in("Berlin", "Madrid")
    sync(*devices).resolve(choice)
    assert (sync(*devices).text, devices[1].rivals) == (NOTES.replace("Paris", kept), [])


@pytest.mark.parametrize(("choices", "conflicts"), [((0, 1), 1), ((1, 1), 0)])
def test_concurrent_choices_never_cancel_out(choices, conflicts):
    devices = living_in("Berlin", "Madrid")
    sync(*devices)
    for device, choice in zip(devices, choices, strict=True):
        device.resolve(choice)
    assert_once(sync(*devices).text, *{CITIES[choice] for choice in choices})
    assert len(devices[0].rivals) == conflicts


@several_devices
def test_sentences_of_one_paragraph_merge(count):
    result = merge(
        PAGE, *(PAGE.replace(f"{letter} is about one", f"{letter} is about two") for letter in "abcde"[:count])
    )
    assert (result.text, result.rivals) == (PAGE.replace("one", "two", count), [])


def test_a_device_may_rewrite_both_sides_of_a_conflict():
    a, b = living_in("Berlin", "Madrid")
    sync(a, b)
    for old, new in (("Berlin", "Bonn"), ("Madrid", "Malaga")):
        b.document.apply(a.save(a.text.replace(old, new)))
    assert "Bonn" in b.text and "Malaga" in b.text
    assert not b.document.is_raw()


TWINS = f"{PROSE} Ann came.\n{PROSE} Bo came. Cy came.\n"


@pytest.mark.parametrize("gone", [" Ann came.", " Bo came."])
def test_paragraphs_that_share_sentences_are_told_apart(gone):
    longer = TWINS.replace("\n", " It rained.\n")
    assert merge(TWINS, longer, TWINS.replace(gone, "")).text == longer.replace(gone, "")


def test_a_copy_adds_to_the_right_one_of_paragraphs_that_share_sentences():
    device = Device("note.md", TWINS)
    device.absorb(copy := TWINS.replace("Ann came.", "Ann came. She left."))
    assert device.text == copy


def test_rival_sentences_are_a_conflict():
    result = merge(PAGE, PAGE.replace("Sentence c", "This"), PAGE.replace("Sentence c", "That"))
    assert result.rivals == [[b"This is about one fairly long matter.", b"That is about one fairly long matter."]]
    result.resolve(1)
    assert result.text == PAGE.replace("Sentence c", "That")


def test_lines_added_around_an_edited_paragraph_stay_around_it():
    around = PAGE.replace("T\n", "T\nbefore\n").replace("\nend", "\nafter\nend")
    assert merge(PAGE, around, PAGE.replace("Sentence a", "First")).text == around.replace("Sentence a", "First")


def test_an_edited_sentence_outlives_its_deleted_paragraph():
    result = merge(PAGE, "# T\nend\n", PAGE.replace("Sentence c", "Third"))
    assert result.text == "# T\nThird is about one fairly long matter.\nend\n"


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("log.jsonl", json.dumps({"text": PROSE})),
        ("note.md", json.dumps({"text": PROSE})),
        ("note.md", f"| 1 | {PROSE} |"),
        ("note.md", f"```\n{PROSE}\n```"),
        ("note.md", f"    {PROSE}"),
        ("script.py", f"say('{PROSE}')"),
        ("table.csv", f"1,{PROSE}"),
    ],
)
def test_only_prose_splits_into_sentences(path, page):
    left, right = page.replace("Sentence a", "First"), page.replace("Sentence f", "Last")
    assert {*left.split("\n"), *right.split("\n")} == set(merge(page, left, right, path=path).text.split("\n"))


def test_a_save_from_a_stale_read_keeps_what_arrived_since():
    stale, current = diverge(NOTES, NOTES, WITH_FACT.replace("- likes tea\n", ""))
    expected = current.text.replace("Paris", "Rome")
    current.document.apply(stale.save(NOTES.replace("Paris", "Rome")))
    assert current.text == expected


@pytest.mark.parametrize("line", ["- line {}\n", "- always the same\n"])
def test_a_file_too_long_for_one_diff_merges_with_small_updates(line, monkeypatch):
    monkeypatch.setattr(diff, "_PAIRS_MAX", 10_000)
    text = "".join(line.format(n) for n in range(3000))
    a, b = diverge(text, text, text + "- last\n")
    assert len(a.save(f"- first\n{text[:-1]} too\n")) < 600
    assert sync(a, b).text == f"- first\n{text[:-1]} too\n- last\n"


def test_many_scattered_deletions_arrive():
    lines = [f"- é {n}\n" for n in range(200)]
    writer = Device("note.md", "".join(lines))
    reader = writer.clone()
    assert reader.text == writer.text
    reader.document.apply(writer.save("".join(lines[::3])))
    assert reader.text == writer.clone().text == "".join(lines[::3])
    assert "- é 100".encode() not in reader.document.state()


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(fold, "EDITS_KEPT", 20)


def tick(device, count):
    for n in range(count):
        device.save(device.text.replace(device.text.split("\n")[3], f"- lives at number {n}"))


@pytest.mark.usefixtures("short_memory")
@pytest.mark.slow
def test_a_file_rewritten_all_day_stops_growing():
    device = Device("note.md", NOTES)
    tick(device, 2000)
    assert len(device.document.state()) < 8000


@pytest.mark.usefixtures("short_memory")
def test_an_edit_from_before_a_fold_lands_by_its_neighbour():
    busy, away = diverge(NOTES, NOTES, WITH_FACT.replace("Paris", "Rome"))
    tick(busy, 200)
    assert sync(busy, away).text == WITH_FACT.replace("Paris", "Rome\n- lives at number 199")


@pytest.mark.usefixtures("short_memory")
def test_an_open_conflict_outlives_folds():
    device = merge(NOTES, NOTES.replace("vim", "emacs"), NOTES.replace("vim", "nano"))
    conflicts = device.document.conflicts()
    tick(device, 200)
    assert device.clone().document.conflicts() == conflicts != []


@pytest.mark.parametrize("later", ["glad\n", "fine\n", "calm\n", "tired\n", "fine\nthanks\n", ""])
def test_of_one_devices_rival_lines_the_later_shows_and_the_other_stays_listed(later):
    """As when two agents save copies of one version, or the device was restored from a backup."""
    laptop = Device("note.md", "# Mood\ncalm\nend\n")
    other = laptop.clone()
    other.id = laptop.id
    laptop.save("# Mood\ntired\nend\n")
    laptop.save("# Mood\nsleepy\nend\n")
    other.save("# Mood\nglad\nend\n")
    assert (sync(laptop, other).text, laptop.rivals) == ("# Mood\nglad\nend\n", [[b"sleepy", b"glad"]])
    editor = laptop.clone()
    editor.save(f"# Mood\n{later}end\n")
    editor.document.purge(editor.stamp())
    assert (sync(editor, laptop).rivals[0][0], editor.document.is_raw()) == (b"sleepy", False)
    editor.resolve(0)
    assert_once(editor.text, "sleepy")
    assert editor.rivals == []


def rewritten_twice_in_format_1():
    device = Device()
    first, second, third = (f"{time:012x}{device.id}" for time in (1, 2, 3))
    rows = [f"!v1{third} kind", f"@1{first} > heading_,calm____,end_____ ", "+heading_ # Mood", "+end_____ end"]
    rows += [f"@2{second} <calm____ sleepy______ calm____", "+sleepy______ sleepy"]
    rows += [f"@2{third} <calm____ glad________ calm____", "+glad________ glad"]
    device.document.apply(Rows(1).write(Change(rows)))
    return device


def test_in_format_1_the_later_of_one_devices_rival_lines_shows_and_the_other_is_listed():
    device = rewritten_twice_in_format_1()
    assert device.text == "# Mood\nglad\nend"
    device.save("# Mood\nglad\nend\nmore\n")
    device.document.purge(device.stamp())
    assert device.rivals == [[b"sleepy", b"glad"]]


@pytest.mark.parametrize(("choice", "mood"), [(0, "sleepy"), (1, "glad"), (None, "glad")])
def test_a_hidden_rival_of_format_1_can_be_chosen(choice, mood):
    device = rewritten_twice_in_format_1()
    device.resolve(choice)
    assert (device.text, device.rivals) == (f"# Mood\n{mood}\nend", [])
    device.save("# Mood\nend\n")
    assert b"sleepy\n" not in device.document.state()


@pytest.mark.parametrize("edited", ["# Mood\nend\n", "# Mood\nfine\nthanks\nend\n"])
def test_editing_the_line_that_shows_settles_a_hidden_rival_of_format_1(edited):
    device = rewritten_twice_in_format_1()
    device.save(edited)
    assert (device.rivals, device.document.is_raw()) == ([], False)
    assert b"sleepy\n" not in device.document.state()


def test_a_dropped_document_needs_no_collection_of_garbage():
    document, text = Document("log.md", 1), b"# Log\n"
    for n in range(20):
        text += b"- line %d\n" % n
        document.save(File(text), Stamp(n + 1, "0" * 16))
    gc.collect()
    del document
    assert gc.collect() == 0
