"""A node with no folder and nobody at the keyboard, as real processes on loopback."""

import http.client
import os
import signal
import socket
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from simulations.processes import wait_until
from soulchain.node.health import REQUEST_BYTES_MAX
from soulchain.sync.home import Home

pytestmark = pytest.mark.slow

LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")
PRIVATE = (b"quince", b"marmalade", b"heliotrope", b"SEED.md")


@pytest.fixture
def laptop(process, tmp_path):
    laptop = process("laptop")
    laptop.write("quince/diary.md", "marmalade at dawn\n")
    laptop.token_file = tmp_path / "token"
    laptop.token_file.write_text(laptop.init())
    return laptop


def health_port(device):
    return int(device.log.read_text().partition("Serving http://127.0.0.1:")[2].partition("/")[0])


def get(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def metrics(port):
    families = text_string_to_metric_families(get(port, "/metrics")[1])
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def private_words_in(*roots):
    files = [path for root in roots for path in (root, *root.rglob("*")) if path.is_file()]
    assert files
    return {word for path in files for word in PRIVATE if word in path.read_bytes() + os.fsencode(path)}


def test_it_carries_changes_and_keeps_no_name_or_content_on_its_disk(laptop, process, tmp_path):
    phone, server = process("phone"), process("server")
    phone.join(laptop.token_file.read_text())
    (scratch := tmp_path / "server/tmp").mkdir()
    server.environment |= {"TMPDIR": str(scratch), "HOME": str(scratch)}
    server.start(options=["--token-file", laptop.token_file, "--name", "server", "--health-port", "0"])
    laptop.write_all({"SEED.md": "#SEED v0.3\n", "quince.bin": b"\0marmalade" * 300_000})
    for device in (laptop, phone):  # never online together, and in conflict
        device.write("heliotrope.bin", f"\0marmalade from the {device.name}")
        device.run("sync", *LOOPBACK, "--peer", server.address)
    assert phone.read("quince/diary.md") == "marmalade at dawn\n"
    wait_until(lambda: "Conflict in 1 file" in server.log.read_text(), "the server sees the conflict")
    assert server.ask("status")["folder"] is None
    server.attempt("doctor")
    (scratch / "metrics").write_text(scraped := get(health_port(server), "/metrics")[1])
    assert "soulchain_conflicts 1.0" in scraped
    assert not any(name in scraped for name in ("laptop", "phone", "127.0.0.1"))
    server.stop(signal.SIGKILL)  # which leaves the write-ahead log to be searched too
    assert private_words_in(tmp_path / "server", server.log) == set()
    assert private_words_in(phone.folder) == set(PRIVATE)


def test_it_joins_from_systemd_credentials_and_logs_for_the_journal(laptop, process, tmp_path):
    server = process("server")
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "soulchain.token").write_text(f"\ufeff{laptop.token_file.read_text()}\r\n")
    (credentials / "soulchain.passphrase").write_text("open sesame\n")
    server.log.touch()
    journal = server.log.stat()
    server.environment["CREDENTIALS_DIRECTORY"] = str(credentials)
    server.environment["JOURNAL_STREAM"] = f"{journal.st_dev}:{journal.st_ino}"
    server.start()
    assert server.stop() == 0
    (credentials / "soulchain.token").unlink()
    server.start()
    assert server.ask("token")["token"] == laptop.token_file.read_text()
    assert server.stop() == 0
    server.start(options=["--token", laptop.token_file.read_text()])
    assert server.stop() == 0
    lines = server.log.read_text().splitlines()
    assert lines[0].startswith("<6>Joined") and lines[-1] == "<6>Stopped"
    assert all(line[:3] == "<6>" and line[3].isalpha() for line in lines)
    assert "under a passphrase" in server.attempt("status").stderr


def test_a_keeper_joins_from_a_file_and_has_health_and_a_doctor(laptop, process):
    laptop.token_file.write_text(laptop.run("token", "--keeper"))
    keeper = process("keeper")
    keeper.start(options=["--token-file", laptop.token_file, "--health-port", "0"])
    assert laptop.ask("sync", *LOOPBACK, "--peer", keeper.address) == {"synced_with": [], "is_stored": True}
    assert get(health_port(keeper), "/health")[0] == 200
    assert metrics(health_port(keeper))["soulchain_unsynced_devices",] == 0
    wait_until(lambda: "is not connected" in keeper.attempt("doctor").stdout, "the keeper misses the laptop")
    assert private_words_in(keeper.home, keeper.log) == set()


def test_it_joins_from_standard_input_and_an_inherited_journal_changes_nothing(laptop, process):
    server = process("server")
    command = server.command("start", server.folder, *LOOPBACK, "--token-file", "-")
    with laptop.token_file.open() as words:
        environment = server.environment | {"JOURNAL_STREAM": "1:2"}
        server.node = subprocess.Popen(command, env=environment, stdin=words, stdout=subprocess.PIPE, text=True)
    with server.node.stdout as said:
        address = next(line for line in said if "Listening" in line)
        assert address[:2].isdigit()
        laptop.run("sync", *LOOPBACK, "--peer", address.split()[-1])
        wait_until(lambda: server.read("quince/diary.md"), "the diary arrives")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"\n", "There is no token"), (b"\xff", "not UTF-8"), (b"zebra " * 16, "not a token")],
)
def test_a_bad_token_file_creates_no_soul_and_is_not_quoted(shell, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "token").write_bytes(content)
    server = shell("server")
    refusal = server.refusal("start", tmp_path / "soul", *LOOPBACK, "--token-file", tmp_path / "token")
    assert cause in refusal and "zebra" not in refusal.replace(str(tmp_path), "")
    assert not Home.find(root=server.home).has_soul


def test_a_busy_health_port_creates_no_soul(shell, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server, port = shell("server"), taken.getsockname()[1]
        assert f"port {port}" in server.refusal("start", tmp_path / "soul", *LOOPBACK, "--health-port", port)
    assert not Home.find(root=server.home).has_soul


def test_health_follows_the_folder_and_outlives_bad_requests(laptop, tmp_path):
    laptop.start(options=["--health-port", "0"])
    port = health_port(laptop)
    with socket.create_connection(("127.0.0.1", port)):  # a client that says nothing holds up no other
        assert get(port, "/health") == (200, "ok\n")
    assert get(port, "/health", "HEAD") == (200, "")
    assert [get(port, "/")[0], get(port, "/health", "POST")[0], get(port, "/health", Host="a.example")[0]] == [
        404,
        405,
        421,
    ]
    for request, status in [(b"nonsense\r\n\r\n", b"400"), (b"GET /" + b"a" * REQUEST_BYTES_MAX, b"431")]:
        with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
            client.sendall(request)
            assert client.recv(12)[9:] == status
    laptop.write("new.md", "new\n")
    wait_until(lambda: metrics(port)["soulchain_events_total", "saved"] == 1, "the save is counted")
    assert metrics(port)["soulchain_files",] == 2

    laptop.folder.rename(tmp_path / "unplugged")
    wait_until(lambda: get(port, "/health")[0] == 503, "the node is unhealthy")
    assert metrics(port)["soulchain_halted",] == 1
    (tmp_path / "unplugged").rename(laptop.folder)
    wait_until(lambda: get(port, "/health")[0] == 200, "the node is healthy again")
    assert laptop.stop() == 0
