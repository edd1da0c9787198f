"""A nested item stands under the parent that its writer gave it or is listed, whatever happened around it."""

import random

import pytest

from soulchain_crdt.text import fold
from tests.crdt.devices import Device, diverge, merge_steps, sync
from tests.properties import share_of


def outline(short):
    """A capital begins a parent's name, and any other word is an item under the last parent."""
    return "".join(f"- {word}\n" if word[0].isupper() else f"  - {word}\n" for word in short.split())


def parents_in(text):
    found, parent = {}, None
    for line in text.splitlines():
        if line.startswith("- "):
            parent = line[2:]
        else:
            found[line[4:]] = parent
    return found


def merged(base, *sides):
    return merge_steps(outline(base), *([*map(outline, side.split(","))] for side in sides))


@pytest.mark.parametrize(
    ("base", "sides", "item", "parent"),
    [
        ("Ann Bo figs tea Cy", ["Ann Bo figs tea Dee oars Cy", "Cy Bo figs tea nuts Ann"], "nuts", "Bo"),
        ("Ann figs Bo tea Cy", ["Ann figs Bo tea nuts Cy", "Ann figs Bo Cy Dee tea oars"], "nuts", "Bo"),
        ("Ann figs Bo", ["Ann Dee oars figs Bo", "Ann figs nuts Bo"], "nuts", "Ann"),
        ("Ann figs Bo Cy", ["Ann nuts Bo Cy", "Ann Bo Cy, Bo Cy Ann"], "nuts", "Ann"),
    ],
)
def test_an_item_keeps_its_parent_wherever_its_neighbours_go(base, sides, item, parent):
    for result in merged(base, *sides):
        assert parents_in(result.text)[item] == parent and not result.rivals


def test_an_item_behind_the_rewrite_of_a_deleted_one_keeps_its_parent():
    for result in merged("Ann figs tea", "Ann figs, Ann figs Bo oars", "Ann figs teas, Ann figs teas nuts"):
        assert parents_in(result.text)["nuts"] == "Ann"


def test_the_item_of_a_new_entry_does_not_follow_that_of_the_like_entry_which_it_replaced():
    old, new, rest = "- Mira is 30\n  - likes figs\n", "- Jonas is 31\n  - likes plums\n", outline("Bo tea jam")
    for result in merge_steps(old + rest, [new + rest], ["- Mira is 30\n" + rest + "  - likes figs\n"]):
        assert result.text == new + rest


def strayed():
    return sync(*diverge(*map(outline, ["Ann figs Bo", "Ann Dee oars figs Bo", "Ann figs nuts Bo"])))


@pytest.mark.parametrize(
    "saved", ["Ann nuts Dee oars figs Bo Cy", "Ann Dee oars figs nuts Bo", "nuts Dee oars figs Bo", "Ann Dee Bo"]
)
def test_any_save_over_an_item_that_was_taken_back_to_its_parent_stands_as_it_was_made(saved):
    device = strayed()
    assert device.text == outline("Ann nuts Dee oars figs Bo")
    device.save(outline(saved))
    assert not device.document.is_raw() and not device.rivals


def test_an_item_takes_its_own_lines_along():
    added = "  - nuts\n\n    Badly.\n    - since May\n"
    base = outline("Ann figs")
    device = sync(*diverge(base, outline("Ann Dee oars figs"), base + added))
    assert device.text == "- Ann\n" + added + outline("Dee oars figs")


def test_an_item_stays_by_its_neighbours_if_two_parents_read_alike():
    base = "- task:\n  - dig\n"
    device = sync(*diverge(base, "- task:\n  - sow\n" + base, base + "  - deep\n"))
    assert device.text == "- task:\n  - sow\n" + base + "  - deep\n"


def test_a_line_of_code_stays_in_its_block():
    block = "  ```\n  - a\n{}  ```\n".format
    device = sync(*diverge("- Ann\n" + block(""), "- Ann\n- Bo\n" + block(""), "- Ann\n" + block("  - b\n")))
    assert device.text == "- Ann\n- Bo\n" + block("  - b\n")


def homeless():
    """The diff takes Bo for what moved, so only the naming says that figs went to Ann."""
    return sync(*diverge(*map(outline, ["Cy Ann Bo figs", "Cy Ann figs", "Cy Bo figs"])))


def test_an_item_whose_new_parent_was_deleted_is_listed_until_the_owner_decides():
    device = homeless()
    assert [sorted(sides) for sides in device.rivals] == [[b"", b"  - figs"]]
    device.save(outline("Cy figs tea Dee"))
    assert len(device.rivals) == 1
    for choice, expected in [(None, "Cy figs tea Dee"), (b"  - figs", "Cy figs tea Dee"), (b"", "Cy tea Dee")]:
        owner = device.clone()
        owner.resolve(None if choice is None else owner.rivals[0].index(choice))
        assert owner.text == outline(expected) and not owner.rivals


def test_such_an_item_stays_listed_through_a_fold(monkeypatch):
    device = homeless()
    conflicts = device.document.conflicts()
    monkeypatch.setattr(fold, "EDITS_KEPT", 1)
    monkeypatch.setattr(fold, "is_due", lambda view: True)
    for added in ("Dee", "Dee Eve", "Dee Eve Flo"):
        device.save(outline("Cy figs " + added))
    assert device.document.conflicts() == conflicts != []


@pytest.mark.parametrize("kept", range(1, 6))
def test_a_fold_brings_no_overruled_naming_to_light(monkeypatch, kept):
    device = sync(*diverge(*map(outline, ["Ann tea figs Bo jam", "Ann tea Bo jam figs", "Ann tea dates Bo jam"])))
    monkeypatch.setattr(fold, "EDITS_KEPT", kept)
    monkeypatch.setattr(fold, "is_due", lambda view: True)
    device.save(outline("Ann tea Bo jam dates Cy"))
    assert not device.document.is_raw()


def test_an_item_is_listed_if_its_parent_is_indented_as_far():
    base = outline("Ann Bo")
    device = sync(*diverge(base, "- Ann\n  - Bo\n", base + "  - nuts\n"))
    assert [sorted(sides) for sides in device.rivals] == [[b"", b"  - nuts"]]


@pytest.mark.parametrize(
    "saved", ["- Mirabel is 300\n- Mira is 41, or so\n", "- Mara is 34\n- Bo\n- Cy\n- Mira is 30 now\n"]
)
def test_an_item_does_not_go_to_a_like_line_in_the_place_of_its_reworded_parent(saved):
    base = "- Mira is 30\n" + ("- Bo\n- Cy\n" if "Bo" in saved else "")
    for result in merge_steps(base, [saved], [base.replace("\n", "\n  - nuts\n", 1)]):
        is_listed = any(b"  - nuts" in sides for sides in result.rivals)
        assert is_listed or parents_in(result.text)["nuts"].startswith("Mira is")


def edited(rng, short, new):
    """No line is rewritten, and no two read alike, so that each keeps its identity for certain."""
    blocks = []
    for word in short.split():
        if word[0].isupper() or not blocks:
            blocks.append([])
        blocks[-1].append(word)
    block = rng.choice(blocks)
    match rng.randrange(5):
        case 0:
            blocks.insert(rng.randint(0, len(blocks)), [new.upper()])
        case 1:
            rng.shuffle(blocks)
        case 2 if len(blocks) > 1:
            blocks.remove(block)
        case 3 if len(block) > 1:
            item, other = block.pop(rng.randrange(1, len(block))), rng.choice(blocks)
            other.insert(rng.randint(1, len(other)), item)
        case _:
            block.insert(rng.randint(1, len(block)), new)
    return " ".join(word for block in blocks for word in block)


@pytest.mark.parametrize("seed", range(share_of(20)))
def test_after_random_edits_each_item_is_under_a_parent_that_it_was_given_or_is_listed(seed):
    rng = random.Random(seed)
    for _ in range(15):
        origin = Device("note.md", outline("A x y B z C"))
        devices, given = [origin.clone() for _ in range(3)], set(parents_in(origin.text).items())
        for new in "defghijklm":
            device = rng.choice(devices)
            if rng.random() < 0.2:
                device.document.apply(rng.choice(devices).document.state())
            if device.text.startswith("- ") and not device.rivals:
                had = parents_in(device.text)
                device.save(outline(edited(rng, device.text.replace("-", ""), new)))
                given |= parents_in(device.text).items() - had.items()
        result = sync(*devices)
        listed = b"\n".join(side for sides in result.rivals for side in sides).decode()
        assert not result.document.is_raw()
        assert not [item for item, _ in parents_in(result.text).items() - given if item not in listed]
