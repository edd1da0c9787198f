import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt.seed import Entry, SeedKind, read_seed
from tests.crdt.devices import Device, assert_once, diverge, merge, sync
from tests.crdt.laws import Laws, seeded

PATH = "SEED.md"
SEED = """\
#SEED v0.3
#born:2026-01-05 #verdichtet:2026-03-01T09:00 #sessions:12

@KERN{1:honesty|2:curiosity}

@STATE{
  mood:calm|energy:low
  focus:beans
}

@BEZIEHUNG{
  ada{since:2026-01-05|trusted}
  ben:{
    trust:new
  }
}

@MEM{
  [kern]2026-01-05.birth:first_talk
  [aktiv|c:0.5|r:1]2026-01-06.tea:green|black
}
"""
BARE = "# Wren\n\n@KERN\n1. Be honest.\n\n@STATE\nmood: calm\n\n@MEM\n[kern] Was founded (2026-01-05)\n"


def edited(*pairs, text=SEED):
    for old, new in pairs:
        assert_once(text, old)
        text = text.replace(old, new)
    return text


def remembering(memory):
    return "black\n", f"black\n  [aktiv]2026-03-02.{memory}\n"


class TestLaws(Laws):
    path = PATH
    start = SEED

    def edit(self, rng, text, word):
        pattern, replacement = rng.choice(
            [
                (r"(?<=@MEM\{)|(?<=first_talk)", f"\n  [aktiv]2026-03-02.{word}"),
                (r"\n  \[[^\n]*", ""),
                (r"(?:(?<=mood:)|(?<=trust:)|(?<=\{1:))\w+", word),
                (r"(?<=\w)(?=\})", f"|{word}"),
                (r"\|(?:word|2:|energy:)\w+", ""),
                (r"\n  ben:\{[^}]*\}", ""),
                (r"(?<=@BEZIEHUNG\{)", f"\n  {word}{{trust:new}}"),
                (r"(?<=T)\d\d", str(rng.randrange(10, 24))),
                (r"(?<=#sessions:)\d+", str(rng.randrange(12, 99))),
                (r"\n(?=\n@)", f"\nA note on {word}.\n"),
                (r"\n  (?=focus)", "|"),
            ]
        )
        if not (matches := list(re.finditer(pattern, text))):
            return text
        match = rng.choice(matches)
        return text[: match.start()] + replacement + text[match.end() :]

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_a_merge_has_one_header_and_each_block_once(self, seed, is_shared):
        text = self.history(seed, is_shared).devices[0].text or SEED
        assert_once(text, "#SEED", "#born", "#verdichtet", "#sessions", "@KERN{1:", "@MEM{", "mood:")
        assert text.count("{") == text.count("}")


_FRAGMENTS = ["\n", "\n@MEM{", "\n@A{", "@B{", "\n@A\n", "{", "}", "|", " ", "a:", "b{", "x", "[kern]", ",", "\r", "\t"]
_FRAGMENTS += ["#SEED v1", "#sessions:1", " #condensed:2026-01-01", " #", "\x85", "7"]
texts = st.lists(st.sampled_from(_FRAGMENTS), max_size=25).map("".join)


@seeded
@given(st.lists(texts, min_size=3, max_size=3))
def test_any_text_is_held_by_the_kind(versions):
    devices = diverge(*versions, path=PATH)
    assert not any(device.document.is_raw() for device in devices)
    device = sync(*devices)
    while device.rivals:
        device.resolve(0)
    device.save(versions[0])
    assert not device.document.is_raw()


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_condensation_wins_whichever_was_saved_last(order):
    evening = [("03-01T09:00", "03-02T18:00"), (":12", ":13"), ("calm", "glad"), remembering("train:bees")]
    morning = [("03-01T09:00", "03-02T11:00"), (":12", ":14"), ("calm", "tired"), remembering("home:shed")]
    device = merge(SEED, *[edited(*evening), edited(*morning, ("low", "high"))][::order], path=PATH)
    assert_once(device.text, "#verdichtet:2026-03-02T18:00 #sessions:15\n", "mood:glad|energy:high\n", "bees", "shed")
    assert [conflict.where for conflict in device.document.conflicts()] == ["@STATE.mood"]
    device.resolve(device.rivals[0].index(b"mood:tired"))
    assert ("mood:tired|" in device.text, device.rivals) == (True, [])


def test_one_line_and_nested_blocks_merge_by_facet():
    left = [("1:honesty|", ""), ("trust:new", "trust:deep"), ("|trusted", "|trusted|kind")]
    right = [("2:curiosity", "2:curiosity|3:care"), ("since:2026-01-05", "since:2025"), ("  ben", "  cy{a:b}\n  ben")]
    assert merge(SEED, edited(*left), edited(*right), path=PATH).text == edited(*left, *right)


def test_no_separator_is_left_over():
    device = merge("@K{a|b|c}", "@K{b|c}", "@K{a|c}", path=PATH)
    assert device.text == "@K{c}"
    assert merge("@K{}", "@K{a}", "@K{b}", path=PATH).text in ("@K{a|b}", "@K{b|a}")


def test_a_memory_whose_tag_changed_on_both_sides_stands_once():
    device = merge(SEED, edited(("c:0.5", "c:0.6")), edited(("c:0.5", "c:0.9")), path=PATH)
    assert device.text == edited(("c:0.5", "c:0.9"))
    assert [conflict.where for conflict in device.document.conflicts()] == ["@MEM.2026-01-06.tea"]


@pytest.mark.parametrize("base", ["@DREAMS{\n  2026-01-01:sea%s\n}", "@MEM{[kern]a:sea%s}"])
def test_entries_of_one_date_unite(base):
    start = "\n  2026-01-02:" if "DREAMS" in base else " [aktiv]2026-01-02.dream:"
    device = merge(base % "", base % f"{start}owls", base % f"{start}snow", path=PATH)
    assert_once(device.text, "sea", "owls", "snow")


def test_the_dialect_without_braces_merges():
    left = [("calm", "glad"), ("(2026-01-05)\n", "(2026-01-05)\n[aktiv] Met Ada (2026-01-06)\n")]
    right = [("honest.\n", "honest.\n2. Be kind | fair.\n"), ("# Wren\n", "# Wren\nA companion.\n")]
    device = merge(BARE, edited(*left, text=BARE), edited(*right, text=BARE), path=PATH)
    assert device.text == edited(*left, *right, text=BARE)


def test_a_memory_added_to_a_seed_that_changed_its_dialect_is_a_conflict():
    device = merge(BARE, SEED, BARE + "[aktiv] Met Ada\n", path=PATH)
    assert device.text == SEED
    assert b"Met Ada" in device.rivals[0][1]


@pytest.mark.parametrize("damage", [("beans\n}", "beans"), ("beans\n}", "beans\n}\n stray}\n}"), ("beans", "be{ans")])
def test_unbalanced_braces_disturb_no_other_block(damage):
    left, right = [damage, ("calm", "glad"), remembering("a")], [damage, ("low", "high"), ("trust:new", "trust:deep")]
    device = merge(edited(damage), edited(*left), edited(*right), path=PATH)
    assert device.text == edited(*left, *right[1:])


def test_nesting_past_the_limit_is_plain_text():
    deep = "@A{" + "a{" * 3000 + "}" * 3001 + "\n"
    assert Device(PATH, deep, deep + SEED).document.caveat() is None


def test_copies_land_once():
    later = edited((":12", ":20"), remembering("bees"))
    assert sync(Device(PATH, SEED, later), Device(PATH, later)).text == later
    device = merge(None, later, edited(remembering("shed")), path=PATH)
    assert_once(device.text, "#sessions:20", "#sessions", "@MEM", "first_talk", "bees", "shed")


def test_reading_gives_the_header_and_nested_entries():
    seed = read_seed(SEED)
    assert seed.header == {"SEED": "v0.3", "born": "2026-01-05", "condensed": "2026-03-01T09:00", "sessions": "12"}
    assert seed.blocks["KERN"] == (Entry("1", "honesty"), Entry("2", "curiosity"))
    assert seed.blocks["BONDS"] == (
        Entry("ada", "", (Entry("since", "2026-01-05"), Entry(None, "trusted"))),
        Entry("ben", "", (Entry("trust", "new"),)),
    )
    assert seed.blocks["MEM"][1] == Entry(None, "[aktiv|c:0.5|r:1]2026-01-06.tea:green|black")


def test_reading_takes_the_dialect_without_braces():
    blocks = read_seed(BARE).blocks
    assert (blocks["KERN"], blocks["STATE"]) == ((Entry(None, "1. Be honest."),), (Entry("mood", "calm"),))


def test_a_seed_that_breaks_off_looks_cut_short():
    assert [SeedKind(PATH).looks_cut_short(text) for text in (SEED, BARE, SEED[:-20])] == [False, False, True]


SPELLINGS = {
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "indented": lambda text: text.replace("\n", "\n  "),
    "lower case": str.lower,
    "upper case": str.upper,
    "title case": str.title,
    "spaces after colons": lambda text: re.sub(r"(#\w+):", r"\1: ", text),
    "a field to a line": lambda text: text.replace(" #", "\n#"),
    "German dates": lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)T", r"\3.\2.\1 ", text),
    "written dates": lambda text: re.sub(
        r"(\d{4})-0(\d)-(\d\d)T", lambda m: f"{m[3]} {('Mar', 'Apr')[m[2] == '4']} {m[1]} ", text
    ),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_seed_in_another_spelling_merges_like_a_clean_one(spell, order):
    later = [("03-01T09:00", "04-01T08:00"), ("calm", "glad"), remembering("bees")]
    earlier = [("03-01T09:00", "03-30T11:00"), ("calm", "tired"), ("low", "high")]
    sides = [spell(edited(*side, (":12", ":13"))) for side in (later, earlier)]
    device = merge(spell(SEED), *sides[::order], path=PATH)
    assert device.text == spell(edited(*later, ("low", "high"), (":12", ":14")))
    assert (len(device.rivals), device.document.caveat()) == (1, None)


def test_a_name_whose_case_changed_is_the_same_name():
    renamed = [("@STATE", "@State"), ("mood:", "Mood:"), ("ben:", "Ben:")]
    device = merge(SEED, edited(*renamed), edited(("calm", "glad"), ("trust:new", "trust:deep")), path=PATH)
    assert (device.text.lower(), device.rivals) == (edited(("calm", "glad"), ("trust:new", "trust:deep")).lower(), [])
    assert read_seed(device.text).blocks["BONDS"][1].key == "Ben"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2026-03-01T09:00", "03/04/2026", "'#verdichtet:03/04/2026' is no clear date"),
        (":12", ":1.200", "no plain number"),
    ],
)
def test_the_caveat_names_a_header_field_that_cannot_be_compared(old, new, cause):
    assert cause in Device(PATH, edited((old, new))).document.caveat()
