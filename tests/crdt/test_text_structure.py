"""A line keeps its parent, and blocks of code and tables stay whole, whichever device saves first."""

from itertools import accumulate

import pytest

from tests.crdt.devices import Device, diverge, merge, outcomes, sync

MIRA, JONAS, ZOE = "- Mira\n  - likes figs\n", "- Jonas\n  - likes plums\n", "- Zoe\n  - rows\n  - sings\n  - paints\n"
NUTS = "  - is allergic to nuts\n"
TABLE = "| who | age |\n| --- | --- |\n| Ann | 3 |\n"


def streamed(base, text):
    return list(accumulate(text.splitlines(keepends=True), initial=base or ""))[1:]


@pytest.mark.parametrize(
    ("base", "inner", "outer"),
    [
        (MIRA, NUTS, JONAS),
        (MIRA, "    - only dried\n", NUTS),
        ("1. Mira\n", "\t- likes figs\n", "2. Jonas\n"),
        (MIRA, "\n  A second paragraph.\n", JONAS),
        ("## People\n- Mira\n", "- Jonas\n", "## Places\n- Oslo\n"),
        ("## People\n", "\n### Mira\n\nfigs\n", "\n## Places\n\nOslo\n"),
        (TABLE, "| Bo | 4 |\n", "\nA remark.\n"),
        (TABLE, "| Bo | 4 |\n", "- a remark\n"),
    ],
)
@pytest.mark.parametrize("rest", ["", "\n# End\n"])
def test_an_added_line_stays_under_its_parent(base, inner, outer, rest):
    assert outcomes(base + rest, [base + inner + rest], [base + outer + rest]) == {(base + inner + outer + rest,)}


def test_it_does_so_in_steps_in_new_files_and_in_yaml():
    expected = {(MIRA + NUTS + JONAS,)}
    assert outcomes(MIRA, [MIRA + NUTS], streamed(MIRA, JONAS)) == expected
    assert outcomes(None, [MIRA + NUTS], [MIRA + JONAS]) == expected
    assert outcomes(MIRA, [MIRA + NUTS], [MIRA + JONAS], path="people.yaml") == expected


def test_each_of_two_runs_keeps_its_children():
    for text, *conflicts in outcomes(MIRA, [MIRA + NUTS + ZOE], [MIRA + "  - swims\n" + JONAS]):
        mira, *others = text.removeprefix("- ").split("\n- ")
        assert "nuts" in mira and "swims" in mira and len(others) == 2 and not conflicts
        assert JONAS in text and ZOE in text


def test_a_child_stays_when_the_line_above_is_rewritten_or_deleted():
    dates = MIRA.replace("figs", "dates")
    assert outcomes(MIRA, [MIRA + NUTS], [dates + JONAS]) == {(dates + NUTS + JONAS,)}
    assert outcomes(MIRA, [MIRA + NUTS], ["- Mira\n" + JONAS]) <= {("- Mira\n" + NUTS + JONAS,)}


@pytest.mark.parametrize(
    ("block", "grown"),
    [
        (MIRA, MIRA + NUTS),
        (MIRA, MIRA + NUTS + "    - badly\n"),
        ("- Mira\n", "- Mira\n" + NUTS),
        ("```sh\nls\n```\n", "```sh\nls\npwd\n```\n"),
        (TABLE, TABLE + "| Bo | 4 |\n"),
    ],
)
def test_an_added_line_follows_its_moved_parent(block, grown):
    assert outcomes(block + ZOE, [grown + ZOE], [ZOE + block]) == {(ZOE + grown,)}


def test_an_added_line_follows_a_parent_that_is_cut_and_then_pasted():
    assert outcomes(MIRA + ZOE, [MIRA + NUTS + ZOE], [ZOE, ZOE + MIRA]) == {(ZOE + MIRA + NUTS,)}


def test_an_added_line_follows_its_moved_section():
    now, later = "## Now\n- dig\n", "## Later\n- reap\n- rest\n- sell\n"
    assert outcomes(now + later, [now + "- sow\n" + later], [later + now]) == {(later + now + "- sow\n",)}


def test_an_added_line_does_not_follow_its_moved_neighbour():
    page = "## Todo\n{}## Done\n- reap\n- rest\n{}".format
    assert outcomes(page("- dig\n", ""), [page("- dig\n- sow\n", "")], [page("", "- dig\n")]) == {
        (page("- sow\n", "- dig\n"),)
    }


def test_a_child_in_the_place_of_a_deleted_line_does_not_follow_that_line():
    base, grown = "- Ann\n- Cy\n- Bob\n", "- Ann\n- Cy\n  - likes tea\n"
    assert outcomes(base, [grown], ["- Bob\n- Ann\n- Cy\n"]) == {(grown,)}


def test_a_child_of_a_replaced_line_is_a_conflict_but_not_that_of_a_reworded_one():
    assert outcomes(MIRA, [MIRA + NUTS], [JONAS]) == {(JONAS + NUTS, (b"", NUTS[:-1].encode()))}
    longer = MIRA.replace("Mira", "Mira Kovacs")
    assert outcomes(MIRA, [MIRA + NUTS], [longer]) == {(longer + NUTS,)}


def test_a_child_of_a_deleted_line_is_a_conflict():
    assert outcomes(JONAS + MIRA, [JONAS + MIRA + NUTS], [JONAS]) == {(JONAS + NUTS, (b"", NUTS[:-1].encode()))}
    for choice, text in enumerate([JONAS, JONAS + NUTS]):
        device = merge(JONAS + MIRA, JONAS, JONAS + MIRA + NUTS)
        device.resolve(choice)
        assert (device.text, device.rivals) == (text, [])


@pytest.mark.parametrize("base", ["# Monday\n", None])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("```sh\nls\n```\n", "```sh\npwd\n```\n"),
        ("```sh\nls\n```\n", "```py\nls\n```\n"),
        ("| a |\n|---|\n| 1 |\n", "| a |\n|:-:|\n| 2 |\n"),
    ],
)
@pytest.mark.slow
def test_blocks_stay_whole_however_they_are_saved(base, left, right):
    start = base or ""
    whole = {(start + left + right,), (start + right + left,)}
    assert outcomes(base, streamed(base, left), streamed(base, right)) <= whole
    assert outcomes(base, streamed(base, left), [start + right]) <= whole
    assert outcomes(base, [start + left], [start + right]) <= whole or left[0] == "|"


def test_streamed_tables_keep_the_blank_line_between_them():
    base, left, right = "# Monday\n", "\n| a |\n|---|\n", "\n| b |\n|---|\n"
    for text, *_ in outcomes(base, streamed(base, left), streamed(base, right)):
        assert left[1:] in text and right[1:] in text and "|---|\n| " not in text


def test_a_line_that_is_moved_under_a_deleted_parent_is_listed():
    base, moved = MIRA + ZOE, MIRA + "  - paints\n" + ZOE.removesuffix("  - paints\n")
    for _, *conflicts in outcomes(base, [moved], [ZOE]):
        assert conflicts == [(b"", b"  - paints")]


def test_a_line_stays_under_its_parent_when_the_one_above_it_has_gone_and_another_parent_has_come():
    results = outcomes(MIRA, [MIRA + NUTS], ["- Mira\n", "- Mira\n" + JONAS])
    assert results == {("- Mira\n" + NUTS + JONAS,)}


def test_a_line_that_goes_to_the_next_parent_takes_no_neighbour_along():
    moved = "- Mira\n- Jonas\n  - likes figs\n  - likes plums\n"
    results = outcomes(MIRA + JONAS, [moved], [MIRA + NUTS + JONAS])
    assert results == {(moved.replace("- Mira\n", "- Mira\n" + NUTS),)}


def test_a_line_stays_under_a_parent_that_one_device_rewrote_twice():
    first, second = diverge(JONAS + "- Mira\n", JONAS + "- Mira Holt\n", JONAS + "- Mira\n")
    second.id = first.id
    first.save(JONAS + "- Mira Holt\n" + NUTS), second.save(JONAS + "- Mira Berg\n")
    assert sync(first, second).text == JONAS + "- Mira Berg\n" + NUTS


def test_a_line_under_the_rival_that_another_device_removes_is_listed():
    left = merge("- Mira\n", "- Mira Holt\n", "- Mira Berg\n")
    right = left.clone()
    left.save("- Mira Holt\n" + NUTS + "- Mira Berg\n"), right.save("- Mira Berg\n")
    assert sync(left, right).rivals == [[NUTS.rstrip().encode(), b""]]


def test_a_new_parent_from_an_old_copy_takes_no_line_from_another():
    renamed = ZOE.replace("Zoe", "Zoe Holt")
    device = Device("note.md", JONAS + ZOE, renamed + JONAS)
    device.absorb("- Mira\n" + JONAS + ZOE)
    assert device.text == renamed + "- Mira\n" + JONAS


def test_a_sentence_that_two_devices_put_back_in_different_places_stands_once():
    long = "It was a long winter, " + "and the sky lay low on the roofs, " * 5 + "and we stayed in."
    left = Device("note.md", f"{long} Ada came. Bo sang. We ate.\n", f"{long} Bo sang. We ate.\n")
    right = left.clone()
    left.save(f"{long} Ada came. Bo sang. We ate.\n"), right.save(f"{long} Bo sang. We ate. Ada came.\n")
    assert sync(left, right).text.count("Ada came") == 1


def test_a_line_does_not_follow_its_neighbour_to_another_parent():
    base, moved = MIRA + ZOE, ZOE + MIRA
    steps = [moved, ZOE + "  - likes figs\n- Mira\n"]
    for text, *_ in outcomes(base, ["- Jonas\n" + MIRA + ZOE, *("- Jonas\n" + s for s in steps)], [MIRA + NUTS + ZOE]):
        assert "- Mira\n" + NUTS in text


@pytest.mark.parametrize("added", [NUTS, "  - likes pears\n"])
def test_a_line_that_takes_the_place_of_the_next_parent_stays_under_its_own(added):
    for text, *_ in outcomes(MIRA + JONAS, [MIRA + added], [MIRA + ZOE + JONAS]):
        assert text == MIRA + added + ZOE


def test_a_child_that_stays_behind_its_moved_parent_is_no_rewrite_of_the_one_that_it_replaced():
    base = MIRA + ZOE + JONAS
    assert outcomes(base, [JONAS + MIRA + ZOE], ["- Jonas\n" + MIRA + ZOE + "  - likes pears\n"]) == {
        ("- Jonas\n" + MIRA + ZOE + "  - likes pears\n",)
    }


def test_a_line_that_is_put_back_in_the_place_of_another_takes_its_rewrite_along():
    steps = [ZOE, "- Ana\n  - hums\n" + ZOE, MIRA + ZOE]
    rewritten = "- Mira\n  - likes figs a lot\n"
    assert outcomes(ZOE + MIRA, steps, [ZOE + rewritten]) == {(rewritten + ZOE,)}


def test_a_rewrite_under_a_deleted_parent_stays_listed_when_the_old_wording_returns_beside_it():
    rewritten = "- Mira\n  - likes figs a lot\n"
    steps = [JONAS + rewritten, JONAS + rewritten + "  - likes figs\n"]
    for text, *conflicts in outcomes(JONAS + MIRA, steps, [JONAS]):
        listed = b"\n".join(side for sides in conflicts for side in sides).decode()
        assert set(text.splitlines()) - set(JONAS.splitlines()) == {"  - likes figs a lot", "  - likes figs"}
        assert set(listed.splitlines()) - {""} == {"  - likes figs a lot", "  - likes figs"}


@pytest.mark.parametrize("kept", ["- Mira K.\n", "- Mira L.\n"])
def test_the_lines_under_a_dropped_rival_go_to_the_chosen_one(kept):
    device = merge(MIRA + JONAS, *(MIRA.replace("Mira", name) + JONAS for name in ("Mira K.", "Mira L.")))
    device.save("- Mira K.\n" + NUTS + JONAS + "- Mira L.\n  - likes figs\n")
    device.resolve([rival + b"\n" for rival in device.rivals[0]].index(kept.encode()))
    mira, jonas = sorted(("\n" + device.text).split("\n- ")[1:], reverse=True)
    assert f"- {jonas.strip()}\n" == JONAS
    assert set(f"- {mira}".splitlines(keepends=False)) == {kept[:-1], NUTS[:-1], "  - likes figs"}


def test_choosing_the_deletion_of_a_parent_lists_what_was_added_under_it():
    device = merge(JONAS + MIRA, JONAS, JONAS + MIRA.replace("Mira", "Mira K.") + NUTS)
    device.resolve(device.rivals[0].index(b""))
    assert [sorted(sides) for sides in device.rivals] == [[b"", NUTS[:-1].encode()]]


def test_a_child_is_no_rewrite_of_a_like_parent_that_stood_in_its_place():
    base, hums = MIRA + ZOE + "- Jonas from Oslo\n", "  - hums songs from Oslo\n"
    for text, *_ in outcomes(base, [MIRA + ZOE + hums], ["- Jonas from Oslo\n" + MIRA + ZOE]):
        assert text == MIRA + ZOE + hums
