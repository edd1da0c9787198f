"""Moving over from the Node.js soul-chain."""

import json

from simulations.processes import wait_until

OLD_WORDS = "dawn mist leaf root bloom frost rain wind tide peak vale glen reef dune moss fern"
OLD_FILE = json.dumps({"mnemonic": OLD_WORDS, "created": "2026-01-05T08:00:00.000Z"})


def test_each_device_upgrades_by_itself_and_they_meet_again(process):
    laptop, server = devices = process("laptop"), process("server")
    for device in devices:
        device.write_all({".soul-chain": OLD_FILE, "memory/day.md": f"# Monday\n- shared\n- {device.name}\n"})
        device.environment["SOUL_PATH"] = str(device.folder)
    laptop.start()
    server.start(laptop)
    wait_until(lambda: laptop.tree() == server.tree(), "they merge")
    assert sorted(laptop.read("memory/day.md").splitlines()) == ["# Monday", "- laptop", "- server", "- shared"]

    def status():
        return json.loads(laptop.read(".soul-chain-status") or "{}")

    wait_until(lambda: status().get("totalSynced"), "the status file counts the transfer")
    running = status()
    (peer,) = running["peers"]
    assert (running["active"], running["health"], len(peer["id"]), peer["filesReceived"]) == (True, "syncing", 8, 1)
    assert set(peer) == {"id", "connectedAt", "filesReceived", "filesSent", "lastSync", "lastManifestExchange"}
    assert all(running[key].endswith("Z") for key in ("since", "lastUpdate", "lastSync"))
    laptop.stop()
    assert (status()["active"], status()["peers"], "health" in status()) == (False, [], False)


def test_the_old_ways_to_give_the_words_work(shell, process, tmp_path, monkeypatch):
    for name in ("first", "confirmed"):
        (tmp_path / name).mkdir()
        (tmp_path / name / ".soul-chain").write_text(OLD_FILE, encoding="utf-8-sig")
    token = shell("a").ask("init", tmp_path / "first")["token"]
    joins = {
        "quoted": [token],
        "unquoted": token.split(),
        "confirmed": [OLD_WORDS.upper()],
        "declared": ["--old-words", OLD_WORDS],
    }
    for name, arguments in joins.items():
        monkeypatch.setenv("SOUL_PATH", str(tmp_path / name))
        assert shell(f"{name}-device").ask("join", *arguments)["folder"] == str(tmp_path / name)
        assert shell(f"{name}-device").ask("token")["token"] == token
    assert "not a token word" in shell("z").refusal("join", tmp_path / "unconfirmed", stdin=OLD_WORDS)
    (server := process("server")).start(options=[server.folder, "--token", token])
    assert server.ask("token")["token"] == token


def test_a_damaged_old_token_file_creates_no_stray_soul(shell, tmp_path):
    (tmp_path / "soul").mkdir()
    (tmp_path / "soul/.soul-chain").write_text(OLD_FILE[:40])
    assert "Cannot read the old token" in shell("a").refusal("start", tmp_path / "soul")
