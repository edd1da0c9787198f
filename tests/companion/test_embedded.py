"""The embedded llama.cpp, with real models."""

import json
import signal

import httpx2
import psutil
import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.companion.mind.model import Image, ModelError, ModelFault, Prompt, ToolSpec, Utterance
from soulchain.companion.models import open_model
from soulchain.features.companion.api import ModelSetup
from tests.companion.smollm import smollm

pytestmark = pytest.mark.slow


async def ignore(text):
    pass


def asking(text, output_tokens=12, images=(), **more):
    return Prompt("You are helpful.", (Utterance("user", text, images),), output_tokens, **more)


def setup_of(path):
    return ModelSetup("local", "small", str(path), context_tokens=1024)


def servers_under(pid=None):
    children = psutil.Process(pid).children(recursive=True)
    return [each for each in children if is_alive(each) and "llama_server" in str(each.cmdline())]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def fault_of(model, prompt):
    with pytest.raises(ModelError) as caught:
        await model.complete(prompt, ignore)
    return caught.value


def test_a_node_holds_a_conversation_and_its_server_dies_with_it(process):
    laptop = process("laptop")
    laptop.init()
    laptop.start()
    laptop.run("model", "use", f"local:{smollm('135M')}", "--context-tokens", "2048")
    with Soul.open(home=laptop.home) as soul:
        first = soul.chat("What is the capital of France?", timeout_s=100)
        second = soul.chat("And of Italy?", timeout_s=100)
        assert "Paris" in first.text and "Rome" in second.text
        assert second.cost.model == "local:SmolLM2-135M-Instruct" and second.cost.output_tokens > 0
        assert soul.thinking().tokens_today >= first.cost.input_tokens + second.cost.input_tokens
    (server,) = servers_under(laptop.node.pid)
    laptop.stop(signal.SIGKILL)
    wait_until(lambda: not is_alive(server), "the server ends")


async def test_a_real_model_calls_a_tool():
    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    prompt = asking("What is the weather in Oslo?", 40, tools=(ToolSpec("get_weather", "Get a city's weather.", city),))
    async with open_model(setup_of(smollm("360M"))) as model:
        (call,) = (await model.complete(prompt, ignore)).calls
        assert (call.name, json.loads(call.arguments)) == ("get_weather", {"city": "Oslo"})


async def test_the_server_is_private_knows_its_limits_and_comes_back_after_a_crash():
    schema = {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]}
    schema["additionalProperties"] = False
    async with open_model(setup_of(smollm("135M"))) as model:
        assert (await fault_of(model, asking("word " * 2000))).fault is ModelFault.TOO_LONG
        assert (await fault_of(model, asking("Look", images=(Image("image/png", b"x"),)))).fault is ModelFault.NO_IMAGES
        (server,) = servers_under()
        (address,) = [each.laddr for each in server.net_connections() if each.status == psutil.CONN_LISTEN]
        async with httpx2.AsyncClient(trust_env=False) as stranger:
            refused = await stranger.post(f"http://127.0.0.1:{address.port}/v1/chat/completions", json={})
        assert (address.ip, refused.status_code) == ("127.0.0.1", 401)
        server.kill()
        wait_until(lambda: not is_alive(server) and server.num_threads() == 1, "the server ends")
        done = await model.complete(asking("Is snow cold?", 60, schema=schema), ignore)
        assert json.loads(done.text) in ({"yes": True}, {"yes": False})
    assert servers_under() == []


async def test_a_missing_or_damaged_file_is_named_until_it_is_mended(tmp_path):
    async with open_model(setup_of(path := tmp_path / "small.gguf")) as model:
        assert "is gone" in str(await fault_of(model, asking("Hello")))
        with smollm("135M").open("rb") as whole:
            path.write_bytes(whole.read(4_000_000))
        damaged = await fault_of(model, asking("Hello"))
        assert damaged.fault is ModelFault.SETUP and "corrupted or incomplete" in str(damaged)
        path.unlink()
        path.symlink_to(smollm("135M"))
        assert (await model.complete(asking("Hello", 2), ignore)).is_cut
