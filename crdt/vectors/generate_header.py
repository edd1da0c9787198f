"""Writes header.jsonl: hidden versions and overwrites, with what each choice and save makes of them."""

import json
from base64 import b64decode
from pathlib import Path

from crdt.vectors.generate import DEVICE, PROSE, STAMP, history, of_rows, shown
from soulchain_crdt import Blob, Document, File, Stamp, decode
from soulchain_crdt.header import hidden_row
from soulchain_crdt.kind import Change
from soulchain_crdt.overwrites import Overwrite
from soulchain_crdt.rows import Rows
from soulchain_crdt.stale.tokens import is_structured
from tests.crdt.devices import Device, diverge, sync

LATER = Stamp(1_900_000_000_000, DEVICE)
BLOB = Blob(bytes(range(32)), 10**10)


def document_of(case):
    document = Document(case["path"], client_id=1)
    for update in case["updates"]:
        document.apply(b64decode(update))
    return document


def outcomes(case, texts):
    """What shows after each choice that a phone can make and each save of a text, and all that a forget sees."""

    def after(act, *arguments):
        act(document := document_of(case), *arguments, LATER)
        return shown(document)

    choices = [
        [conflict, choice, after(Document.resolve, conflict, choice)]
        for conflict, where, rivals in case["conflicts"]
        if where == "whole file" or not is_structured(case["path"])
        for choice in (None, *range(len(rivals)))
    ]
    saves = [[text, after(Document.save, File(text.encode()))] for text in texts]
    held = {decoded[0] for decoded in map(decode, document_of(case).contents()) if decoded}
    return {"choices": choices, "saves": saves, "texts": sorted(held)}


def case_of(about, device, *texts):
    case = history(about, device.path, [device.document.state()])
    return case | outcomes(case, texts)


def overwritten(older, theirs, saved, *later, path="note.md", is_rewrite=False):
    device = Device(path, older, theirs, saved)
    stamps = Device(path).stamp(), device.stamp()
    device.document.dispute(Overwrite.find(path, (older, theirs, saved), stamps, is_rewrite=is_rewrite))
    for content in later:
        device.save(content)
    return device


def deleted(device):
    device.document.delete(device.stamp())
    return device


def offered(device, *contents):
    for content in contents:
        device.document.offer(File(content), Device().stamp())
    return device


def hidden_versions():
    yield case_of("text that shows over binary", sync(*diverge("a\n", b"\0\n\xff", "a\nb\n")), "a\nb\nc\n")
    yield case_of("text that shows over a blob", sync(*diverge("a\n", BLOB, "a\nb\n")), "c\n")
    device = sync(*diverge("a\n", "a\nsüß\n", b"\0one"))
    device.save(b"\0two")
    yield case_of("a text that a binary save hid", device)
    yield case_of("offered texts", offered(Device("note.md", "a\n"), "é\n".encode(), b"x\r\ny\r\n"), "b\n", "é\n")
    twice = Device("note.md", "a\n")
    for content in (b"one\n", b"two\n"):
        twice.document.offer(File(content), twice.stamp())
    yield case_of("one device's two hidden versions", twice, "b\n")
    yield case_of("offered JSON", offered(Device("a.json", '{"a": 1}'), b'{"b": 2}'))
    yield case_of("a hidden version outlives a deletion", deleted(sync(*diverge("a\n", BLOB, "a\nb\n"))), "new\n")
    front = (f"---\nmood: {mood}\n---\nx\n" for mood in ("ok", "up", "down"))
    yield case_of("the kind's conflict outlives a deletion", deleted(sync(*diverge(*front))), "new\n")
    yield case_of("children whose object gave way", Device("a.json", '{"a": {"who": "Bob"}}', '{"a": 0}'))
    same, rows = Device("note.md", "a\n"), Rows(2)
    same.document.apply(rows.write(Change([hidden_row(b"a\n", Stamp(1, DEVICE))])))
    yield case_of("a hidden version that equals the file", same, "b\n")


def overwrites():
    older, theirs, saved = (
        "# Day\n\n- tea\n- rain\n",
        "# Day\n\n- tea\n- süß\n- rain\n",
        "# Day\n\n- tea\n- rain\n- sun\n",
    )
    yield case_of("a removed line", overwritten(older, theirs, saved), theirs, saved + "- dusk\n")
    yield case_of("a removed line, and later edits", overwritten(older, theirs, saved, f"dawn\n{saved}- dusk\n"))
    crlf = saved.replace("\n", "\r\n").encode("utf-16")
    yield case_of("a removed line in another style", overwritten(older, theirs, saved, crlf))
    yield case_of("an overwrite under binary", overwritten(older, theirs, saved, b"\0"))
    yield case_of("an overwrite outlives a deletion", deleted(overwritten(older, theirs, saved)), "new\n")
    yield case_of("a deletion that was reverted", overwritten(theirs, older, theirs + "- sun\n"), older)
    lines = (f"a\n- {word} sleep\nz\n" for word in ("some", "deep", "no"))
    yield case_of("a rewritten line", overwritten(*lines, is_rewrite=True), "a\n- deep sleep\nz\nmore\n")
    longer = PROSE.replace("Sentence three", "Bo came. Sentence three")
    yield case_of("a removed sentence", overwritten(PROSE, longer, f"{PROSE} The end."), f"{longer} The end. Fin.")
    values = '{"a": 1}', '{"a": 1, "b": 2}', '{"a": 3}'
    yield case_of("a removed value", overwritten(*values, path="a.json"))
    first = overwritten(older, theirs, saved)
    second = first.clone()
    first.save(saved.replace("sun", "hot sun"))
    second.save(saved.replace("sun", "low sun"))
    yield case_of("all three kinds of conflict", offered(sync(first, second), b"\0"), f"dawn\n{first.text}")
    odd = f"!o{STAMP}{STAMP} x a\0b", f"!o{STAMP}{STAMP}  a", f"!o{STAMP}{STAMP}  a\0b\0", f"!h{STAMP} blob 0 1"
    case = of_rows("odd rows of the header", "note.md", *odd, f"!o{STAMP}{STAMP}  \U0010fe0a\r\0")
    yield case | outcomes(case, ["a\n"])


if __name__ == "__main__":
    cases = [*hidden_versions(), *overwrites()]
    Path(__file__).with_name("header.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
