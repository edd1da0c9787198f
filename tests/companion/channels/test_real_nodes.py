import json
import signal

from simulations.processes import wait_until
from soulchain.companion.channels.inbox import NO_THINKER
from tests.companion.channels.fake_telegram import OWNER, STRANGER, TOKEN
from tests.companion.fake_openai import KEY, FakeOpenAi


def test_two_nodes_share_one_bot(process, server, tmp_path):
    """The one that listens first has no model, and is then killed."""

    def texts():
        """On a slow machine, the model may be out of reach for a while."""
        return [text for text in server.texts() if text != NO_THINKER]

    laptop, desktop = process("laptop"), process("desktop")
    desktop.join(laptop.init())
    add = ("channel", "add", "telegram", "--url", server.url)
    with FakeOpenAi() as model:
        model.script += ["😀" * 3000, "Still here."]
        desktop.environment["OPENAI_API_KEY"] = KEY
        desktop.run("model", "use", "openai:scripted", "--url", model.url)
        laptop.start()
        desktop.start(laptop)
        server.write(OWNER, f"/start {laptop.ask(*add, stdin=TOKEN)['code']}")
        wait_until(texts, "the owner is greeted")
        wait_until(lambda: any(each["owner"] for each in desktop.ask("channel")["channels"]), "both know the owner")
        assert desktop.ask(*add, stdin=TOKEN)["code"] is None

        server.write(STRANGER, "zeppelin", photo=[server.file(b"theirs", width=1)])
        server.write(OWNER, caption=f"My token is {TOKEN}", photo=[server.file(b"\xff\xd8\xffmine", width=1)])
        wait_until(lambda: "".join(texts()[1:]) == "😀" * 3000, "the answer comes in parts")
        server.write(OWNER, video={})
        wait_until(lambda: len(texts()) == 4 and not server.updates, "the video is refused")
        logs = lambda: b"".join(log for path, log in desktop.tree().items() if path.startswith("conversations/"))  # noqa: E731
        wait_until(lambda: b'"delivered"' in logs(), "both know of the delivery")
        laptop.stop(signal.SIGKILL)
        server.write(OWNER, "Are you there?")
        wait_until(lambda: "Still here." in texts(), "the other takes over")
        assert len(texts()) == 5 and not server.texts(STRANGER) and server.calls.count("getFile") == 1
        assert "zeppelin" not in json.dumps([each.body for each in model.received])

    server.token = "revoked"
    server.write(STRANGER, "ends the poll")
    wait_until(lambda: "@BotFather" in desktop.attempt("status").stdout, "the revoked token is reported")
    secret = TOKEN.partition(":")[2].encode()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and secret in path.read_bytes()] == []
