import codecs
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain.base.text import decoded
from soulchain.features.upkeep import fast_pass, seed_text
from soulchain.features.upkeep.seed_text import BLOCKS, SeedText
from soulchain.node.starter_seed import is_starter_seed, starter_seed
from soulchain_crdt import axioms_of
from soulchain_crdt.seed.reading import read_seed

NOW, ID = datetime(2026, 5, 1, 12, tzinfo=UTC), "0123456789ab"
BRACED = starter_seed(datetime(2026, 1, 1, tzinfo=UTC)).decode().replace("voice:", "größe:") + "\nstray } text\n"
ONE_LINE = "#SEED v0.1 #verdichtet:2026-01-06T08:00\n@KERN{1:a|2:b}\n@BEZIEHUNG{ada{seit:2026|nah}}\n@MEM{[kern]x.y:z}"
BARE = "@META\nname: Wren\n\n@KERN\n1. Ehrlichkeit\n\n@BONDS\n- Ada\n\n---\n\n@MEM\n[kern] Gründung (2026-01-05)\n"
UNCLOSED = "@KERN{\n  1:a\n}\n@BONDS{\n  ada{since:2026\n@MEM{\n  [core]x.y:z\n}\n"
ENCODINGS = {
    "plain": str.encode,
    "crlf with bom": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: f"ä\n{text}".encode("latin-1"),
}


def lines_with(text):
    return {
        "BONDS": [seed_text.item(text, text, ID)],
        "OPEN": [seed_text.item("owner", text, ID)],
        "MEM": [seed_text.memory("de", 1, date(2026, 3, 1), text, text, ID)],
    }


def is_within(part, whole):
    rest = iter(whole)
    return all(byte in rest for byte in part)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", [BRACED, ONE_LINE, BARE, UNCLOSED], ids=["braced", "one line", "bare", "unclosed"])
def test_lines_come_and_go_and_all_else_keeps_its_bytes(text, encoding):
    before = ENCODINGS[encoding](text)
    assert SeedText.of(before).with_lines({}) == before
    filled = SeedText.of(before).with_lines(lines := lines_with("Tee 茶"))
    assert is_within(before, filled) and axioms_of(filled) == axioms_of(before)
    blocks = read_seed(decoded(filled)).blocks
    assert all(ID in repr(blocks[name][-1]) for name in lines)
    assert SeedText.of(filled).with_lines(lines) == filled
    emptied = SeedText.of(filled).with_lines({})
    assert is_within(before, emptied) and ID not in decoded(emptied)
    assert encoding != "crlf with bom" or filled.count(b"\n") == filled.count(b"\r\n")


SYNTAX = [
    "{",
    "}",
    "|",
    "\n",
    "\r",
    "@KERN",
    "@KERN{",
    "[core]",
    " ^" + "f" * 12,
    "\0",
    "\u2028",
    ":",
    " ",
    "a",
    "\U0010fe0a",
]


@given(st.lists(st.sampled_from(SYNTAX), max_size=12).map("".join), st.sampled_from([BRACED, BARE]))
def test_text_that_looks_like_syntax_stays_one_line_of_text(text, seed):
    filled = SeedText.of(seed.encode()).with_lines(lines_with(text))
    old, new = read_seed(seed).blocks, read_seed(filled.decode()).blocks
    assert {
        name: len(entries) - len(old.get(name, ())) for name, entries in new.items() if entries != old.get(name)
    } == dict.fromkeys(["BONDS", "OPEN", "MEM"], 1)
    assert SeedText.of(filled).with_lines({}) == SeedText.of(
        SeedText.of(seed.encode()).with_lines(lines_with("a"))
    ).with_lines({})
    assert " ^" + "f" * 12 not in filled.decode()


@pytest.mark.parametrize(
    "content", [None, b"", b"# My seed\nJust prose.\n", b"\0\1", b"@KERN{1:a}\n@MEM{\n  [core]cut sh"]
)
def test_what_is_no_whole_seed_is_left_alone(content):
    assert SeedText.of(content) is None


@pytest.mark.parametrize(("padding", "least", "most"), [(0, 4000, 4096), (3700, 4700, 5000), (4500, 4900, 5000)])
def test_our_lines_give_way_to_handwritten_ones(padding, least, most):
    many = {block: [seed_text.item(block, f"line {n}", ID) for n in range(64)] for block in BLOCKS[1:]}
    content = fast_pass.renewed(SeedText.of((BRACED + "x" * padding).encode()), many, NOW)
    assert least < len(content) <= most and b"#condensed:2026-05-01T12:00 " in content
    assert fast_pass.renewed(SeedText.of(content), many, NOW.replace(year=2027)) is None


def test_a_seed_that_is_too_large_already_gets_nothing():
    assert fast_pass.renewed(SeedText.of((BRACED + "x" * 6000).encode()), lines_with("tea"), NOW) is None


def test_a_line_without_its_id_is_the_owners_and_is_not_doubled():
    filled = SeedText.of(BRACED.encode()).with_lines(lines := lines_with("tea"))
    assert fast_pass.renewed(SeedText.of(filled.replace(f" ^{ID}".encode(), b"")), lines, NOW) is None


def test_a_starter_seed_with_only_our_lines_can_still_be_founded():
    starter = SeedText.of(starter_seed(datetime(2026, 1, 1, tzinfo=UTC)))
    filled = starter.with_lines(lines_with("tea") | {"STATE": [seed_text.item("mood", "calm", ID)]}, NOW).decode()
    assert is_starter_seed(filled) and "mood:new" not in filled
    assert not is_starter_seed(filled.replace("not_yet_found", "dry"))
