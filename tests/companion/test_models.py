import pytest

from soulchain.companion.mind.model import Prompt, Utterance
from soulchain.companion.models import open_model
from tests.companion.fake_openai import KEY, FakeOpenAi, Reply


@pytest.fixture
def server():
    with FakeOpenAi(KEY) as server:
        yield server


async def test_an_answer_streams_and_is_counted(server):
    server.script.append(Reply(["Good ", "morning"], calls=[("recall", {"query": "tea"})]))
    pieces = []

    async def hear(text):
        pieces.append(text)

    async with open_model(server.setup()) as model:
        done = await model.complete(Prompt("Be kind.", (Utterance("user", "Hello"),), 100), hear)
    assert pieces == ["Good ", "morning"]
    assert (done.text, done.input_tokens, done.output_tokens) == ("Good morning", 90, 10)
    assert [(call.name, call.arguments) for call in done.calls] == [("recall", '{"query": "tea"}')]
