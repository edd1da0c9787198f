"""A task's tools stay inside their folder, and a command inside its sandbox."""

import json
import os
import socket
import sys

import psutil
import pytest
import trio

from simulations.processes import wait_until
from soulchain import TaskFolder, UserError
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.tools import bench, fence
from soulchain.sync.folder.paths import MARKER
from soulchain.system import sandbox

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs links and pipes")
sandboxed = pytest.mark.skipif(bool(sandbox.obstacle()), reason="it needs bubblewrap")

PRIVATE = "private-4410"
HIDDEN = [".env", "deep/.ENV.local", "deep/id_rsa", ".ssh/config", "secrets/db", "state/store.db", "soul/USER.md"]


@pytest.fixture
def use(project):
    for name in [*HIDDEN, "../outside", f"soul/{MARKER}"]:
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(PRIVATE)
    (project / ".git").mkdir()
    for name, target in {"out": "../outside", "up": "..", "settings": ".env", "loop": "loop"}.items():
        (project / name).symlink_to(target)
    os.mkfifo(project / "pipe")

    def call(tool, programs=(), **arguments):
        tools = bench.FolderBench(TaskFolder(str(project), True, "sandboxed", [*programs]), [project / "state"])
        return trio.run(tools.call, ToolCall("", tool, json.dumps(arguments)))

    return call


@pytest.mark.parametrize(
    "path", [*HIDDEN, "../outside", "deep/../../outside", "out", "up/outside", "settings", "loop", "pipe", "a\0b", "."]
)
def test_what_lies_outside_or_is_secret_or_special_is_neither_read_nor_changed(use, project, path):
    results = [
        use("read_file", path=path),
        use("read_file", path=str(project / path)),
        use("edit_file", path=path, old="private", new="x"),
        use("create_file", path=path, text="x"),
    ]
    assert all(each.startswith("Error: ") and PRIVATE not in each for each in results), results
    assert (project.parent / "outside").read_text() == PRIVATE


def test_a_listing_and_a_search_pass_over_them(use):
    assert use("list_files").splitlines() == [".git/", "deep/", "server.conf"]
    assert use("search_files", text="private") == "No file holds that text."
    assert use("search_files", text="TIMEOUT") == "server.conf:2: timeout = 3"


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", "up/new", "soul/memories/new.md", "new/.env"])
def test_no_file_is_made_where_it_would_do_harm(use, project, path):
    assert use("create_file", path=path, text="x").startswith("Error: ") and not (project / path).exists()


@pytest.mark.parametrize("name", ["state", "soul", ".ssh", "up", "gone"])
def test_such_a_place_cannot_be_the_folder(use, project, name):
    with pytest.raises(UserError):
        fence.Fence(project / name, [project / "state"])


def test_a_long_file_comes_in_pages_and_a_huge_or_binary_one_not_at_all(use, project):
    (project / "long").write_text("".join(f"line {number}\n" for number in range(1, 2001)))
    *_, last, more = use("read_file", path="long").splitlines()
    following = use("read_file", path="long", line=more.strip("[.]").split()[-1]).splitlines()[1]
    assert following.startswith(last) and following == f"line {more.strip('[.]').split()[-1]}"
    (project / "huge").write_bytes(b"x" * (fence.FILE_BYTES_MAX + 1))
    (project / "binary").write_bytes(b"\x7fELF\x02\x01\x01\0\0\0\0")
    assert "too large" in use("read_file", path="huge") and "not text" in use("read_file", path="binary")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_keeps_the_encoding_the_line_endings_and_the_mode(use, project, encoding, ending):
    (file := project / "run.sh").write_bytes(f"ä{ending}b{ending}c{ending}".encode(encoding))
    file.chmod(0o750)
    assert use("read_file", path="run.sh").endswith("\nä\nb\nc")
    assert use("edit_file", path="run.sh", old="ä\nb", new="ö\n\nb") == "Edited."
    assert file.read_bytes() == f"ö{ending * 2}b{ending}c{ending}".encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o750


@sandboxed
def test_a_command_writes_only_in_its_folder_and_sees_no_secret(use, project, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", PRIVATE)
    said = use("run_command", command=f"env; cat out settings {' '.join(HIDDEN)}; echo x > made")
    assert said.startswith("It ended with status 0.") and PRIVATE not in said and (project / "made").exists()
    use("run_command", command="for f in ../outside ../new .env .git/config soul/USER.md; do echo x > $f; done")
    assert {(project / name).read_text() for name in ("../outside", ".env", "soul/USER.md")} == {PRIVATE}
    assert not (project / "../new").exists() and not (project / ".git/config").exists()


@sandboxed
def test_a_command_reaches_no_server(use):
    with socket.create_server(("127.0.0.1", 0)) as server:
        said = use("run_command", command=f"bash -c 'echo hi > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'")
    assert said.startswith("Error: It ended with status 1") and "refused" in said


@sandboxed
def test_a_command_may_read_the_programs_that_it_is_given(use, project):
    (tool := project.parent / "kit" / "bin" / "greet").parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho hello; echo > $0")
    tool.chmod(0o755)
    said = use("run_command", [str(tool.parents[1])], command="greet")
    assert "hello" in said and "Read-only" in said


@sandboxed
def test_a_command_that_never_ends_is_stopped_with_its_children(use, monkeypatch):
    monkeypatch.setattr(bench, "COMMAND_TIMEOUT_S", 1.0)
    assert "was stopped" in use("run_command", command="sleep 7731 & yes")
    wait_until(
        lambda: not any(each.info["cmdline"] == ["sleep", "7731"] for each in psutil.process_iter(["cmdline"])),
        "its child ends",
    )


@sandboxed
@pytest.mark.parametrize(
    ("limit", "value", "command", "said"),
    [
        (
            "MEMORY_SHARE_MAX",
            (60 << 20) / psutil.virtual_memory().total,
            "head -c 150M /dev/zero | sort | sleep 9",
            "memory",
        ),
        ("PROCESSES_MAX", 10, "for n in $(seq 20); do sleep 9 & done; wait", "10 processes"),
        ("DISK_BYTES_MAX", 1 << 20, "head -c 60M /dev/zero > large; sleep 9", "of the disk"),
        ("SCRATCH_BYTES_MAX", 1 << 20, "head -c 2M /dev/zero > /dev/shm/large", "No space"),
        ("SCRATCH_BYTES_MAX", 1 << 20, "echo a > /dev/null && echo a > /dev/large", "Read-only"),
    ],
)
def test_a_command_that_takes_too_much_fails(use, monkeypatch, limit, value, command, said):
    monkeypatch.setattr(sandbox, limit, value)
    assert said in use("run_command", command=command)


def test_without_its_sandbox_a_command_does_not_run(use, project, monkeypatch):
    monkeypatch.setattr(sandbox.shutil, "which", lambda *_, **__: None)
    assert "no sandbox" in use("run_command", command="touch made") and not (project / "made").exists()
