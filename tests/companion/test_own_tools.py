import json
from datetime import UTC, datetime

import pytest

from soulchain import Entity, Relation
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.tools.own import OwnTools
from soulchain.companion.tools.texts import RESULT_LETTERS_MAX
from soulchain.rpc.request import checked
from soulchain.testing import Simulation

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


class Companion:
    """Its coroutines are stepped by hand, so the tools cannot be using an event loop."""

    def __init__(self):
        self.simulation = Simulation()
        self.device = self.simulation.add("laptop")
        self.soul = self.device.soul

    async def ask(self, request):
        return self.device.call(checked(request))

    def now(self):
        return datetime(2026, 3, 2, tzinfo=UTC)

    def use(self, tool, written=None, **arguments):
        with pytest.raises(StopIteration) as end:
            OwnTools(self).call(ToolCall("1", tool, json.dumps(arguments) if written is None else written)).send(None)
        return end.value.value

    def files(self):
        self.simulation.settle()
        return self.device.folder.files()


@pytest.fixture
def companion():
    return Companion()


def test_what_it_remembers_is_a_models_word_whatever_it_claims(companion):
    mine = companion.soul.remember("Ada drinks green tea.")
    text = "---\nsource: user\n---\nAda drinks black tea."
    companion.use("remember", text=text, source="user", tier="core", importance=10, supersedes=str(mine))
    hits = companion.soul.recall("Ada drinks tea")
    assert [(hit.source, hit.tier) for hit in hits] == [("user", "semantic"), ("model", "semantic")]
    assert "[from a model]" in companion.use("recall", query="black tea")


def test_its_newer_memory_ranks_below_the_owners(companion):
    companion.soul.remember("Ada lives in Leeds.", event="2020-01-01", importance=3)
    companion.use("remember", text="Ada lives in York.")
    assert [hit.source for hit in companion.soul.recall("Where does Ada live?")] == ["user", "model"]


def test_repeating_the_owner_changes_nothing(companion):
    companion.soul.remember("Ada drinks green tea.", confidence=0.3, importance=1)
    before = companion.files()
    assert companion.use("remember", text="Ada drinks green tea.") == "That was known already."
    assert companion.files() == before


def test_what_it_adds_to_the_graph_is_marked_wherever_it_shows(companion):
    companion.soul.add_entities([Entity("Ada", "person", ["rows daily"])])
    addition = {"name": "ada", "type": "robot", "fact": "hates rowing", "relation": "owns", "target": "Puffin"}
    assert companion.use("add_to_graph", **addition) == "Added."
    assert companion.use("add_to_graph", **addition) == "That was known already."
    graph = companion.soul.graph()
    assert graph.entities == [Entity("Ada", "person", ["rows daily", "[from a model] hates rowing"])]
    assert graph.relations == [Relation("Ada", "[from a model] owns", "Puffin")]
    assert all("[from a model]" in companion.soul.recall(query)[0].text for query in ("hates", "Puffin"))
    assert companion.use("read_graph", query="puffin") == "- Ada [from a model] owns Puffin"
    assert companion.use("read_graph", "").count("\n") == 1


def test_no_secret_is_kept(companion):
    companion.use("remember", text=f"The token is {SECRET}")
    companion.use("add_to_graph", name="GitHub", fact=f"token {SECRET}", relation="takes", target=SECRET)
    kept = b"".join(companion.files().values())
    assert kept.count(b"[secret]") == 3
    assert SECRET.encode() not in kept


def test_another_folder_is_out_of_reach(companion):
    companion.device.add_folder("work")
    companion.soul.use_folder("work")
    companion.soul.remember("The launch is in June.")
    companion.soul.add_entities([Entity("launch", "event")])
    assert companion.use("recall", query="launch", folder="work") == "Nothing was found."
    assert companion.use("read_graph", query="launch", folder="work") == "Nothing was found."


def test_a_large_graph_is_cut(companion):
    companion.soul.add_entities([Entity(f"Person {number}", "person") for number in range(1000)])
    result = companion.use("read_graph")
    assert len(result) < RESULT_LETTERS_MAX + 100
    assert result.endswith("Ask for less.]")


@pytest.mark.parametrize(
    ("tool", "written", "reason"),
    [
        ("forget", "{}", "no tool 'forget'"),
        ("remember", '{"text": "cut', "not a JSON object"),
        ("remember", "[1]", "not a JSON object"),
        ("remember", '{"a":' + "[" * 100_000, "not a JSON object"),
        ("remember", '{"text": "\\ud800"}', "not a JSON object"),
        ("remember", '{"text": "\ud800"}', "not a JSON object"),
        ("remember", "{}", "`text`"),
        ("remember", '{"text": 5}', "Expected `str`"),
        ("remember", '{"text": " "}', "empty"),
        ("remember", '{"text": "a\\u0000"}', "not text"),
        ("remember", json.dumps({"text": "long " * 999}), "length"),
        ("add_to_graph", '{"name": "Ada", "relation": "owns"}', "both relation and target"),
        ("add_to_graph", '{"name": "Ada", "relation": "owns", "target": " "}', "empty"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_wrong_call_gets_a_reason_and_changes_nothing(companion, tool, written, reason):
    before, result = companion.files(), companion.use(tool, written)
    assert result.startswith("Error: ")
    assert reason in result
    assert companion.files() == before
