"""Writes the document vectors from the Python implementation. README.md beside it says what they hold."""

import argparse
import json
import random
from base64 import b64encode
from pathlib import Path
from unittest.mock import patch

from soulchain_crdt import Blob, Document, File, Stamp
from soulchain_crdt.kind import Change, conflict_id, write_stamp
from soulchain_crdt.rows import Rows
from soulchain_crdt.text import fold
from tests.crdt import test_graph, test_json, test_seed, test_text_laws, test_yjs
from tests.crdt.devices import Device
from tests.crdt.laws import History

DEVICE = "00000000000000aa"
STAMP = write_stamp(Stamp(1, DEVICE))
PROSE = " ".join(f"Sentence {word} goes on for a good while." for word in ("one", "two", "three", "four", "five"))
LAWS = [
    test_text_laws.TestText(),
    test_text_laws.TestFrontMatter(),
    test_text_laws.TestOutline(),
    test_graph.TestLaws(),
    test_json.TestLaws(),
    test_seed.TestLaws(),
]


def spelled(content):
    return [content.digest.hex(), content.size] if isinstance(content, Blob) else b64encode(content).decode()


def shown(document):
    file = document.render()
    conflicts = [
        [conflict.id, conflict.where, [[write_stamp(rival.stamp), spelled(rival.content)] for rival in conflict.rivals]]
        for conflict in document.conflicts()
    ]
    return [file and spelled(file.content), bool(file and file.executable), conflicts]


def history(about, path, updates):
    document, digests = Document(path, client_id=1), []
    for update in updates:
        document.apply(update)
        digests.append(conflict_id(json.dumps(shown(document), separators=(",", ":"), ensure_ascii=False)))
    ending = dict(zip(("content", "is_executable", "conflicts"), shown(document), strict=True))
    return {"about": about, "path": path, "updates": [*map(spelled, updates)], "digests": digests, **ending}


def merge(about, path, base, *sides, act=Device.save, is_one_device=False):
    origin = Device(path)
    updates = [origin.save(base)]
    for side in sides:
        device = origin.clone()
        device.id = origin.id if is_one_device else device.id
        updates.append(act(device, side))
    return history(about, path, [update for update in updates if update])


def both_rivals_rewritten():
    first = Device("note.md")
    updates = [first.save("a\n")]
    second = first.clone()
    updates += [first.save("b\n"), second.save("c\n")]
    first.document.apply(updates[-1])
    updates += [first.save(first.text.replace(old, new)) for old, new in ("bd", "ce")]
    return history("one device rewrites both sides of a conflict", "note.md", updates)


def in_steps(about, base, *sides):
    origin = Device("note.md")
    updates = [origin.save(base)]
    for side in sides:
        updates += map(origin.clone().save, side)
    return history(about, "note.md", updates)


def text_merges():
    people = "- Mira\n  - figs\n- Jonas\n"
    swapped, grown = "- Jonas\n- Mira\n  - figs\n", people.replace("figs", "figs\n  - nuts")
    yield merge("a child and a sibling", "note.md", people, grown, people.replace("figs", "figs\n- Ana"))
    yield merge(
        "a child of a moved line", "note.md", people + "- Ana\n", grown + "- Ana\n", "- Jonas\n- Ana\n" + swapped[8:]
    )
    yield merge("a child of a deleted line", "note.md", people, grown, "- Jonas\n")
    parted = people.replace("Mira", "Mira\n- Ana")
    yield merge("an item that goes back to its parent", "note.md", people, parted, grown.replace("nuts", "nuts\n\n\tx"))
    yield merge(
        "an item whose new parent is deleted", "note.md", "- Bo\n" + parted, "- Bo\n" + people, "- Bo" + parted[6:]
    )
    yield merge("an edit and a sort", "note.md", "c1\nb1\na1\n", "a1\nb1\nc1\n", "c1 too\nb1\na1 too\n")
    yield merge("a rewrite and a deletion", "note.md", people, people.replace("Jonas", "Jonas K."), swapped[8:])
    yield in_steps("a line put back", people, [swapped[8:], people], [people.replace("Jonas", "Jonas K.")])
    yield in_steps("twins", "a\n", ["a\nb\n", f"a\nb\nc\n{PROSE}\n"], [f"a\nb\nc\n{PROSE}\nd\n"])
    yield in_steps("blocks begun twice", "a\n", *(["a\n```\n", f"a\n```\n{it}\n```\n"] for it in ("ls", "pwd")))
    front = "---\nmood: {}\n---\nx\n".format
    yield in_steps("a rival of a removed key", front("ok"), [front("up"), "x\n"], [front("down")])
    for earlier, later in [
        ("2026-03-02T23:00:00.5+02:00", "2026-03-02T22:00Z"),
        ("March 2nd, 2026 11:00 am", "2 Mar 2026 1:00 PM"),
        ("31.12.2025", "1.1.2026"),
        ("1700000000", "1800000000"),
        ("3/2/26", "3/1/26"),
        ("12", "13"),
    ]:
        pages = (f"---\nmodified: {it}\n---\n*Last updated:* {it}\n" for it in ("2020-01-01", later, earlier))
        yield merge(f"timestamps like {later}", "note.md", *pages)
    for other in ("1. dig\n2. water\n", "1. dig\n2. sow peas\n3. water\n", "1. dig\n2. sow\n"):
        lists = "1. dig\n2. sow\n3. water\n", other, "1. buy\n2. dig\n3. sow\n4. water\n"
        yield merge(f"renumbered against {other!r}", "note.md", *lists)


def of_rows(about, path, *rows):
    return history(about, path, [Rows(2).write(Change([f"!v1{STAMP} kind", *rows]))])


def merges():
    for encoding in ("utf-8-sig", "utf-16", "latin-1"):
        texts = ("café\r\nrain\r\n", "café\r\nrain\r\nsüß\r\n", "dawn\r\ncafé\r\nrain\r\n")
        yield merge(f"{encoding} with CRLF", "note.txt", *(text.encode(encoding) for text in texts))
    yield merge("utf-16-be", "note.txt", "a\n", "\ufeffa\n😀\n".encode("utf-16-be"), "b\na\n")
    yield merge("latin-1 that outgrows its encoding", "note.txt", "a\n", b"a\n\xe9\n", "漢\na\n")
    yield merge("mixed line ends", "note.txt", "a\r\nb\nc\n\r\nd\re\u2028\n", "z\r\na\r\nb\nc\n\r\nd\re\u2028\n")
    yield merge("damaged UTF-8, and escapes", "note.md", "é\U0010fe41\n".encode() + b"\xff\n")
    yield merge("raw rivals", "face.png", b"\0\n\xff", b"\0one\r", File(b"\0two", executable=True))
    yield merge("a blob against text", "note.md", "a\n", Blob(bytes(range(32)), 10**10), "a\nb\n")
    yield merge("an edit against a deletion", "note.md", "a\n", None, "a\nb\n")
    yield merge("a deletion", "face.png", b"\0", None)
    yield merge("one note begun twice", "note.md", None, "# Monday\n\n- tea\n", "# Monday\n\n- rain\n")
    yield merge("one device twice", "note.md", "a\nb\n", "a\nc\n", "a\nd\n", is_one_device=True)
    yield both_rivals_rewritten()
    yield from text_merges()
    yield merge("rival sentences", "note.md", PROSE, *(PROSE.replace("two", word) for word in ("2", "deux")))
    yield merge("rival front matter", "note.md", *(f"---\na: 1\nmood: {it}\n---\nx\n" for it in ("ok", "up", "down")))
    yield merge("JSON that does not parse", "a.json", '{"a": 1}', '{"a": ', '{"a": 2}')
    yield merge("comments", "a.json", "[1]", "[1, /* two */ 2]", "[\n// zero\n0, 1]")
    yield merge("rival scalars", "a.json", "1", "2", '"é"')
    yield merge("counters", "ego.json", *(f'{{"totalThoughts": {n}, "updatedAt": {n}}}' for n in (3, 5, 9)))
    records = ('[{"id": "m", "a": 1, "b": 1}]', "[]", *(f'[{{"id": "m", "a": {n}, "b": 1}}]' for n in (2, 3)))
    yield merge("edits inside a deleted record", "a.json", *records)
    yield merge("a dispute in a hidden value", "a.json", *(f'{{"a": {it}}}' for it in ("[1]", '{"b":1}', '{"b":2}', 0)))
    yield merge("a copy of unknown ancestry", "a.json", '{"a": 1}', '{"a": 2, "b": 3}', act=Device.absorb)
    yield merge("a raw copy of unknown ancestry", "note.md", "a\n", b"\0", act=Device.absorb)
    yield of_rows("order by code point", "note.md", f"@1{STAMP} > aaaaaaaa ", "+aaaaaaaa \uffff", "+aaaaaaaa 😀")
    edits = (f"@2{STAMP} >gone,/line,<> a,,b ", f"@2{STAMP} <>,~x c ", "@3", "+a  one", "+b", "+c c", "", "!?", ":x")
    yield of_rows("odd rows of text", "note.md", *edits)
    splices = (">;a,b:,:c,d:a;;EEE;?", "<b,/a;e;b::x,:;;=", ";<;;;", "x;y", ">a;f:e;a:h;;^")
    edits = (f"&2{STAMP} a:E:,:,b:E a,, {splice}" for splice in splices)
    yield of_rows("odd rows of format 2", "note.md", *edits, *(f"+{it} {it}" for it in "abcdef"), f"-{STAMP} aaaaaaaa")
    edits = (f"&2{STAMP}   {part}" for part in (">;a,b,c,d,e;;;", "a^d,,x b=d a=e ^c a^b^c", "e^b"))
    texts = ("+a a", "+b  b", "+c c", "+d \td", "+e  e")
    yield of_rows("odd namings", "note.md", *edits, *texts)
    root, leaf = ["v", "", "", "[", "", STAMP, [], "", "[", "]"], ["v", "[/", "a", "=", "", STAMP, [1], "", "1"]
    faults = ((0, "x"), (1, "x[/"), (2, "é"), (5, "0"), (6, [2**53]), (6, [0.5]), (7, None), (8, "\ud800"))
    odd = [[*leaf[:2], "b", *leaf[3:]] for _ in faults]
    for row, (field, value) in zip(odd, faults, strict=True):
        row[field] = value
    yield of_rows("odd rows of a tree", "a.json", *map(json.dumps, [root, leaf, *odd, leaf[:8], {}]), "[")


def histories(seeds):
    for seed in range(seeds):
        for laws in LAWS:
            yield history(f"seed {seed}", laws.path, History(laws, random.Random(seed), seed % 2 == 0).updates)
        with patch.object(fold, "EDITS_KEPT", 2), patch.object(fold, "is_due", lambda view: len(view.edits) > 6):
            updates = History(LAWS[0], random.Random(seed), True).updates
        yield history(f"seed {seed}, with folds", LAWS[0].path, updates)


def refused():
    first, client = test_yjs.IMPORT, test_yjs.CLIENT
    for why, before, update in [
        ("cut short", [], first[:-1]),
        ("a byte after the end", [], first + b"\0"),
        ("another root", [], first.replace(b"rows", b"cows")),
        ("a nested type", [], b"\x01\x01\x05\x00\x07\x01\x04rows\x01\x00"),
        ("not UTF-8", [], first.replace("é".encode(), b"\xff\xff")),
        ("a padded number", [], b"\x80\x00\x00"),
        ("out of order", [], test_yjs.REWRITE),
        ("a missing neighbour", [first], b"\x01\x01\x05\x00\x84\x06\x00\x01a\x00"),
        ("two items that follow each other", [], b"\x02\x01\x06\x00\x84\x05\x00\x01a\x01\x05\x00\x84\x06\x00\x01b\x00"),
        ("half of a character deleted", [first], b"\x00\x01%b\x01\x0b\x01" % client),
    ]:
        yield {"why": why, "before": [*map(spelled, before)], "update": spelled(update)}


def saves():
    note = "# Monday\n\n- tea\n"
    front = "---\nname: tea\ntags:\n  - drink\n---\n"
    for path, *texts in [
        ("note.md", note),
        ("note.md", note, note + "- rain 🌧\n", note + "- rain 🌧\n\n## Work\n\n- vim\n  - daily\n  - daily\n"),
        ("note.md", "a\nb\nc\nd\n", "b\nc\nd\na\n", "b\nx\nd\na\n", "b\n", "b\nx\n"),
        (
            "note.md",
            *(f"{PROSE}{it}\n{PROSE}{it} Bo came.\n{PROSE}{it}\n" for it in ("", " Rain fell.", " So did I.")),
        ),
        ("note.md", PROSE, PROSE.replace("two", "2"), f"```\n{PROSE}\n```\n| {PROSE}"),
        ("note.md", front + note, front.replace("name", "mood") + note, note, "---\n---\n"),
        ("note.md", "- a1\n  - b1\n- c1\n- d1\n", "- c1\n- d1\n- [x] a1\n  - b1\n", "- c1 too\n  - e1\n- b1\n"),
        ("note.md", f"# A\n{PROSE}\n", "# A\n" + PROSE.replace(" Sentence four", "\n- Sentence four") + "\n"),
        ("note.md", "```sh\nls\n```\n| a |\n", "```sh\nls\n\npwd\n```\n| a |\n|---|\n\n", "~~~\n"),
        ("note.md", *(f"---\nmodified: 2026-03-0{day}\n---\n" for day in (1, 2))),
        ("note.md", *(f"Mira likes figs.{it}She hates nuts, and kiwis too.\n" for it in (" ", "\n\n", " So. "))),
        ("note.md", "- Ann\n- Bob\n", "- Ann\n  - likes tea\n"),
        ("note.md", "- Mira is 30\n- Bo\n- Cy\n", "- Mara is 34\n- Bo\n- Cy\n- Mira is 30 now\n"),
        ("note.md", "- Mira is 30\n", "- Mirabel is 300\n- Mira is 41, or so\n"),
        ("note.md", "- Ann\n  - tea\n", "- Ann\n- Bob\n  - tea\n", "  - tea\n", "- Cy\n  1. jam\n\tplain\n"),
        ("note.md", "- Mira is 30\n  - likes figs\n", "- Jonas is 31\n  - likes plums\n"),
        ("log.csv", front + PROSE),
        ("note.md", "- Ann\n- Zoe\n- Bob\n  - likes tea\n", "- Bob\n- Ann\n- Zoe\n  - likes jam\n"),
        ("note.md", "- Ann\n- Bob\n", "- Ann\n", "- Bob\n", "- Bob K.\n", "- Bob K.\n- Bob\n"),
        ("note.md", "- Ann\n  - tea\n", "- Ann\n  - tea too\n", "- Ann\n  - tea too\n  - tea\n"),
        ("note.md", f"{PROSE}\n- end\n", "- end\n", f"- end\n{PROSE} Bo came.\n"),
    ]:
        yield {"path": path, "texts": texts, "rows": rows_after(path, texts)}


def rows_after(path, texts):
    document, rows = Document(path, client_id=1), Rows(2)
    for time_ms, text in enumerate(texts, 1):
        rows.apply(document.save(File(text.encode()), Stamp(time_ms, DEVICE)))
    return sorted(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    made = {"merges": merges(), "histories": histories(given.seeds), "refused": refused(), "saves": saves()}
    for name, cases in made.items():
        (given.folder / f"{name}.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
