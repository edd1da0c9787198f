"""Both protocols, through their real SDKs, against servers on loopback."""

import json
import socket
import subprocess
import sys
import threading
from base64 import b64encode
from dataclasses import replace
from email.utils import formatdate
from time import time

import pytest
import trio

from soulchain.companion.mind.model import Image, ModelError, ModelFault, Prompt, ToolCall, ToolSpec, Utterance
from soulchain.companion.models import open_model
from soulchain.companion.models.remote import Patience, open_remote
from tests.companion.fake_anthropic import FakeAnthropic, error
from tests.companion.fake_openai import HANG_UP, KEY, Events, FakeOpenAi, Refusal, Reply, delta

RECALL = ToolSpec("recall", "Search the notes.", {"type": "object", "properties": {"query": {"type": "string"}}})
PICTURE = Image("image/png", b"\x89PNG pixels")
HELLO = Prompt("Be kind.", (Utterance("user", "Hello"),), 100)
WITH_ALL = Prompt("Be kind.", (Utterance("user", "Look", (PICTURE,)),), 100, (RECALL,))
NEVER = threading.Event()


@pytest.fixture(params=[FakeOpenAi, FakeAnthropic])
def server(request):
    with request.param(KEY) as made:
        yield made


@pytest.fixture
def openai():
    with FakeOpenAi(KEY) as made:
        yield made


@pytest.fixture
def anthropic():
    with FakeAnthropic(KEY) as made:
        yield made


async def ignore(text):
    pass


async def ask(setup, prompt=HELLO, on_text=ignore):
    async with open_model(setup) as model:
        return await model.complete(prompt, on_text)


async def failure(setup, prompt=HELLO):
    with pytest.raises(ModelError) as caught:
        await ask(setup, prompt)
    assert KEY not in str(caught.value) and "127.0.0.1" not in str(caught.value)
    return caught.value


def after(prompt, done):
    results = (Utterance("tool", f"Result {number}", call_id=call.id) for number, call in enumerate(done.calls))
    return replace(prompt, utterances=(*prompt.utterances, Utterance("assistant", done.text, (), done.calls), *results))


async def test_an_answer_streams_as_it_is_written_and_is_counted(server):
    pieces, heard = [], threading.Event()
    server.script.append(Reply(["Good ", heard, "morning"]))

    async def hear(text):
        pieces.append(text)
        heard.set()

    done = await ask(server.setup(), on_text=hear)
    assert pieces == ["Good ", "morning"]
    assert (done.text, done.input_tokens, done.output_tokens, done.is_cut) == ("Good morning", 90, 10, False)
    assert len(server.received) == 1


async def test_an_answer_at_the_limit_is_marked(server):
    server.script.append(Reply("Once upon", finish="length"))
    assert (await ask(server.setup())).is_cut
    assert server.requests[0]["max_tokens"] == 100


async def test_calls_go_back_with_their_results_even_if_malformed(server):
    server.script += [Reply("Wait.", [("recall", {"query": "thé"}), ("recall", '{"query": '), ("recall", "")]), "Tea."]
    async with open_model(server.setup()) as model:
        done = await model.complete(WITH_ALL, ignore)
        assert [call.arguments for call in done.calls] == [json.dumps({"query": "thé"}), '{"query":', "{}"]
        assert (await model.complete(after(WITH_ALL, done), ignore)).text == "Tea."
    assert all(server.prompts[1].count(call.id) == 2 for call in done.calls)
    assert "thé" in server.prompts[1] and server.prompts[1].count("query") == 1 and "Result 2" in server.prompts[1]
    assert b64encode(PICTURE.data).decode() in server.prompts[0] and "Search the notes." in str(server.requests[0])


async def test_any_order_of_utterances_is_sent_in_turns(server):
    said = [
        ("assistant", "a"),
        ("user", "b"),
        ("assistant", " "),
        ("user", "c"),
        ("assistant", "d"),
        ("assistant", "e"),
    ]
    await ask(server.setup(), Prompt("", tuple(Utterance(*each) for each in said), 100))
    assert [each["role"] for each in server.requests[0]["messages"]] == ["user", "assistant"] * 2 + ["user"]
    assert r"b\n\nc" in server.prompts[0] and r"d\n\ne" in server.prompts[0]


async def test_a_schema_is_asked_for_in_each_protocols_way(openai, anthropic):
    tags = {"type": "array", "items": {"type": "string"}, "maxItems": 3}
    schema = {"type": "object", "properties": {"tags": tags}, "required": ["tags"], "additionalProperties": False}
    for server in (openai, anthropic):
        await ask(server.setup(), replace(HELLO, schema=schema))
    assert openai.requests[0]["response_format"]["json_schema"] == {"name": "answer", "strict": True, "schema": schema}
    assert anthropic.requests[0]["output_config"]["format"]["schema"]["required"] == ["tags"]


async def test_anthropic_is_asked_to_cache_the_system_prompt(anthropic):
    await ask(anthropic.setup())
    assert anthropic.requests[0]["system"] == [
        {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
    ]


async def test_nothing_is_taken_from_the_environment(server, monkeypatch):
    with FakeOpenAi() as elsewhere:
        for provider in ("OPENAI", "ANTHROPIC"):
            for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
                monkeypatch.setenv(f"{provider}_{name}", "ambient")
            monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "X-Extra: ambient\nAuthorization: Bearer ambient")
            monkeypatch.setenv(f"{provider}_BASE_URL", elsewhere.url)
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.address)
        await ask(server.setup())
        assert "needs a key" in str(await failure(server.setup(key="")))
    assert "ambient" not in str(server.received) and not elsewhere.received


async def test_a_redirect_is_not_followed(server):
    with FakeOpenAi() as elsewhere:
        server.script.append(Refusal(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        assert (await failure(server.setup())).fault is ModelFault.SETUP
    assert not elsewhere.received


@pytest.mark.parametrize(("change", "cause"), [({"key": "wrong"}, "refused the key"), ({"name": "none"}, "has no ")])
async def test_a_wrong_setup_is_found_by_a_call_and_by_a_check(server, change, cause):
    called = await failure(server.setup(**change))
    assert called.fault is ModelFault.SETUP and cause in str(called)
    async with open_model(server.setup(**change)) as wrong, open_model(server.setup()) as right:
        await right.check()
        with pytest.raises(ModelError, match=cause):
            await wrong.check()
    assert len(server.requests) == 1


def said(message, **more):
    return {"error": {"message": message, **more}}


QUOTA = "You exceeded your current quota, please check your plan and billing details."
REFUSALS = [
    (ModelFault.SETUP, 429, said(QUOTA, code="insufficient_quota")),
    (ModelFault.PASSING, 429, [said(f"{QUOTA} Please retry in 7.5s.", status="RESOURCE_EXHAUSTED")]),
    (
        ModelFault.SETUP,
        400,
        error("invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    ),
    (ModelFault.SETUP, 402, said("Insufficient Balance")),
    (ModelFault.SETUP, 400, [said("API key not valid. Please pass a valid API key.", status="INVALID_ARGUMENT")]),
    (ModelFault.SETUP, 403, said("Country, region, or territory not supported")),
    (ModelFault.TOO_LONG, 400, said("Your input exceeds the limit.", code="context_length_exceeded")),
    (ModelFault.TOO_LONG, 400, error("invalid_request_error", "prompt is too long: 200082 tokens > 200000 maximum")),
    (ModelFault.TOO_LONG, 400, [said("The input token count (1200293) exceeds the maximum number of tokens allowed.")]),
    (
        ModelFault.TOO_LONG,
        429,
        said("Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 31538."),
    ),
    (ModelFault.TOO_LONG, 413, b"<html>Request Entity Too Large</html>"),
    (ModelFault.NO_IMAGES, 400, said("Invalid content type. image_url is only supported by certain models.")),
    (ModelFault.NO_IMAGES, 404, said("No endpoints found that support image input")),
    (
        ModelFault.NO_IMAGES,
        400,
        error("invalid_request_error", "messages.0.content.0.image.source: image exceeds 5 MB"),
    ),
    (ModelFault.NO_TOOLS, 400, said("registry.ollama.ai/library/gemma3:latest does not support tools")),
    (ModelFault.NO_TOOLS, 400, said("registry.ollama.ai/library/llama3.2-vision:latest does not support tools")),
    (ModelFault.NO_TOOLS, 500, said("tools param requires --jinja flag")),
    (ModelFault.NO_TOOLS, 400, said("Unsupported parameter: 'tools' is not supported with this model.")),
    (ModelFault.SETUP, 404, said("model 'llama3.2-vision' not found")),
    (ModelFault.SETUP, 500, said("model requires more system memory (9.1 GiB) than is available (4.2 GiB)")),
    (ModelFault.PASSING, 529, error("overloaded_error", "Overloaded")),
    (ModelFault.PASSING, 502, b"<html><img src='image.png'>Bad Gateway</html>"),
    (ModelFault.PASSING, 408, b""),
    (ModelFault.REFUSED, 400, said(f"Your prompt was flagged. See http://127.0.0.1/x with {KEY}\x1b[2J.")),
    (ModelFault.REFUSED, 422, {"detail": [1]}),
]


@pytest.mark.parametrize(("fault", "status", "body"), REFUSALS)
async def test_a_refusal_is_given_its_cause_and_is_not_repeated(server, fault, status, body):
    server.script.append(Refusal(status, body))
    failed = await failure(server.setup(), WITH_ALL)
    assert (failed.fault, len(server.requests)) == (fault, 1)
    assert str(failed).isprintable() and "scripted" in str(failed)


async def test_the_wait_that_a_server_asks_for_is_passed_on(server):
    waits = ["12", formatdate(time() + 3600, usegmt=True), "soon"]
    server.script += [Refusal(429, headers={"Retry-After": each}) for each in waits] + [Refusal(*REFUSALS[1][1:])]
    asked = [(await failure(server.setup())).retry_after_s for _ in range(4)]
    assert asked == [12, pytest.approx(3600, abs=300), None, 7.5]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Reply(["Half an", HANG_UP]), "broke off"),
        (Reply("Half an", finish=None), "broke off"),
        (Reply(calls=[("recall", '{"que')], finish=None), "broke off"),
        (Events([]), "sent no answer"),
        (Refusal(200, b"<html>Log in to the Wi-Fi</html>"), "sent no answer"),
        (Events([b"event: message_delta\ndata: {oops\n\n"]), "no answer"),
        (Events([b"event: message_delta\ndata: \xff\n\n"]), "no answer"),
        (Events([b"event: message_delta\ndata: null\n\n"]), "no answer"),
        (
            Events([{"type": "message_delta", "delta": {"text": 5}, "choices": [{"delta": {"content": 5}}]}]),
            "no answer",
        ),
        (Events([error("overloaded_error", "Overloaded")]), "Overloaded"),
    ],
)
async def test_a_broken_stream_is_no_answer(server, answer, cause):
    server.script.append(answer)
    failed = await failure(server.setup())
    assert failed.fault is ModelFault.PASSING and cause in str(failed)


@pytest.mark.parametrize("answer", [Reply("I", finish="content_filter"), Reply(["x" * 400_000] * 3)])
async def test_a_declined_or_endless_answer_is_not_tried_again(server, answer):
    server.script.append(answer)
    assert (await failure(server.setup())).fault is ModelFault.REFUSED


async def test_a_server_that_is_off_is_worth_another_try(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failed = await failure(server.setup(url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert failed.fault is ModelFault.PASSING and "cannot be reached" in str(failed)


@pytest.mark.parametrize(
    ("answer", "patience", "cause"),
    [
        (Events([NEVER]), Patience(0.1, 200, 200), "did not begin"),
        (Reply(["Half", NEVER]), Patience(200, 0.1, 200), "fell silent"),
        (Reply(["Half", NEVER]), Patience(200, 200, 0.1), "did not finish"),
    ],
)
async def test_every_wait_has_an_end(server, answer, patience, cause):
    server.script.append(answer)
    async with open_remote(server.setup(), patience) as model:
        with pytest.raises(ModelError, match=cause) as caught:
            await model.complete(HELLO, ignore)
    assert caught.value.fault is ModelFault.PASSING


async def test_a_call_can_be_cancelled_and_the_next_one_works(server):
    server.script += [Reply(["Half", NEVER]), "Whole \ud83d"]

    async def stop(text):
        scope.cancel()

    async with open_model(server.setup()) as model:
        with trio.CancelScope() as scope:
            await model.complete(HELLO, stop)
        assert scope.cancelled_caught and (await model.complete(HELLO, ignore)).text == "Whole ?"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("\n<think>Is it <b>?</think>\n\nYes.", "Yes."),
        ("<think>Still musing", ""),
        ("Use a <think> tag, then </think>.", "Use a <think> tag, then </think>."),
        ("<thin", "<thin"),
        ("<thing>", "<thing>"),
    ],
)
async def test_leading_thoughts_are_left_out_however_they_are_split(openai, written, shown):
    openai.script += [written, Reply(list(written))]
    assert [(await ask(openai.setup())).text for _ in range(2)] == [shown, shown]


async def test_geminis_calls_have_no_index_and_get_their_signatures_back(openai):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    calls = [{"id": name, "function": {"name": "recall", "arguments": "{}"}} for name in "ab"]
    usage = {"usage": {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 400}}
    openai.script.append(Events([delta(tool_calls=[calls[0] | signed, calls[1]]), delta("stop") | usage]))
    async with open_model(openai.setup("gemini")) as model:
        done = await model.complete(WITH_ALL, ignore)
        await model.complete(after(WITH_ALL, done), ignore)
    assert (done.calls, done.output_tokens) == ((ToolCall("a", "recall", "{}"), ToolCall("b", "recall", "{}")), 310)
    assert openai.requests[1]["messages"][2]["tool_calls"][0]["extra_content"] == signed["extra_content"]


async def test_a_reasoning_model_gets_the_parameters_that_it_asks_for(openai):
    def as_gpt_5_6(body):
        if "max_tokens" in body:
            return Refusal(400, said("Use 'max_completion_tokens'.", param="max_tokens", code="unsupported_parameter"))
        if body.get("reasoning_effort") != "none":
            return Refusal(400, said("Function tools with reasoning_effort are not supported. Set it to 'none'."))
        return f"Within {body['max_completion_tokens']}."

    openai.default = as_gpt_5_6
    async with open_model(openai.setup()) as model:
        for _ in range(2):
            with pytest.raises(ModelError) as caught:
                await model.complete(WITH_ALL, ignore)
            assert caught.value.fault is ModelFault.PASSING
        assert (await model.complete(WITH_ALL, ignore)).text == "Within 100."


async def test_ollama_is_sent_a_picture_only_if_its_model_sees(openai):
    openai.routes["/api/show"] = {"capabilities": ["completion", "tools"]}
    assert (await failure(openai.setup("ollama"), WITH_ALL)).fault is ModelFault.NO_IMAGES and not openai.requests
    openai.routes["/api/show"]["capabilities"].append("vision")
    assert (await ask(openai.setup("ollama"), WITH_ALL)).text == "Reply 1."


async def test_a_missing_extra_is_named_by_the_call(openai, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    failed = await failure(openai.setup())
    assert failed.fault is ModelFault.SETUP and 'the extra "openai"' in str(failed)


async def test_a_proxy_that_cannot_be_used_is_named_by_the_call(openai, monkeypatch):
    monkeypatch.setenv("https_proxy", openai.address.replace("http", "gopher"))
    failed = await failure(openai.setup(url=openai.url.replace("http", "https")))
    assert failed.fault is ModelFault.SETUP and "HTTPS_PROXY" in str(failed)


FIRST_CALL = """
import sys, trio
from soulchain.companion.mind.model import Prompt, Utterance
from soulchain.companion.models import open_model
from soulchain.features.companion.api import ModelSetup

async def ignore(text): ...

async def main():
    assert not {"openai", "anthropic"} & set(sys.modules)
    async with open_model(ModelSetup(*sys.argv[1:])) as model:
        before = set(sys.modules)
        await model.complete(Prompt("Be kind.", (Utterance("user", "Hello"),), 100), ignore)
        print(*(name for name in set(sys.modules) - before if name.partition(".")[0] not in sys.stdlib_module_names))

trio.run(main)
"""


@pytest.mark.slow
def test_an_sdk_is_loaded_when_its_model_is_opened_and_not_by_a_call(server):
    setup = server.setup()
    command = [sys.executable, "-c", FIRST_CALL, setup.provider, setup.name, setup.url, setup.key]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == []
