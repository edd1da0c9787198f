"""Choosing a model, by command and by the first chat's offer."""

import sys

import click
import pytest
from click.testing import CliRunner

from soulchain import Soul, UserError
from soulchain.features.companion.choosing import HOSTED_DAILY_TOKENS, ollama_url
from soulchain.features.companion.cli import offer_model
from soulchain.system.processes import output_of
from tests.companion.fake_openai import KEY, FakeOpenAi, Refusal


@pytest.fixture
def laptop(shell, tmp_path, monkeypatch):
    (made := shell("laptop")).run("init", tmp_path / "soul", "--name", "laptop")
    monkeypatch.setenv("SOULCHAIN_HOME", str(made.home))
    return made


@pytest.fixture
def server():
    with FakeOpenAi() as made:
        yield made


@pytest.fixture
def ollama(server, monkeypatch):
    server.models = ["wren:latest"]
    server.routes["/api/tags"] = {"models": [{"name": "far:cloud", "remote_host": "x"}, {"name": "wren:latest"}]}
    server.routes["/api/show"] = {"capabilities": ["completion", "tools"]}
    server.routes["/api/ps"] = {"models": []}
    monkeypatch.setenv("OLLAMA_HOST", server.address.removeprefix("http://"))
    return server


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True, raising=False)


def kept():
    with Soul.open() as soul:
        return soul.model_setup()


def keys_sent_to(server):
    return {each.headers.get("authorization") for each in server.received} - {None, "Bearer none"}


def offer(*typed):
    @click.command()
    def command():
        with Soul.open() as soul:
            click.echo(offer_model(soul))

    return CliRunner().invoke(command, input="".join(f"{line}\n" for line in typed), catch_exceptions=False)


def test_a_model_is_checked_for_free_kept_shown_and_dropped(laptop, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", f" {KEY}\n")
    done = laptop.attempt("model", "use", "openai:scripted", "--url", server.url)
    assert (done.exit_code, done.stderr) == (0, "")
    assert [each.path for each in server.received] == ["/v1/models"]
    assert kept() == server.setup(daily_tokens=HOSTED_DAILY_TOKENS)
    shown = laptop.ask("model")
    assert (shown["model"], shown["models"], shown["calls_today"]) == (
        "openai:scripted",
        {"laptop": "openai:scripted"},
        0,
    )
    assert "0 of 500,000 tokens" in laptop.run("model")
    assert KEY not in done.output + laptop.run("model") + str(shown)
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    laptop.run("model", "off")
    assert kept() is None and laptop.ask("model")["models"] == {}


@pytest.mark.parametrize(
    ("name", "answer", "warning"),
    [
        ("scripted", Refusal(401), "needs a key"),
        ("scriptd", None, "The nearest: scripted"),
        ("scripted", Refusal(200, b"<html>"), "no answer"),
        ("scripted", Refusal(503), "busy or failing"),
    ],
)
def test_a_failed_check_only_warns(laptop, server, name, answer, warning):
    server.routes |= {"/v1/models": answer} if answer else {}
    done = laptop.attempt("model", "use", f"openai:{name}", "--url", server.url)
    assert done.exit_code == 0 and warning in done.stderr
    assert kept().name == name


def test_a_key_and_a_budget_stay_at_their_address_and_go_to_no_other(laptop, server):
    server.models.append("other")
    with Soul.open() as soul:
        soul.use_model("openai:scripted", url=server.url, key=KEY, daily_tokens=2000)
    laptop.run("model", "use", "openai:other", "--url", f"{server.url}/")
    assert (kept().key, kept().daily_tokens) == (KEY, 2000)
    with FakeOpenAi() as elsewhere:
        laptop.run("model", "use", "openai:scripted", "--url", elsewhere.url, "--daily-tokens", "unlimited")
    assert elsewhere.received and not keys_sent_to(elsewhere)
    assert (kept().key, kept().daily_tokens) == ("", None)


@pytest.mark.parametrize("provider", ["ollama", "llamacpp", "gemini", "anthropic"])
def test_openais_key_goes_to_no_other_provider(laptop, server, monkeypatch, provider):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Soul.open() as soul:
        soul.use_model("openai:scripted", url=server.url)
    laptop.run("model", "use", f"{provider}:scripted", "--url", server.url)
    assert server.received and KEY not in str(server.received) and kept().key == ""


def test_a_key_for_another_service_is_not_taken_for_openai(laptop, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with Soul.open() as soul, pytest.raises(UserError, match="OPENAI_BASE_URL is set"):
        soul.use_model("openai:scripted")
    assert "OPENAI_API_KEY" not in offer(4).stderr


def test_a_hosted_model_needs_a_key(laptop):
    with Soul.open() as soul, pytest.raises(UserError, match="Put it in ANTHROPIC_API_KEY"):
        soul.use_model("anthropic:some")


def test_a_key_is_asked_for_unseen_and_again_if_it_is_refused(laptop, server, terminal):
    server.key = KEY
    done = laptop.attempt("model", "use", "openai:scripted", "--url", server.url, stdin=f"wrong\n{KEY}\n")
    assert "refused that key" in done.stderr and "Warning" not in done.stderr and KEY not in done.output
    assert kept().key == KEY


def test_no_child_inherits_a_key(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    shown = output_of([sys.executable, "-c", "import os; print(os.environ)"], 60)
    assert "SOULCHAIN_HOME" in shown and KEY not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scripted"], "PROVIDER:NAME"),
        (["openai:"], "not the name"),
        (["openai:a\x1b[2Jb"], "not the name"),
        (["openai:a", "--url", "nowhere"], "Write the address"),
        (["openai:a", "--url", "http://[nowhere"], "Write the address"),
        (["openai:a", "--url", "http://me:secret@{address}"], "no user, password"),
        (["openai:a", "--url", "http://{address}", "--daily-tokens", "0"], "no daily budget"),
        (["openai:a", "--url", "http://{address}", "--context-tokens", "10"], "no size"),
        (["ollama:a"], "OLLAMA_HOST is not"),
        (["local:{folder}/none.gguf"], "Cannot read"),
        (["local:{folder}/page.gguf"], "not in the GGUF format"),
        (["local:{folder}/soul"], "has no model"),
        (["local", "--url", "http://{address}"], "no address"),
    ],
)
def test_a_wrong_choice_changes_nothing(laptop, server, tmp_path, arguments, cause):
    (tmp_path / "page.gguf").write_text("<html>")
    with Soul.open() as soul:
        soul.use_model("llamacpp:first", url=server.url)
    filled = [each.format(folder=tmp_path, address=server.address.removeprefix("http://")) for each in arguments]
    assert cause in laptop.refusal("model", "use", *filled)
    assert kept().name == "first" and not server.received


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":5000", "http://127.0.0.1:5000/v1"),
        ("[::1]:5000", "http://[::1]:5000/v1"),
        ("https://box.example/ollama/", "https://box.example/ollama/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert ollama_url() == url


def test_a_prompt_is_kept_within_what_ollama_reads(laptop, ollama):
    assert laptop.attempt("model", "use", "ollama:wren").stderr == ""
    assert (kept().context_tokens, kept().daily_tokens) == (4096, None)
    assert (
        "OLLAMA_CONTEXT_LENGTH=9000" in laptop.attempt("model", "use", "ollama:wren", "--context-tokens", 9000).stderr
    )
    ollama.routes["/api/ps"] = {"models": [{"name": "wren:latest", "context_length": 16384}]}
    laptop.run("model", "use", "ollama:wren")
    assert kept().context_tokens == 16384
    laptop.run("model", "use", "ollama:far:cloud")
    assert kept().daily_tokens == HOSTED_DAILY_TOKENS


def test_a_device_can_be_preferred(laptop):
    assert "has no model yet" in laptop.run("model", "prefer", "laptop")
    assert laptop.ask("model")["preferred"] == "laptop"
    assert "No device is called" in laptop.refusal("model", "prefer", "toaster")
    laptop.run("model", "prefer", "--none")
    assert laptop.ask("model")["preferred"] is None


def test_the_offer_puts_a_running_ollama_first_but_not_its_cloud_models(laptop, ollama, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    done = offer("")
    assert done.stdout.endswith("True\n") and kept().label == "ollama:wren:latest"
    assert "2.5 GB" in done.stderr and "ANTHROPIC_API_KEY" in done.stderr and "far:cloud" not in done.stderr
    assert not ollama.requests and not keys_sent_to(ollama)


def test_the_offer_comes_again_after_a_mistake_and_can_be_declined(laptop, tmp_path):
    done = offer(2, f"'{tmp_path / 'none.gguf'}'", 4)
    assert f"Cannot read {tmp_path / 'none.gguf'}:" in done.stderr
    assert done.stdout.endswith("False\n") and kept() is None
