"""A line or sentence stays itself when it is moved, put back or split off, or reaches devices in different steps."""

import pytest

from soulchain_crdt.text import removals
from tests.crdt.devices import Device, assert_once, diverge, merge, merge_steps, outcomes, sync

SENTENCES = [f"Sentence {letter} is about one fairly long matter." for letter in "abcdef"]
PROSE = " ".join(SENTENCES)


def items(words):
    return "".join(f"- {word}\n" for word in words.split())


def lists(*texts):
    return [*map(items, texts)]


def test_a_deletion_holds_against_a_sort():
    assert outcomes(items("c a d b"), lists("a b c d"), lists("a d")) == {(items("a d"),)}


@pytest.mark.parametrize("line", "abcd")
def test_an_edit_follows_a_sort(line):
    sides = lists("a b c d"), lists("c a d b".replace(line, f"{line}1"), "c a d b".replace(line, f"{line}2"))
    assert outcomes(items("c a d b"), *sides) == {(items("a b c d".replace(line, f"{line}2")),)}


def test_a_line_moved_to_two_places_stands_once():
    base, left, right = (
        "# A\n- tea\n# B\n- x\n# C\n- y\n",
        "# A\n# B\n- x\n- tea\n# C\n- y\n",
        "# A\n# B\n- x\n# C\n- y\n- tea\n",
    )
    assert outcomes(base, [left], [right]) == {(left,), (right,)}


def test_two_sorts_double_nothing():
    for result in merge_steps(items("c a e d b"), lists("a b c d e"), lists("e d c b a")):
        assert sorted(result.text.splitlines(keepends=True)) == lists(*"abcde")


def test_a_line_that_is_ticked_off_and_moved_is_disputed_by_an_edit_or_a_deletion():
    page = "## Todo\n{}## Done\n- [x] dig\n{}".format
    base, done = page("- [ ] buy milk\n", ""), page("", "- [x] buy milk\n")
    for other, rival in ((page("- [ ] buy oat milk\n", ""), b"- [ ] buy oat milk"), (page("", ""), b"")):
        assert {each[1:] for each in outcomes(base, [done], [other])} == {((rival, b"- [x] buy milk"),)}


def test_an_edit_follows_a_line_that_is_removed_and_put_back():
    stash = lists("a c", "a tea c") * 2
    assert outcomes(items("a tea c"), stash, lists("a teapot c")) == {(items("a teapot c"),)}


def test_an_edit_follows_a_rewrite_that_is_undone_and_done_again():
    origin = Device("note.md", *lists("a old c", "a new c"))
    a, b = origin.clone(), origin.clone()
    for text in lists("a old c", "a new c"):
        a.save(text)
    b.save(items("a newer c"))
    assert (sync(a, b).text, a.rivals) == (items("a newer c"), [])
    a.save(items("a c"))
    assert (sync(a, b).text, a.document.is_raw()) == (items("a c"), False)


def test_a_line_put_back_against_a_deletion_is_a_conflict():
    assert outcomes(items("a tea c"), lists("a c", "a tea c"), lists("a c")) == {(items("a tea c"), (b"", b"- tea"))}


def test_a_line_that_both_put_back_stands_once():
    stash = lists("a c", "a tea c")
    assert outcomes(items("a tea c"), stash, stash) == {(items("a tea c"),)}


@pytest.mark.parametrize(("choice", "text"), [(0, "a c"), (1, "a teapot c"), (None, "a teapot c")])
def test_a_rewrite_against_a_deletion_is_a_conflict(choice, text):
    device = merge(*lists("a tea c", "a c", "a teapot c"))
    assert device.rivals == [[b"", b"- teapot"]]
    device.resolve(choice)
    assert (device.text, device.rivals) == (items(text), [])


OTHER = PROSE.replace("Sentence", "Remark")
PAGE = f"## Now\n{PROSE}\n## Later\n- a\n{OTHER}\n"


@pytest.mark.parametrize(
    "rearranged",
    [
        f"## Now\n## Later\n- a\n{OTHER}\n{PROSE}\n",
        PAGE.replace(PROSE, " ".join(reversed(SENTENCES))),
        PAGE.replace(" Sentence d", "\n\nSentence d"),
        PAGE.replace(" Sentence e", "\nSentence e"),
        PAGE.replace(" Sentence", "\nSentence"),
        PAGE.replace(f" {SENTENCES[4]}", "").replace("Remark b", f"{SENTENCES[4]} Remark b"),
        f"## Now\n## Later\n- a\n{OTHER} {PROSE}\n",
    ],
    ids=["moved", "reversed", "halved", "split off", "a line each", "to another paragraph", "joined"],
)
def test_an_edit_or_a_deletion_follows_a_sentence(rearranged):
    edit = SENTENCES[4], "It is poisonous."
    assert outcomes(PAGE, [rearranged], [PAGE.replace(*edit)]) == {(rearranged.replace(*edit),)}
    for text, *conflicts in outcomes(PAGE, [rearranged], [PAGE.replace(f" {SENTENCES[4]}", "")]):
        assert (text.split(), conflicts) == (rearranged.replace(SENTENCES[4], "").split(), [])


def test_a_sentence_that_became_an_item_is_disputed_by_an_edit_or_a_deletion():
    item = PAGE.replace(f" {SENTENCES[5]}", f"\n- {SENTENCES[5]}")
    for rival in ("It is poisonous.", ""):
        other = PAGE.replace(f" {SENTENCES[5]}", f" {rival}".rstrip())
        listed = {
            tuple(set(rivals) for rivals in each[1:]) == ({rival.encode(), f"- {SENTENCES[5]}".encode()},)
            for each in outcomes(PAGE, [item], [other])
        }
        assert listed == {True}


FIGS, NUTS = "Mira likes figs.", "She hates nuts of all kinds."


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n- "])
@pytest.mark.parametrize("rival", [FIGS, NUTS, "", f"{FIGS} She loves nuts of all kinds."])
def test_a_short_line_that_is_split_is_disputed_as_a_whole(gap, rival):
    page = "top\n{}\nend\n".format
    for choice, kept in enumerate([FIGS + gap + NUTS, rival]):
        device = merge(page(f"{FIGS} {NUTS}"), page(FIGS + gap + NUTS), page(rival))
        assert sorted(*device.rivals) == sorted([(FIGS + gap + NUTS).encode(), rival.encode()])
        device.resolve(choice)
        assert (device.text, device.rivals) == (page(kept), [])


@pytest.mark.parametrize("left", [FIGS, NUTS])
def test_the_deletion_of_a_line_that_was_joined_to_another_is_a_conflict(left):
    device = merge(f"{FIGS}\n{NUTS}\n", f"{FIGS} {NUTS}\n", f"{left}\n")
    assert device.rivals == [[f"{FIGS} {NUTS}".encode(), b""]]
    device.resolve(1)
    assert_once(device.text, left)


@pytest.mark.parametrize(
    "commits",
    [
        lists("one a", "one a b", "one a b c"),
        lists("a one", "b a one", "c b a one"),
        lists("one a c", "one a b c", "z one a b c d"),
        lists("one tea", "one tea b", "one teapot b"),
        lists("one1", "one12", "one123 a"),
        ["- one\n\n## May\n- a\n", "- one\n\n## May\n- a\n- b\n", "- one\n\n## May\n- a\n- b\n\n## June\n- a\n"],
        ["- one\n- Mira\n", "- one\n- Mira\n  - figs\n", "- one\n- Mira\n  - figs\n```sh\nls\n```\n"],
        [f"- one\n{PROSE}\n", f"- one\n{PROSE}\n- a\n", f"- one\n{PROSE}\n- a\n{OTHER}\n"],
    ],
)
@pytest.mark.parametrize("pulled", [(2,), (0, 2), (1, 2), (1,)])
@pytest.mark.slow
def test_commits_pulled_in_different_steps_land_once(commits, pulled):
    assert outcomes("- one\n", commits, [commits[n] for n in pulled]) == {(commits[-1],)}


def test_lines_of_ones_own_may_follow_the_same_commits():
    for text, *conflicts in outcomes(items("one"), lists("one a", "one a b", "one a b mine"), lists("one a b yours")):
        assert text in lists("one a b mine yours", "one a b yours mine") and not conflicts


def test_a_line_that_came_twice_is_deleted_once():
    assert outcomes(items("one"), lists("one a", "one a b", "one b"), lists("one a b")) == {(items("one b"),)}


def test_equal_lines_of_different_entries_both_stand():
    left, right = lists("one a", "one a ok"), lists("one b", "one b ok")
    assert outcomes(items("one"), left, right) == {(items("one a ok b ok"),), (items("one b ok a ok"),)}


SHOPPING = "".join(f"- [ ] {item}\n" for item in ("milk", "bread", "eggs", "rice", "tea"))


@pytest.mark.parametrize(
    ("rewritten", "rival"),
    [
        (SHOPPING.replace("[ ]", "[x]"), "- [x] eggs"),
        ("- first\n" + SHOPPING.replace("[ ]", "fresh").replace("- fresh milk\n", ""), "- fresh eggs"),
        (items("Milch Brot Eier Reis Tee"), "- Eier"),
    ],
)
def test_a_choice_changes_only_the_disputed_line(rewritten, rival):
    for choice, line in enumerate([rival, "- [ ] 12 eggs"]):
        device = merge(SHOPPING, rewritten, SHOPPING.replace("eggs", "12 eggs"))
        assert device.rivals == [[rival.encode(), b"- [ ] 12 eggs"]]
        device.resolve(choice)
        assert (device.text, device.rivals) == (rewritten.replace(rival, line), [])


def test_a_choice_spares_a_line_that_also_stands_for_undisputed_ones():
    device = merge(SHOPPING, "the usual\n", SHOPPING.replace("eggs", "12 eggs"))
    device.resolve(1)
    assert_once(device.text, "the usual", "12 eggs")


def test_a_choice_keeps_what_the_other_side_added_beside_the_line():
    device = merge(SHOPPING, SHOPPING.replace("tea", "green tea\n- [ ] soap"), SHOPPING.replace("tea", "black tea"))
    device.resolve(1)
    assert device.text == SHOPPING.replace("tea", "black tea\n- [ ] soap")


def test_two_formatters_are_one_conflict_that_later_appends_do_not_pay_for(monkeypatch):
    text = "".join(f"- note {n}\n" for n in range(300))
    device = merge(text, starred := text.replace("- ", "* "), text.replace("\n", ".\n"))
    assert len(device.rivals) == 1
    device.resolve(0)
    assert (device.text, device.rivals) == (starred, [])
    monkeypatch.delattr(removals.Removals, "_rivals")
    monkeypatch.delattr(removals.Removals, "lineage")
    monkeypatch.delattr("soulchain_crdt.text.view.View._lay_out")
    assert len(device.save(starred + "* more\n")) < 300
    assert device.rivals == []


@pytest.mark.parametrize("copy", ["# Old\n- tea\n- gone\n", "# Notes\n- tea\n# Other\n- gone\n", "- gone\n"])
def test_a_copy_brings_back_no_deleted_line_under_another_heading(copy):
    device = Device("note.md", "# Notes\n- tea\n- gone\n", "# Notes\n- tea\n").clone()
    device.absorb(copy + "- new\n")
    assert "gone" not in device.text and "- new\n" in device.text


def test_a_copy_brings_a_block_of_code_whole_although_another_was_deleted():
    device = Device("note.md", "# A\n```sh\nls\n```\n", "# A\n")
    device.absorb(copy := "# A\n```sh\npwd\n```\n")
    assert device.text == copy


def test_a_copy_brings_new_words_on_a_fence_and_leaves_the_fences_balanced():
    device = Device("note.md", "# A\n```sh\nls\n```\n")
    device.absorb("# A\n```sh title=list\nls\n```\n")
    assert_once(device.text, "title=list", "```sh\nls\n```\n")
    assert device.text.count("```") == 4


def test_a_stale_copy_shares_lines_with_what_arrived():
    stale, current = diverge(items("one"), items("one"), items("one a"))
    current.save(items("one a b"))
    stale.id = current.id
    stale.save(items("one a mine"))
    assert sync(stale, current).text in lists("one a b mine", "one a mine b")


def test_a_sentence_that_two_devices_put_back_stands_once():
    opening = "It was a long winter, " + "and the sky lay low on the roofs, " * 5 + "and we stayed in."
    origin = Device("note.md", f"{opening} Ada came. Bo sang.\n- end\n", "- end\n")
    first, second = origin.clone(), origin.clone()
    first.save(f"{opening} Ada came.\n- end\n")
    second.save(f"- end\n{opening} Bo sang. Ada came.\n")
    assert_once(sync(first, second).text, opening, "Ada came.", "Bo sang.")


def test_a_line_that_is_put_back_beside_what_replaced_it_still_yields_to_a_concurrent_edit():
    steps = ["- dig\n- Met Ada.\n", "- dig\n- sow\n- Met Ada.\n"]
    for text, *_ in outcomes("- dig\n- sow\n", steps, ["- dig\n- sow peas\n"]):
        assert sorted(text.splitlines()) == ["- Met Ada.", "- dig", "- sow peas"]


@pytest.mark.parametrize("edit", ["{}\n- dig\n", "- dig\n{} Ada came.\n- sow\n"])
def test_a_line_can_be_added_behind_a_paragraph_whose_own_line_is_gone(edit):
    dropper, editor = diverge(f"{PROSE}\n", None, f"{PROSE} Bo sang.\n")
    dropper.document.purge(dropper.stamp())
    assert sync(editor, dropper).text == "Bo sang."
    editor.save(edit.format(editor.text))
    assert not editor.document.is_raw()
