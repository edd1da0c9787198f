"""A real node and its companion's process, with a scripted model."""

import base64
import json
import signal
from hashlib import sha1
from pathlib import Path

import psutil
import pytest

from simulations.processes import wait_until
from soulchain import Attachment, Soul, UserError
from tests.companion.fake_openai import KEY, FakeOpenAi, Refusal, Reply
from tests.companion.test_toolbox import has_ended
from tests.companion.whisper import voice_note

PICTURE = base64.b64decode("R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==")


@pytest.fixture
def model():
    with FakeOpenAi() as server:
        yield server


@pytest.fixture
def laptop(process, model):
    laptop = process("laptop")
    with Soul.init(laptop.folder, home=laptop.home) as soul:
        soul.use_model("openai:scripted", url=model.url, key=KEY, context_tokens=32_768)
    return laptop


@pytest.fixture
def hub(whisper):
    """Hugging Face's addresses for one model, on loopback."""
    name, commit = "Systran/faster-whisper-tiny", "0" * 40
    files = {path.name: path.read_bytes() for path in Path(whisper).iterdir()}
    tree = [
        {"type": "file", "path": path, "size": len(data), "oid": sha1(data).hexdigest()} for path, data in files.items()
    ]
    with FakeOpenAi() as server:
        server.routes[f"/api/models/{name}/revision/main"] = {"id": name, "sha": commit}
        server.routes |= {f"/api/models/{name}/tree/{revision}": tree for revision in ("main", commit)}
        for each in tree:
            headers = {"X-Repo-Commit": commit, "ETag": each["oid"]}
            server.routes[f"/{name}/resolve/{commit}/{each['path']}"] = Refusal(200, files[each["path"]], headers)
        yield server


def result_in(model):
    last = [each for each in model.requests if "response_format" not in each][-1]["messages"][-1]
    assert last["role"] == "tool"
    return last["content"]


def test_a_real_servers_tool_changes_things_only_with_the_owners_yes(laptop, model, shell, server_script, tmp_path):
    graph, commands = tmp_path / "graph.jsonl", shell("laptop")
    commands.run("tool", "add", "notes", "--env", f"MEMORY_FILE_PATH={graph}", "--", "node", server_script)
    laptop.start()

    def creating(name):
        entities = [{"name": name, "entityType": "bird", "observations": []}]
        return Reply(calls=[("notes__create_entities", {"entities": entities})])

    with Soul.open(home=laptop.home) as soul:
        model.script += [creating("Dodo"), "As you wish."]
        asked = soul.chat("Note the dodo.")
        assert (asked.role, "notes__create_entities" in asked.text, "Dodo" in asked.text) == ("approval", True, True)
        assert soul.chat("no").text == "As you wish."
        assert "did not allow" in result_in(model)
        assert not graph.exists()

        model.script += [creating("Puffin"), "Noted."]
        assert soul.chat("Note the puffin.").role == "approval"
        assert not graph.exists()
        assert soul.chat("yes").text == "Noted."
        assert json.loads(graph.read_text())["name"] == "Puffin"

        # With the server's results in its prompt, it is asked a second time without them.
        both = Reply(calls=[("remember", {"text": "Ada likes birds."}), ("notes__read_graph", {})])
        model.script += [both, both, "One."]
        assert soul.chat("Which birds are noted?").text == "One."
        assert "Puffin" in result_in(model)
        assert soul.recall("likes birds")[0].source == "model"

        commands.run("tool", "allow", "notes", "create_entities")
        model.script += [creating("Wren"), creating("Wren"), "Done."]
        assert soul.chat("Note the wren.").text == "Done."
        assert "Wren" in graph.read_text()

    family = psutil.Process(laptop.node.pid).children(recursive=True)
    assert any(str(server_script) in each.cmdline() for each in family)
    laptop.stop(signal.SIGKILL)
    wait_until(lambda: all(has_ended(each.pid) for each in family), "the companion and its server end")


def test_a_picture_is_seen_and_a_voice_note_is_heard_and_both_are_kept(laptop, model, shell, hub, tmp_path):
    laptop.environment |= {"HF_ENDPOINT": hub.address, "HF_HUB_CACHE": str(tmp_path / "downloads")}
    laptop.start()
    note = Attachment("audio/ogg", voice_note("Please remind me to water the garden tomorrow."))
    with Soul.open(home=laptop.home) as soul:
        assert soul.chat("What is this?", [Attachment("image/gif", PICTURE)]).text == "Reply 1."
        assert f"data:image/gif;base64,{base64.b64encode(PICTURE).decode()}" in model.prompts[-1]

        with pytest.raises(UserError):
            soul.chat("", [note])
        assert any('"soulchain speech use"' in each.text for each in soul.conversation())

        assert str(tmp_path / "downloads") in laptop.attempt("speech", "use", "tiny").stdout
        assert soul.chat("", [note]).text == "Reply 2."
        assert "water the garden" in model.requests[-1]["messages"][-1]["content"].lower()
        assert "water the garden" in soul.conversation()[-2].text.lower()
        shell("laptop").run("speech", "off")
        assert soul.speech_model() is None
        paths = [path for each in soul.conversation() for path in each.media]
    assert all(path.startswith("media/") for path in paths)
    wait_until(lambda: [laptop.tree().get(path) for path in paths] == [PICTURE, note.data, note.data], "they are files")
