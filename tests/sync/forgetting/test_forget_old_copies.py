"""Forgotten text that returns from an old copy does not spread. New text on the same subject stays."""

import json

import pytest

from simulations.seeded.forgets import remains as simulated_remains
from soulchain.testing import Simulation
from tests.sync.forgetting import remains
from tests.sync.forgetting.test_forget import CLEAN, GRAPH, NOTE, PHRASE, assert_gone_everywhere, entity, relation
from tests.sync.simulated import fold, healed, notices, pair, save

PARAGRAPH = f"It was a long day. We met a {PHRASE} by the harbour. " + "Then we walked on. " * 8
SEED = f"@KERN{{1:care}}\n@MEM{{\n  [core]a:met a {PHRASE}\n  [core]b:tea\n}}\n"
DIARY = f"---\ntype: diary\n---\n# Diary\n- met a {PHRASE}\n"
OLD_COPIES = {
    "line": ({"text": PHRASE}, "day.md", NOTE),
    "wrapped": ({"text": PHRASE}, "day.md", "one\nwe met a quokka\nin Fremantle today\ntwo\n"),
    "paragraph": ({"text": PHRASE}, "day.md", f"one\n\n{PARAGRAPH}\n"),
    "front matter": ({"text": PHRASE}, "day.md", f"---\ntitle: {PHRASE}\nday: 1\n---\ntext\n"),
    "memory": ({"text": PHRASE}, "fact.md", f"---\ntier: core\n---\nThere is a {PHRASE}.\n"),
    "utf-16": ({"text": PHRASE}, "day.txt", NOTE.encode("utf-16")),
    "json": ({"text": PHRASE}, "s.json", json.dumps({"a": PHRASE, "b": [{"id": 1, "t": f"a {PHRASE}"}, 2]})),
    "broken json": ({"text": PHRASE}, "s.json", f"{{broken\n{PHRASE}\n"),
    "seed": ({"text": PHRASE}, "SEED.md", SEED),
    "observation": ({"text": PHRASE}, GRAPH, entity("Ada", "tea", f"saw a {PHRASE}")),
    "entity": ({"entity": "Wren"}, GRAPH, f"{entity('Ada')}\n{entity('Wren', PHRASE)}\n{relation('Ada', 'Wren')}"),
    "name": ({"text": "marzipan"}, "marzipan.md", DIARY),
    "path": ({"path": "private"}, "private/diary.md", DIARY),
    "json by path": ({"path": "s.json"}, "s.json", json.dumps({"a": PHRASE})),
    "binary": ({"path": "a.bin"}, "a.bin", b"\0" + PHRASE.encode() * 9000),
    "date": ({"before": "2026-03-02"}, "memory/2026-03-01.md", DIARY),
}


def forgotten(house, files, **rule):
    laptop, server = house.pair({"other.md": "- one\n"} | files)
    laptop.soul.forget(**rule, confirm=True)
    house.meet(laptop, server)
    house.now_s += 7200
    return laptop, server


@pytest.mark.parametrize("way", ["folder", "api"])
@pytest.mark.parametrize("case", OLD_COPIES)
@pytest.mark.slow
def test_an_old_copy_is_erased_again_and_the_owner_is_told(house, case, way):
    rule, path, content = OLD_COPIES[case]
    laptop, server = forgotten(house, {path: content}, **rule)
    expected = server.tree()
    server.stop()
    server.start()
    server.write(path, content) if way == "folder" else server.soul.write(path, content)
    assert house.meet(laptop, server) == server.tree() == expected
    (notice,) = (each for each in server.soul.status().notices if "old copy" in each.message)
    assert notice.path == ("" if case in ("name", "path", "json by path", "binary", "date") else path)
    assert [event.path for event in server.events if "erased again" in event.detail] == [notice.path]
    assert_gone_everywhere(house)


def test_it_never_reaches_a_connected_device(house):
    laptop, server = forgotten(house, {"day.md": NOTE}, text=PHRASE)
    house.connect(laptop, server)
    house.settle()
    received, take = [], laptop.core.replica.take
    laptop.core.replica.take = lambda records: (received.extend(records), take(records))
    server.write("day.md", NOTE + "- new\n")
    house.settle()
    assert laptop.read("day.md") == CLEAN + "- new\n"
    tag = laptop.core.replica.keys.tag("day.md")
    assert [record.envelope.is_checkpoint for record in received if record.envelope.tag == tag] == [True]


def test_it_does_not_stay_in_history_when_the_next_save_removes_it(house):
    laptop, _ = forgotten(house, {"day.md": NOTE}, text=PHRASE)
    with laptop.core.database.transaction():
        laptop.core.files.write("copy.md", NOTE.encode())
        laptop.core.files.write("copy.md", b"- other\n")
    assert_gone_everywhere(house)


def test_an_earlier_wording_in_another_file_and_layout_is_known_too(house):
    laptop, server = house.pair({"day.md": f"- perhaps a {PHRASE}?\n"})
    laptop.soul.write("day.md", NOTE)
    laptop.soul.forget(PHRASE, confirm=True)
    house.meet(laptop, server)
    server.write("backup/day.txt", f"one\r\n* Perhaps a {PHRASE}\r\n")
    assert house.meet(laptop, server)["backup/day.txt"] == b"one\r\n"


@pytest.mark.parametrize(
    ("rule", "path", "old", "saved", "expected"),
    [
        ({"text": PHRASE}, "day.md", NOTE, f"{NOTE}- a second {PHRASE}\n", f"{CLEAN}- a second {PHRASE}\n"),
        ({"path": "diary.md"}, "diary.md", "- old\n", "- old\n- new\n- newer\n", "- new\n- newer\n"),
        ({"path": "diary.md"}, "diary.md", DIARY, *[DIARY.replace(PHRASE, "wombat")] * 2),
        ({"path": "s.json"}, "s.json", '{"v": 1, "t": "old secret"}', *['{"v": 1, "t": "a new text"}'] * 2),
        ({"path": "s.json"}, "s.json", '["old secret"]', '["a new text","old secret"]', '["a new text"]'),
        ({"text": "Tom"}, "s.json", '[{"who":"Tom","did":"row"}]', *['[{"who":"Tom","did":"sail"}]'] * 2),
        ({"text": "Tom"}, "s.json", '[{"t":"Tom has a red boat","n":1}]', '[{"t":"Tom has a red boat","n":2}]', "[]"),
        ({"entity": "Tom"}, GRAPH, entity("Tom", "old"), entity("Tom", "old", "new"), entity("Tom", "new")),
        ({"text": "Tom"}, GRAPH, entity("Tom", "old"), entity("Tom", "old", "new"), entity("Tom", "new")),
        ({"path": GRAPH}, GRAPH, entity("Tom", "old"), entity("Tom", "old", "new"), entity("Tom", "new")),
        ({"entity": "Tom"}, GRAPH, entity("Tom", "old"), entity("Tom"), entity("Tom")),
    ],
)
@pytest.mark.slow
def test_what_is_new_in_the_same_save_stays(house, rule, path, old, saved, expected):
    laptop, server = forgotten(house, {path: old}, **rule)
    server.write(path, saved)
    assert house.meet(laptop, server)[path].decode().replace(" ", "") == expected.replace(" ", "")


def test_a_late_rewording_does_not_take_what_was_written_knowingly(house):
    laptop, server = house.pair({"day.md": NOTE})
    laptop.soul.forget(PHRASE, confirm=True)
    laptop.append("day.md", later := f"- the {PHRASE} may be known now\n")
    server.write("day.md", NOTE.replace("met a", "really did meet a"))
    assert house.meet(laptop, server) == server.tree() == {"day.md": (CLEAN + later).encode()}
    server.stop()
    assert "really did meet" not in remains.decrypted(server.home.store, house.token)


@pytest.mark.parametrize("wait_s", [0, 7200])
@pytest.mark.parametrize("line", [f"- met a {PHRASE} again\n", f"- the {PHRASE} is no secret\n"])
def test_a_new_line_that_resembles_the_old_stays(house, line, wait_s):
    laptop, server = house.pair({"day.md": NOTE})
    laptop.soul.forget(PHRASE, confirm=True)
    house.meet(laptop, server)
    house.now_s += wait_s
    house.settle()
    laptop.append("day.md", line)
    server.write("day.md", line.replace("-", "- yes,") + CLEAN)
    assert house.meet(laptop, server)["day.md"].decode() == line.replace("-", "- yes,") + CLEAN + line


@pytest.mark.parametrize(
    ("added", "kept", "told"), [("- new\n", "- new\n", "lacked"), (f"- {PHRASE}!\n", "", "erased")]
)
def test_the_owner_is_told_of_a_stale_save_from_just_before_the_forget(house, added, kept, told):
    laptop, server = house.pair({"day.md": NOTE})
    laptop.soul.forget(PHRASE, confirm=True)
    house.meet(laptop, server)
    house.run_for(3)
    server.write("day.md", NOTE + added)
    assert house.meet(laptop, server) == {"day.md": (CLEAN + kept).encode()}
    assert [notice.path for notice in server.soul.status().notices if told in notice.message] == ["day.md"]
    assert laptop.soul.status().notices == []
    assert_gone_everywhere(house)


def test_a_forget_reaches_a_line_that_was_put_back_and_does_not_show():
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"a.md": "- one\n- my secret pin\n"}), simulation.add("server")
    simulation.settle()
    simulation.partition(server)
    for text in ("- one\n", "- one\n- my secret pin\n"):
        laptop.folder.write("a.md", text)
        simulation.run(3)
    server.folder.write("a.md", "- one\n- my new pin\n")
    simulation.heal()
    simulation.settle()
    laptop.soul.forget("secret", confirm=True)
    simulation.run(5)
    simulation.settle()
    assert [place for each in (laptop, server) for place, data in simulated_remains(each) if b"secret" in data] == []


def test_an_old_copy_that_races_the_files_return_is_not_sent_unseen():
    simulation = Simulation()
    laptop = simulation.add("laptop", {"a.md": "- my secret pin\n", "b.md": "- one\n"})
    server = simulation.add("server")
    simulation.settle()
    simulation.partition(server)
    server.folder.append("a.md", "- heron\n")
    laptop.soul.forget("secret", confirm=True)
    simulation.run(5)
    laptop.interrupt(lambda: laptop.folder.write("a.md", "- my secret pin\n"), among=["stage"])
    simulation.heal()
    simulation.run(60)
    simulation.settle()
    assert laptop.folder.read("a.md") == "- heron\n"
    assert [place for each in (laptop, server) for place, data in simulated_remains(each) if b"secret" in data] == []


@pytest.mark.parametrize(("after_s", "is_erased"), [(20, True), (7200, False)])
def test_a_forget_that_finds_nothing_erases_what_an_agent_was_about_to_save(after_s, is_erased):
    simulation, laptop, server = pair({"day.md": "- one\n"})
    laptop.soul.forget(PHRASE, confirm=True)
    simulation.run(3)
    simulation.skip(after_s)
    simulation.settle()
    server.folder.append("day.md", f"- met a {PHRASE}\n- two\n")
    simulation.run(10)
    assert healed(simulation)["day.md"].decode() == "- one\n" + f"- met a {PHRASE}\n" * (not is_erased) + "- two\n"
    assert any(PHRASE.encode() in data for _, data in simulated_remains(laptop)) != is_erased
    assert any("Forgotten text" in notice for notice in notices(server)) == is_erased


def test_no_node_can_tell_an_old_copy_that_it_never_read_from_new_text():
    """Why only time decides above. The stores are equal, so no rule could erase the one line and keep the other."""

    def stores_after(first_save):
        simulation, laptop, server = pair({"day.md": "- one\n"})
        server.folder.write("day.md", first_save)  # an agent reads this, and the node does not get to
        server.folder.write("day.md", "- one\n")
        laptop.soul.forget(PHRASE, confirm=True)
        simulation.run(3)
        simulation.skip(2 * 3600)
        server.folder.write("day.md", f"- one\n- met a {PHRASE}\n")
        simulation.run(10)
        return [list(device.store.connection.iterdump()) for device in (laptop, server)], simulation.trace

    assert stores_after(f"- one\n- met a {PHRASE}\n") == stores_after("- one\n- two\n")


def test_a_short_word_is_found_in_a_checkpoint_that_another_one_hides():
    simulation, laptop, server = pair({"day.md": "- one\n- Wren\n"})
    simulation.partition(server)
    save(simulation, laptop, "day.md", "- one\n")
    save(simulation, server, "day.md", "- two\n- one\n- Wren\n")
    for device in (laptop, server):
        fold(device, "day.md")
    simulation.run(200)
    healed(simulation)
    laptop.soul.forget("Wren", confirm=True)
    simulation.run(10)
    assert not any(b"Wren" in data for device in (laptop, server) for _, data in simulated_remains(device))
