import time
from datetime import UTC, datetime

import pytest

from soulchain import UserError
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.graph.file import GraphFile

FILE = "knowledge-graph.jsonl"
ADA = '{"type":"entity","name":"Ada","entityType":"person","observations":["likes tea"]}'
OWNS = '{"type":"relation","from":"Ada","to":"Puffin","relationType":"owns"}'


def test_an_edit_keeps_all_that_it_does_not_understand(house):
    odd = '{ "x": {"observations": []}, "type": "entity", "name": "Bo", "observations": [%s], "n": 1.10e999 }'
    lines = ["<<< not JSON", odd % '"a", 7, "cut \\ud83d"', "", '{"type":"note"}', OWNS[:-1] + ',"since":2020}', "[]"]
    laptop = house.add("laptop", {FILE: "\n".join(lines).encode() + b"\n\xff\n"})
    assert laptop.soul.graph() == Graph([Entity("Bo", "", ["a", "cut ?"])], [Relation("Ada", "owns", "Puffin")])

    assert laptop.soul.add_observations([("Bo", ["a", "ü"])]) == [["ü"]]
    assert laptop.soul.delete_observations([("Bo", ["a", "z"])]) == [["a"]]
    assert laptop.soul.add_relations([Relation("Ada", "owns", "Puffin")]) == []
    laptop.soul.add_entities([Entity("Ada", "person", ["likes tea"])])
    house.settle()
    lines[1:2] = [odd % '7,"cut \\ud83d","\\u00fc"', ADA]
    assert laptop.tree()[FILE] == "\n".join(lines).encode() + b"\n\xff\n"


@pytest.mark.parametrize(("start", "newline", "end"), [("", "\n", ""), ("", "\n", "\n"), ("\ufeff", "\r\n", "\r\n")])
def test_a_file_keeps_its_line_ends_and_its_mark(start, newline, end):
    file = GraphFile(f"{start}{OWNS}{end}".encode())
    file.add_entities([Entity("Ada", "person", ["likes tea"])])
    assert file.render() == f"{start}{ADA}{newline}{OWNS}{end}".encode()


def test_a_broken_line_is_passed_over_and_reported(house):
    laptop = house.add("laptop", {FILE: f"{ADA},\n{OWNS}"})
    house.settle()
    assert laptop.soul.graph() == Graph([], [Relation("Ada", "owns", "Puffin")])
    assert "Line 1" in laptop.problems()[FILE]


def test_an_entity_without_a_list_gets_one():
    file = GraphFile(b'{"type":"entity","name":"Ada"}')
    file.add_observations("Ada", ["hums"])
    assert file.render() == b'{"type":"entity","name":"Ada","observations":["hums"]}'


@pytest.mark.parametrize(
    ("present", "used"), [(["SEED.md"], FILE), (["memory.jsonl"], "memory.jsonl"), (["memory.jsonl", FILE], FILE)]
)
def test_the_file_that_the_soul_has_is_used(house, present, used):
    laptop = house.add("laptop", dict.fromkeys(present, ADA))
    laptop.soul.add_relations([Relation("Ada", "owns", "Puffin")])
    house.settle()
    assert [path for path, content in laptop.tree().items() if OWNS.encode() in content] == [used]


def test_an_edit_builds_on_a_save_that_was_not_noticed_yet(house):
    laptop = house.add("laptop", {FILE: OWNS})
    house.settle()
    laptop.write(FILE, f"{ADA}\n{OWNS}")
    laptop.soul.add_observations([("Ada", ["hums"])])
    house.settle()
    assert laptop.soul.graph().entities == [Entity("Ada", "person", ["likes tea", "hums"])]


def test_a_save_in_the_middle_of_an_edit_is_merged(house, monkeypatch):
    laptop = house.add("laptop", {FILE: ADA})
    house.settle()
    render = GraphFile.render
    monkeypatch.setattr(GraphFile, "render", lambda file: laptop.write(FILE, f"{ADA}\n{OWNS}") or render(file))
    laptop.soul.add_observations([("Ada", ["hums"])])
    house.settle()
    assert laptop.soul.graph() == Graph(
        [Entity("Ada", "person", ["likes tea", "hums"])], [Relation("Ada", "owns", "Puffin")]
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda soul: soul.add_observations([("Ada", ["hums"]), ("Nobody", ["hums"])]),
        lambda soul: soul.add_observations([("Ada", "hums")]),
        lambda soul: soul.add_entities([Entity("Bo", "person", [7])]),
        lambda soul: soul.add_entities([Entity("half \ud83d", "person")]),
        lambda soul: soul.delete_entities("Ada"),
    ],
)
def test_a_refused_edit_changes_nothing(house, edit):
    laptop = house.add("laptop", {FILE: ADA})
    before = laptop.record_count
    with pytest.raises(UserError):
        edit(laptop.soul)
    assert laptop.record_count == before


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_in_another_encoding_is_read_and_keeps_it(house, encoding):
    mark, ada = "\ufeff" * (encoding != "cp1252"), ADA.replace("likes tea", "Jörg’s café")
    laptop = house.add("laptop", {FILE: f"{mark}{ada}\r\n".encode(encoding)})
    laptop.soul.add_entities([Entity("青岛", "city")])
    house.settle()
    assert laptop.tree()[FILE].startswith(f"{mark}{ada}\r\n{{".encode(encoding))
    laptop.soul.add_observations([("Ada", ["🍵"])])
    assert laptop.soul.graph().entities == [Entity("Ada", "person", ["Jörg’s café", "🍵"]), Entity("青岛", "city")]


@pytest.mark.parametrize("content", [ADA.encode("utf-16-le"), ADA.encode("utf-16")[:-1]])
def test_a_file_that_is_no_text_is_not_added_to(house, content):
    laptop = house.add("laptop", {FILE: content})
    with pytest.raises(UserError, match="not text"):
        laptop.soul.add_entities([Entity("Bo", "person")])
    assert "not text" in notices(laptop)[FILE]


def notices(device):
    return {notice.path: notice.message for notice in device.soul.status().notices}


@pytest.mark.parametrize(
    "row",
    [
        '{"name":"Bo","entityType":"cat","observations":["purrs"]}',
        '{"type":"Entity","name":"Bo","entityType":"cat","observations":["purrs"]}',
        '{"type":"entity","name":"Bo","entityType":"cat","observations":"purrs"}',
        '{"type":"entity","name":"Bo","entityType":"cat","observations":[{"text":"purrs"}]}',
        '{"type":"entity","name":"Bo","entityType":"cat","facts":["purrs"]}',
        '{"type":"relation","from":"Bo","to":"Ada","relation_type":"purrs"}',
    ],
)
def test_a_row_that_is_not_understood_is_named_and_still_recalled(house, row):
    laptop = house.add("laptop", {FILE: f"{ADA}\n\n{row}\n{OWNS}"})
    assert "line 3." in notices(laptop)[FILE]
    assert [hit.line for hit in laptop.soul.recall("purrs")] == [3]
    laptop.soul.write(FILE, f"{ADA}\n\n{OWNS}")
    assert notices(laptop) == {}


@pytest.mark.parametrize(
    ("files", "path", "step"),
    [
        ({"memory.json": ADA}, "memory.json", "Rename it to memory.jsonl."),
        ({"memory.json": f"{ADA}\n{OWNS}", FILE: ""}, "memory.json", f"Move its lines to {FILE}."),
        ({"memory.jsonl": ADA, FILE: OWNS}, "memory.jsonl", f"Move its lines to {FILE}."),
    ],
)
def test_a_graph_in_a_file_that_is_not_used_is_named(house, files, path, step):
    assert notices(house.add("laptop", files))[path].endswith(step)


def test_another_programs_memory_json_is_left_in_peace(house):
    assert notices(house.add("laptop", {"memory.json": '{"name": "Ada"}'})) == {}


@pytest.mark.parametrize("name", ["ada", "ADA ", "Ａda"])
def test_a_namesake_is_pointed_out(house, name):
    laptop = house.add("laptop", {FILE: ADA})
    with pytest.raises(UserError, match="The graph has 'Ada'"):
        laptop.soul.add_observations([(name, ["hums"])])
    with pytest.warns(UserWarning, match="The graph has 'Ada'"):
        laptop.soul.add_entities([Entity(name, "person")])
    assert f"'Ada' and {name!r}" in notices(laptop)[FILE]
    assert laptop.soul.namesakes(["Ada", "Bo"]) == []


def test_the_commands_take_a_name_in_any_case(shell, tmp_path):
    shell = shell("laptop")
    shell.run("init", tmp_path / "soul")
    shell.run("graph", "add", "Mara", "--type", "person")
    assert "Updated Mara" in shell.run("graph", "add", "mara", "--type", "person", "rows")
    shell.run("graph", "link", "MARA", "owns", "Puffin")
    assert shell.run("graph", "list", "mara") == "Mara (person)\n  - rows\n\nMara --owns--> Puffin\n"
    shell.run("graph", "unlink", "mara", "owns", "puffin")
    assert "If you mean 'Mara'" in shell.refusal("graph", "remove", "mara")


def test_the_graph_as_of_a_time(house):
    laptop = house.add("laptop", {"memory.jsonl": ADA})
    time.sleep(0.01)
    then = datetime.now(UTC)
    laptop.clock_offset_s = 3600
    laptop.soul.delete_entities(["Ada"])
    assert laptop.soul.graph(then).entities == [Entity("Ada", "person", ["likes tea"])]
    assert laptop.soul.graph().entities == []


def test_mermaid_takes_no_name_for_markup():
    graph = Graph([Entity('a"]\nend', "<b>")], [Relation('a"]\nend', "x|y", "Tromsø"), Relation("Tromsø", "", "#1")])
    assert graph.mermaid().split("\n") == [
        "flowchart LR",
        '    n1["a#34;#93;#10;end, #60;b#62;"]',
        '    n2["Tromsø"]',
        '    n3["#35;1"]',
        '    n1 -->|"x#124;y"| n2',
        '    n2 -->|" "| n3',
    ]


def test_the_commands(shell, tmp_path):
    shell, folder = shell("laptop"), tmp_path / "soul"
    shell.run("init", folder)
    shell.run("graph", "add", "Ada", "--type", "person", "likes tea")
    assert shell.ask("graph", "add", "Ada", "likes tea", "hums") == {"is_new": False, "added": ["hums"]}
    shell.run("graph", "add", "Bo", "--type", "cat")
    shell.run("graph", "link", "Ada", "owns", "Puffin")
    assert shell.run("graph", "search", "TEA") == "Ada (person)\n  - likes tea\n  - hums\n\nAda --owns--> Puffin\n"
    assert shell.ask("graph", "list", "Bo") == {
        "entities": [{"name": "Bo", "type": "cat", "observations": []}],
        "relations": [],
    }
    assert 'n1 -->|"owns"| n2' in shell.run("graph", "--mermaid")

    assert "--type" in shell.refusal("graph", "add", "Ida", "hums")
    assert "'person'" in shell.refusal("graph", "add", "Ada", "--type", "cat")
    assert "no observation" in shell.refusal("graph", "remove", "Ada", "hums", "sings")
    assert "no entity" in shell.refusal("graph", "remove", "Ida")
    assert "no such relation" in shell.refusal("graph", "unlink", "Puffin", "owns", "Ada")
    assert "yesteryear" in shell.refusal("graph", "--at", "yesteryear")

    shell.run("graph", "remove", "Ada", "hums")
    shell.run("graph", "remove", "Bo")
    assert (folder / FILE).read_text() == f"{ADA}\n{OWNS}"
    shell.run("graph", "unlink", "Ada", "owns", "Puffin")
    assert (folder / FILE).read_text() == ADA


def test_a_replaced_observation_keeps_its_place_and_is_never_doubled():
    file = GraphFile(ADA.replace('"likes tea"', '"a",7,"b","c"').encode())
    file.replace_observation("Ada", "a", 'z "1"\n')
    file.replace_observation("Ada", "c", "b")
    assert file.render().decode() == ADA.replace('"likes tea"', r'"z \"1\"\n",7,"b"')
    for old, new, reason in [("a", "y", "changed or deleted meanwhile"), ("b", " ", "cannot be empty")]:
        with pytest.raises(UserError, match=reason):
            file.replace_observation("Ada", old, new)
