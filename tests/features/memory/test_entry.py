from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain import layout
from soulchain.features.memory import entry, passages
from soulchain.features.memory.entry import Memory
from tests.properties import examples

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
FULL = Memory(
    "Ada mag Tee.\n\n---\ntier: core",
    "emotional",
    8,
    0.25,
    -0.5,
    0.75,
    "web",
    NOON,
    NOON,
    'an "odd" #name.md',
    ("a-1.md", "b-2.md"),
    {"origin": '{"id": "0a # 1b"}', "tags": "\n  - tea\n  - Ada"},
)


@pytest.mark.parametrize("memory", [Memory("tea"), FULL])
def test_a_memory_is_read_as_it_was_written(memory):
    assert entry.parse(entry.render(memory)) == memory


def test_a_windows_editor_changes_nothing():
    assert entry.parse(b"\xef\xbb\xbf" + entry.render(FULL).replace(b"\n", b"\r\n")) == FULL


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("Importance:9", {"importance": 9}),
        ("importance: 99", {"importance": 10}),
        ("importance: high", {}),
        ("confidence: 0,5  # a guess", {"confidence": 0.5}),
        ("confidence: 80%", {"confidence": 0.8}),
        ("valence: nan", {}),
        ("valence: −0.5", {"valence": -0.5}),
        ("tier: 'Kern'", {"tier": "core"}),
        ("event: 2026-03-02 12:00", {"event": NOON}),
        ("event: last week", {}),
        ("event: 2. März 2026, 12 Uhr", {"event": NOON}),
        ("event: 03/02/2026", {}),
        ("source: Ｗeb.", {"source": "web"}),
        ("source: https://example.org/tea", {"source": "web"}),
        ("derived_from:\n  - a.md\n  - b.md", {"derived_from": ("a.md", "b.md")}),
    ],
)
def test_hand_edits_are_understood_or_give_way_to_the_default(line, meant):
    assert entry.parse(f"---\n{line}\n---\ntea\n".encode()) == replace(Memory("tea"), **meant)


@pytest.mark.parametrize(
    "text",
    ["just tea", "---\nprose between rules\n---\ntea", "---\ntier: core\nnever closed", "+++\nno TOML\n+++\ntea"],
)
def test_what_is_not_front_matter_stays_text(text):
    assert entry.parse(text.encode()) == Memory(text)


def test_toml_front_matter_is_read_and_its_own_keys_can_be_written_again():
    head = 'importance = 9\nevent = 2026-03-02T12:00:00Z\nderived_from = ["a.md"]\nnote = """a\nsource: web"""'
    memory = entry.parse(f"+++\r\n{head}\r\n+++\r\ntea\r\n".encode())
    assert memory == Memory("tea", importance=9, event=NOON, derived_from=("a.md",), extra=memory.extra)
    assert list(memory.extra) == ["note"]
    assert entry.parse(entry.render(memory)) == memory


def test_the_folder_decides_the_tier_except_in_the_archive():
    content = entry.render(Memory("tea", "episodic"))
    assert entry.parse(content, "erinnerungen/kern/a.md").tier == "core"
    assert entry.parse(content, "memories/archive/a.md").tier == "episodic"


def test_each_language_has_its_folders():
    paths = [layout.memory_path("episodic", language, date(2026, 3, 2), bytes(16)) for language in ("en", "de")]
    assert paths == [
        "memories/episodic/2026-03-02-000000000000.md",
        "erinnerungen/episodisch/2026-03-02-000000000000.md",
    ]


PIECES = [
    "---\n",
    "+++\n",
    "date = ",
    "event: ",
    "importance: ",
    "0001-01-01T00:00+23:00",
    "9999-12-31",
    "1e999",
    '"',
    "\\ud800",
    "\n",
    "{",
    "a: ",
]


@examples(150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from(["memories/core/a.md", "memory.jsonl"]))
def test_any_file_can_be_read(pieces, path):
    content = "".join(pieces).encode()
    note, found = passages.read(path, content, 0)
    assert 1 <= note.importance <= 10
    assert all(1 <= passage.line <= len(content.splitlines()) for passage in found)


@pytest.mark.parametrize("line", ["A short sentence. " * 300, "word " * 1000, "茶" * 2500])
def test_a_long_line_is_cut_without_loss(line):
    _, found = passages.read("a.md", line.encode(), 0)
    assert max(len(passage.text) for passage in found) <= passages.PASSAGE_LETTERS_MAX
    assert "".join(passage.text for passage in found).replace(" ", "") == line.replace(" ", "")
