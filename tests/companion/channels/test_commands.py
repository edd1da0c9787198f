import pytest

from soulchain.companion import extras
from soulchain.companion.channels.whatsapp import linking
from soulchain.companion.channels.whatsapp.wire import LinkedAs, QrShown
from tests.companion.channels.fake_telegram import TOKEN
from tests.companion.channels.whatsapp_script import Script


@pytest.fixture
def laptop(shell, tmp_path):
    (laptop := shell("laptop")).run("init", tmp_path / "soul", "--name", "laptop")
    return laptop


def test_a_bot_is_added_listed_and_removed(laptop, server, tmp_path):
    assert "channel add telegram" in laptop.run("channel")
    added = laptop.ask("channel", "add", "telegram", "--url", server.url, stdin=f" {TOKEN}\n")
    assert added["link"] == f"https://t.me/wren_bot?start={added['code']}"
    assert laptop.ask("channel")["channels"] == [
        {"name": "telegram", "owner": None, "accounts": {"laptop": "@wren_bot"}, "is_here": True, "has_code": True}
    ]
    assert laptop.ask("channel", "pair", "telegram")["code"] != added["code"]
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    laptop.run("channel", "remove", "telegram")
    assert laptop.ask("channel") == {"channels": []}


@pytest.mark.parametrize(
    ("token", "told"),
    [("", "no bot's token"), ("1:a/../b?c=d", "no bot's token"), ("4711:revoked-secret", "does not know this token")],
)
def test_a_bad_token_adds_nothing(laptop, server, token, told):
    assert told in laptop.refusal("channel", "add", "telegram", "--url", server.url, stdin=token)
    assert laptop.ask("channel") == {"channels": []}


@pytest.mark.parametrize("url", ["http://bots.invalid", "ftp://127.0.0.1", "127.0.0.1", "https://", "http://[::1"])
def test_the_token_is_not_sent_in_the_clear(laptop, url):
    assert "would not be safe" in laptop.refusal("channel", "add", "telegram", "--url", url, stdin=TOKEN)


def test_a_webhook_is_deleted_only_when_asked(laptop, server):
    server.webhook, command = "https://hooks.invalid/1", ("channel", "add", "telegram", "--url", server.url)
    assert "--delete-webhook" in laptop.refusal(*command, stdin=TOKEN)
    assert server.webhook
    assert "soulchain start" in laptop.run(*command, "--delete-webhook", stdin=TOKEN)


@pytest.mark.parametrize("ending", [("channel", "remove", "whatsapp"), ("leave", "--force", "--yes")])
def test_whatsapp_is_linked_only_at_a_stated_risk_and_its_keys_go_with_it(laptop, monkeypatch, ending):
    monkeypatch.setattr(linking, "FIRST_SYNC_S", 0)
    monkeypatch.setitem(extras.MODULES, "whatsapp", ())
    script = Script(next((laptop.home / "souls").iterdir()))
    script.say(QrShown("2@abc"), LinkedAs("+4915550009"))
    refused = laptop.attempt("channel", "add", "whatsapp")
    assert (refused.exit_code, script.pids) == (1, []) and "banned" in refused.stdout
    said = laptop.run("channel", "add", "whatsapp", "--yes")
    assert "█" in said and "/start " in said and "+4915550009" in said
    assert "linked already" in laptop.refusal("channel", "add", "whatsapp", "--yes")
    assert (script.directory / "whatsapp/keys.db").exists()
    laptop.run(*ending)
    assert not (script.directory / "whatsapp").exists()
