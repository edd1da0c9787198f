"""The commands, with real nodes."""

import re

from simulations.processes import wait_until
from tests.features.skipping.rig import media

FILM, OTHER = media(1), media(2)
LISTEN = "--listen", "/ip4/127.0.0.1/tcp/0"


def test_skip_fetch_and_unskip_with_and_without_a_running_node(process):
    server, laptop = process("server"), process("laptop")
    server.write_all({"plan.md": "- dig\n", "videos/a [1].mp4": FILM, "videos/b.mp4": OTHER})
    laptop.join(server.init())
    assert laptop.run("skip", "--over", "1MB") == "This device skips: files over 1 MB\n"
    server.start(options=["--max-upload", "50MB"])
    network = *LISTEN, "--peer", server.address
    assert "This device skips 2 files (4 MB)" in laptop.run("sync", *network)
    assert "but skips 2 files" in server.run("status")
    assert "videos/b.mp4" in laptop.run("skipped")
    for command in ("cat", "ls"):
        assert re.search("soulchain fetch (main://)?videos/b.mp4", laptop.attempt(command, "videos/b.mp4").stderr)
    assert "The nearest: videos/b.mp4" in laptop.attempt("fetch", "videos/b.mp3").stderr

    film = laptop.folder / "videos/a [1].mp4"
    assert laptop.run("fetch", film, *network) == "Here now: videos/a [1].mp4.\n"
    assert film.read_bytes() == FILM

    laptop.start(server, options=["--max-download", "50MB"])
    assert laptop.ask("fetch", "videos/b.mp4", "--timeout", "60") == {"arrived": ["videos/b.mp4"], "awaited": []}
    assert laptop.tree() == server.tree()
    laptop.run("skip", film)
    wait_until(lambda: [each["state"] for each in laptop.ask("skipped")["files"]] == ["skipped"], "the film has left")
    assert not film.exists()

    server.stop()
    failed = laptop.attempt("fetch", film, "--timeout", "1")
    assert (failed.returncode, "No device in reach has videos/a [1].mp4" in failed.stderr) == (1, True)
    laptop.run("unskip", "--all")
    server.start(laptop)
    wait_until(film.exists, "the film is back")
    assert laptop.tree() == server.tree() == {"plan.md": b"- dig\n", "videos/a [1].mp4": FILM, "videos/b.mp4": OTHER}
