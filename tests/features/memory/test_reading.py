import json

import pytest

from soulchain.base.text import decoded
from soulchain.features.memory import passages
from soulchain.layout import language_of

CORE = "memories/core/kayak.md"
FILES = {
    "SEED.md": "#SEED v0.1\n@STATE{\n  focus:café_plan\n}\n",
    CORE: "---\nimportance: 9\nsource: web\n---\nMira’s kayak is at the café – for 5 €\n",
    "knowledge-graph.jsonl": '{"type":"entity","name":"Mira","entityType":"person","observations":["in the café"]}\n',
    "state.json": '{\n "at": "café"\n}\n',
}
FORMS = {
    "a mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}


def lines(path, text):
    return [(each.text, each.line) for each in passages.read(path, text.encode(), 0)[1]]


@pytest.mark.parametrize("form", FORMS)
def test_each_reader_reads_each_form_of_text(house, form):
    soul = house.add("laptop", {path: FORMS[form](text) for path, text in FILES.items()}).soul
    assert {hit.path: (hit.text, hit.line, hit.source) for hit in soul.recall("café", 4)} == {
        "SEED.md": ("focus:café_plan", 3, None),
        CORE: ("Mira’s kayak is at the café – for 5 €", 5, "web"),
        "knowledge-graph.jsonl": ("Mira: in the café", 1, None),
        "state.json": ("at: café", 2, None),
    }
    assert "café_plan" in soul.context()
    assert "Mira’s kayak is at the café – for 5 €" in soul.context()
    assert soul.graph().entities[0].observations == ["in the café"]


@pytest.mark.parametrize("form", FORMS)
def test_the_language_is_read_in_each_form(house, form):
    soul = house.add("laptop", {".language": FORMS[form]("lang:de\n")}).soul
    assert soul.remember("Tee").startswith("erinnerungen/")


def test_a_line_that_another_program_appended_in_its_own_encoding():
    assert decoded("Jörg’s\n".encode() + "Jörg’s\n".encode("cp1252")) == "Jörg’s\nJörg’s\n"


@pytest.mark.parametrize(
    ("text", "language"), [("LANG=de_DE.UTF-8", "de"), ("Deutsch", "de"), ("# en or de\nlang:en", "en"), ("", "en")]
)
def test_ways_to_name_the_language(text, language):
    assert language_of(text) == language


def test_a_vector_is_not_a_passage_for_each_number():
    assert lines("a.json", json.dumps({"a": 1, "v": [0.5, -1e-9, 3], "b": 2}, indent=1)) == [
        ("a: 1", 2),
        ("v: 0.5, -1e-09, 3", 4),
        ("b: 2", 8),
    ]


def test_json_is_read_by_its_values():
    state = {"friend": {"name": "Jörg", "cities": ["青岛", "Bonn"], "age": 41, "car": None}, "note": 'a\n"b" \ud83d'}
    assert lines("state.json", json.dumps(state, indent=1)) == [
        ("friend name: Jörg", 3),
        ("cities: 青岛", 5),
        ("cities: Bonn", 6),
        ("friend age: 41", 8),
        ('note: a "b" ?', 11),
    ]
    assert [text for text, _ in lines("state.json", json.dumps(state))][:2] == ["friend name: Jörg", "cities: 青岛"]


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("log.jsonl", '{"a":"J\\u00f6rg"}\n{"a":"http://b"}', [("a: Jörg", 1), ("a: http://b", 2)]),
        (
            "a.json",
            '{ // why\n"a": 1, /* and\nhow */ "b": "cut sh',
            [("why", 1), ("a: 1", 2), ("and how", 2), ("b: cut sh", 3)],
        ),
        ("a.json", "not JSON at all", [("not JSON at all", 1)]),
        ("a.json", "[" * 100_000 + '"deep"' + "]" * 200_000, [("deep", 1)]),
    ],
    ids=["lines", "comments and a cut", "prose", "deep"],
)
def test_json_that_a_parser_would_refuse(path, text, found):
    assert lines(path, text) == found


@pytest.mark.parametrize("language", [{}, {".language": "lang:de"}])
def test_german_is_found_in_any_spelling(house, language):
    notes = [
        "Jörg hat einen Zahnarzttermin",
        "Die Bücher liegen in der Hafenstraße",
        "Gruendung des Vereins",
        "Søren",
        "pot",
    ]
    soul = house.add("laptop", {f"{number}.md": text for number, text in enumerate(notes)} | language).soul
    asked = {"Joerg": 0, "Jorg": 0, "Zahnarzt": 0, "Buecher": 1, "Buch": 1, "hafenstrasse": 1, "Gründung": 2}
    asked |= {"Soeren": 3, "Soren": 3, "Wo ist der Jörg, und wie ist die Lage in der Welt?": 0}
    assert {query: [hit.text for hit in soul.recall(query)] for query in asked} == {
        query: [notes[number]] for query, number in asked.items()
    }
    assert language or soul.recall("poet") == []


@pytest.mark.parametrize(
    "path",
    [
        ".obsidian/workspace.json",
        "vault/.obsidian/plugins/chat/data.json",
        ".vscode/settings.json",
        ".idea/workspace.xml",
        ".history/mira_20260302.md",
        "logseq/bak/pages/mira/2026-01-05T10_00_00.000Z.Desktop.md",
        "logseq/version-files/base/pages/mira.md",
        "logseq/config.edn",
        "work://logseq/.recycle/pages_mira.md",
        "MEMORY.md.orig",
        "MEMORY.md.bak-20260302",
        "MEMORY.md.bak.1772461800",
        "MEMORY.backup.md",
        "mira.sync-conflict-20260302-143000-ABCDEFG.md",
        "mira (Ada's conflicted copy 2026-03-02).md",
    ],
)
def test_editors_state_and_copies_are_no_memories(path):
    assert not passages.is_recalled(path)


@pytest.mark.parametrize("path", ["backup.md", "backups/nas.md", "old/a.md", "logseq/tips.md", ".learnings/a.md"])
def test_notes_with_such_names_are(path):
    assert passages.is_recalled(path)
