"""Forgotten is gone, from every device, whatever they did meanwhile. Nothing else goes with it."""

import json
import shutil

import pytest

from simulations.processes import wait_until
from soulchain import UserError
from soulchain.sync.forgetting.task import ForgetTask
from soulchain_crdt import redact
from tests.sync.forgetting import remains

PHRASE = "quokka in Fremantle"
NOTE = f"# Monday\n- likes tea\n- met a {PHRASE}\n- a quokka alone, and Fremantle alone\n"
CLEAN = NOTE.replace(f"- met a {PHRASE}\n", "")
GRAPH = "knowledge-graph.jsonl"


def entity(name, *observations):
    return json.dumps({"type": "entity", "name": name, "entityType": "thing", "observations": observations})


def relation(source, target):
    return json.dumps({"type": "relation", "from": source, "to": target, "relationType": "knows"})


def assert_gone_everywhere(house, phrase=PHRASE):
    house.meet(*house.devices)
    assert [entry.unconfirmed for entry in house.devices[0].soul.audit() if entry.unconfirmed] == []
    for device in house.devices:
        device.stop(cleanly=False)
        remains.assert_gone(phrase, house.root / device.name, house.token)
        device.start()


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("a.md", "one\r\nSECRET two\r\nthree", "one\r\nthree"),
        ("a.md", "keep\nthe sec\nret\nkeep\n", "keep\nthe sec\nret\nkeep\n"),
        ("a.json", '{"a": "secret", "b": [1, "a secret", 2]}', '{ "b": [1, 2]}'),
        ("a.json", '[{"id":1,"t":"secret"},{"id":2,"tags":["secret","x"]}]', '[{"id":2,"tags":["x"]}]'),
        ("a.json", '{\n  // secret\n  "a": 1,\n  "secret": {"b": 2},\n}', '{  "a": 1\n}'),
        ("a.json", '"secret"', "null"),
        ("a.json", "{broken\nsecret\n", "{broken\n"),
        (
            "SEED.md",
            "@KERN{1:secret|2:care}\n@MEM{\n  [core]a:secret\n  [core]b:x\n}",
            "@KERN{2:care}\n@MEM{\n  [core]b:x\n}",
        ),
        (GRAPH, f"{entity('A', 'secret', 'x')}\n{entity('secret')}\n{relation('A', 'secret')}", entity("A", "x")),
    ],
)
def test_structured_files_stay_valid(path, content, expected):
    rest, _ = redact(path, content.encode(), lambda text: "secret" in text.lower())
    assert rest.decode().replace(" ", "") == expected.replace(" ", "")


def test_the_preview_finds_every_form_and_place_and_changes_nothing(house):
    files = {
        "now.md": "- a CAFÉ   in Köln\n- café alone\n",
        "wrapped.md": "we sat in a cafe\u0301 in\nko\u0308ln all day\nend\n",
        "escaped.json": json.dumps({"said": "café in Köln", "kept": 1}),
        "wide.md": "a café in köln\r\nend\r\n".encode("utf-16"),
        "past.md": "- café in Köln, once\n",
        "photo.bin": b"\0caf\xc3\xa9 in k\xc3\xb6ln",
    }
    laptop = house.add("laptop", files)
    laptop.soul.snapshot("before", "the café in Köln")
    laptop.soul.write("past.md", "- nothing\n")
    before, records = laptop.tree(), laptop.record_count
    found = {(finding.path, finding.where) for finding in laptop.soul.forget("Café in Köln").findings}
    assert found == {
        *((path, "file") for path in ("now.md", "wrapped.md", "escaped.json", "wide.md")),
        *((path, "snapshot before") for path in ("now.md", "wrapped.md", "escaped.json", "wide.md", "past.md", "")),
        ("past.md", "history"),
    }
    assert (laptop.tree(), laptop.record_count) == (before, records)
    laptop.soul.forget("Café in Köln", confirm=True)
    house.settle()
    assert laptop.tree() == before | {
        "now.md": "- café alone\n".encode(),
        "wrapped.md": b"end\n",
        "escaped.json": b'{ "kept": 1}',
        "wide.md": "end\r\n".encode("utf-16"),
    }
    assert laptop.soul.forget("Café in Köln").findings == []
    assert laptop.soul.read_at("now.md", snapshot="before") == "- café alone\n".encode()


@pytest.mark.parametrize("meanwhile", ["nothing", "reworded", "copied", "unscanned", "folded", "snapshot", "deleted"])
def test_an_offline_device_does_not_bring_it_back(house, meanwhile):
    laptop, server = house.pair({"day.md": NOTE, "other.md": "- one\n"})
    laptop.soul.forget(PHRASE, confirm=True)
    server.soul.write("day.md", NOTE + "- new\n")
    expected = {"day.md": (CLEAN + "- new\n").encode(), "other.md": b"- one\n"}
    if meanwhile == "reworded":
        server.write("day.md", server.read("day.md").replace("met a", "really did meet a"))
    elif meanwhile in ("copied", "unscanned"):
        server.append("other.md", f"- the {PHRASE.upper()} again\n")
    elif meanwhile == "folded":
        server.core.replica.checkpoint(server.core.replica.open("day.md"))
    elif meanwhile == "snapshot":
        server.soul.snapshot("offline")
    elif meanwhile == "deleted":
        server.soul.write("gone.md", NOTE)
        server.soul.delete("gone.md")
    if meanwhile == "unscanned":
        house.connect(laptop, server)
        house.run_for(3)
        house.part(laptop)
    assert house.meet(laptop, server) == server.tree() == expected
    assert_gone_everywhere(house)


def test_a_device_that_joins_with_an_old_folder_does_not_bring_it_back(house):
    laptop = house.add("laptop", {"day.md": NOTE, "private/plan.md": "x\n"})
    laptop.soul.forget(PHRASE, confirm=True)
    laptop.soul.forget(path="private", confirm=True)
    late = house.add("late", {"day.md": NOTE + "- mine\n", "copy.md": NOTE, "private/plan.md": "x\n"})
    assert house.meet(late, laptop) == {"day.md": (CLEAN + "- mine\n").encode(), "copy.md": CLEAN.encode()}
    assert_gone_everywhere(house)
    assert_gone_everywhere(house, "private/plan")


def test_what_is_written_knowingly_afterwards_stays(house):
    laptop, server = house.pair({"day.md": NOTE})
    laptop.soul.forget(PHRASE, confirm=True)
    laptop.append("day.md", f"- the {PHRASE} may be known now\n")
    server.write("day.md", "- unrelated\n" + NOTE)
    assert house.meet(laptop, server)["day.md"].decode() == f"- unrelated\n{CLEAN}- the {PHRASE} may be known now\n"


def test_an_agent_that_saves_what_it_read_before_does_not_bring_it_back(house):
    laptop = house.add("laptop", {"day.md": NOTE})
    laptop.soul.forget(PHRASE, confirm=True)
    laptop.write("day.md", NOTE + "- new\n")
    assert_gone_everywhere(house)
    assert laptop.read("day.md") == CLEAN + "- new\n"


def test_an_edit_that_outlives_a_deletion_keeps_all_that_was_not_forgotten(house):
    laptop, server = house.pair({"day.md": NOTE})
    laptop.soul.delete("day.md")
    laptop.soul.forget(PHRASE, confirm=True)
    server.append("day.md", "- new\n")
    assert house.meet(laptop, server) == {"day.md": (CLEAN + "- new\n").encode()}
    assert_gone_everywhere(house)


def test_other_files_keep_their_history(house):
    laptop = house.add("laptop", {"day.md": NOTE, "other.md": "- one\n"})
    laptop.soul.write("other.md", "- two\n")
    laptop.soul.forget(PHRASE, confirm=True)
    assert [change.action for change in laptop.soul.log("other.md")] == ["edited", "created"]
    assert [change.action for change in laptop.soul.log("day.md")] == ["folded"]


def test_a_conflict_keeps_its_other_version(house):
    laptop, server = house.pair({"s.json": '{"pet": "none"}'})
    laptop.soul.write("s.json", '{"pet": "a cat"}')
    server.clock_offset_s = 1
    server.soul.write("s.json", f'{{"pet": "{PHRASE}"}}')
    house.meet(laptop, server)
    laptop.soul.forget(PHRASE, confirm=True)
    assert (house.meet(server, laptop), server.soul.conflicts()) == ({"s.json": b'{"pet": "a cat"}'}, [])
    assert_gone_everywhere(house)


def test_an_entity_goes_with_its_observations_and_relations(house):
    kept = [entity("Ada", "met Heronbridge once"), entity("Heronbridge Road"), relation("Ada", "Heronbridge Road")]
    lines = [kept[0], entity("Heronbridge", PHRASE), kept[1], relation("Ada", "Heronbridge"), kept[2]]
    laptop, server = house.pair({GRAPH: "\n".join(lines)})
    laptop.soul.forget(entity="heronbridge", confirm=True)
    assert house.meet(server, laptop) == {GRAPH: "\n".join(kept).encode()}
    assert_gone_everywhere(house)


def test_a_path_goes_with_its_name_and_large_content(house):
    laptop, server = house.pair(
        {"marzipan/plan.md": NOTE, "marzipan/big.bin": b"\0" + PHRASE.encode() * 9000, "a.md": ""}
    )
    laptop.soul.snapshot("with it")
    server.append("marzipan/plan.md", "- more\n")
    laptop.soul.forget(path="marzipan/", confirm=True)
    assert house.meet(server, laptop) == laptop.tree() == {"a.md": b""}
    assert_gone_everywhere(house)
    assert_gone_everywhere(house, "marzipan")
    server.write("marzipan/plan.md", "a new one\n")
    assert house.meet(laptop, server)["marzipan/plan.md"] == b"a new one\n"


def test_before_takes_files_by_the_date_in_their_path(house):
    laptop, server = house.pair({"memory/2026-03-01.md": NOTE, "memory/2026-03-02.md": "x\n", "SEED.md": "seed\n"})
    laptop.soul.forget(before="2026-03-02", confirm=True)
    assert set(house.meet(server, laptop)) == {"memory/2026-03-02.md", "SEED.md"}
    assert_gone_everywhere(house)


def test_the_audit_says_who_when_why_and_who_is_behind(house):
    laptop, server = house.pair({"day.md": NOTE})
    for bad in ({"text": "a"}, {"text": PHRASE, "reason": f"the {PHRASE}"}, {"path": "dai.md"}, {"before": "soon"}, {}):
        with pytest.raises(UserError):
            laptop.soul.forget(**bad, confirm=True)
    assert laptop.soul.forget(PHRASE, reason="private", confirm=True).unconfirmed == ["server"]
    assert "confirmed by server" in laptop.soul.status().notices[0].message
    house.meet(laptop, server)
    (entry,) = server.soul.audit()
    assert (entry.device, entry.reason, entry.files, entry.pieces, entry.unconfirmed) == ("laptop", "private", 1, 1, [])


def test_a_device_whose_folder_is_away_does_not_confirm_until_it_is_back(house):
    laptop, server = house.pair({"day.md": NOTE})
    server.folder.rename(away := house.root / "unplugged")
    laptop.soul.forget(PHRASE, confirm=True)
    house.meet(laptop, server)
    assert laptop.soul.audit()[0].unconfirmed == ["server"]
    shutil.move(away, server.folder)
    assert_gone_everywhere(house)


@pytest.mark.parametrize("step", ["work", "_erase_from_disk"])
def test_a_crash_in_the_middle_is_finished_at_the_next_start(house, monkeypatch, step):
    laptop = house.add("laptop", {"day.md": NOTE})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ForgetTask, step, lambda self: 1 / 0)
        laptop.soul.forget(PHRASE, confirm=True)
    laptop.stop(cleanly=False)
    assert remains.normal(PHRASE) in remains.decrypted(laptop.home.store, house.token)
    laptop.start()
    assert_gone_everywhere(house)
    assert laptop.read("day.md") == CLEAN


def test_three_real_nodes_one_of_them_offline(process, tmp_path):
    laptop, server, phone = devices = [process(name) for name in ("laptop", "server", "phone")]
    laptop.write_all({"day.md": NOTE, GRAPH: entity("Wren", "likes tea", f"saw a {PHRASE}")})
    token = laptop.init()
    (store,) = laptop.home.rglob("store.db")
    assert remains.normal(PHRASE) in remains.decrypted(store, token)
    laptop.run("snapshot", "early")
    old_ciphertexts = remains.sealed_pieces(store)
    laptop.start()
    for device in (server, phone):
        device.join(token)
        device.start(laptop)
        device.run("sync")
    phone.stop()
    phone.write("day.md", NOTE.replace("met a", "again met a") + "- offline\n")
    phone.run("snapshot", "offline")

    refused = laptop.attempt("forget", PHRASE)
    assert (refused.returncode, "day.md" in refused.stdout, "--yes" in refused.stderr) == (1, True, True)
    assert "phone" in laptop.ask("forget", PHRASE.upper(), "--yes")["unconfirmed"]
    phone.start(server)
    wait_until(lambda: all(each.read("day.md") == CLEAN + "- offline\n" for each in devices), "the edit is merged")
    wait_until(lambda: not laptop.ask("audit")["forgets"][0]["unconfirmed"], "all have confirmed")
    for device in devices:
        device.run("sync")
    on_disk = remains.every_byte(tmp_path)  # while the nodes run, and so with their write-ahead logs
    for device in devices:
        device.stop()
        remains.assert_gone(PHRASE, tmp_path / device.name, token)
    erased = old_ciphertexts - remains.sealed_pieces(store)
    assert len(erased) >= 3
    assert [piece for piece in erased if piece in on_disk] == []
    assert remains.normal(PHRASE) not in remains.normal(on_disk.decode(errors="replace"))
