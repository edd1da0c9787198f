import subprocess
import sys

from soulchain.sync.home import Home


def test_souls_lists_each_though_some_cannot_be_opened(shell, tmp_path, monkeypatch):
    laptop = shell("laptop")
    assert "There is no soul" in laptop.run("souls")
    words = laptop.ask("init", tmp_path / "soul")["token"]
    laptop.run("join", "--soul", "broken", stdin=words)
    Home.find("broken", laptop.home).secrets.write_text("{")
    laptop.run("join", "--soul", "kept", stdin=laptop.run("token", "--keeper"))
    with monkeypatch.context() as patched:
        patched.setenv("SOULCHAIN_PASSPHRASE", "quince")
        laptop.run("join", "--soul", "locked", "--passphrase", stdin=words)
    broken, *others = (" ".join(line.split()) for line in laptop.run("souls").splitlines())
    assert "is damaged" in broken and '"soulchain --soul broken join"' in broken
    assert others == [
        f"* default stopped {tmp_path / 'soul'}",
        "kept stopped a keeper",
        "locked stopped It is under a passphrase.",
    ]


def test_stop_ends_the_node_cleanly_and_can_be_repeated(process):
    laptop = process("laptop")
    laptop.init()
    laptop.start()
    assert laptop.ask("souls")["souls"][0]["is_running"]
    assert laptop.ask("stop") == {"was_running": True}
    assert not laptop.ask("status")["is_running"]
    assert laptop.node.wait(60) == 0
    assert laptop.run("stop") == "No node was running.\n"


def test_bash_completes_commands_and_their_options(process, tmp_path):
    (program := tmp_path / "soulchain").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m soulchain "$@"\n')
    program.chmod(0o755)
    script = """
        eval "$(soulchain completion bash)"
        offer() {
            COMP_WORDS=(soulchain "$@") COMP_CWORD=$# COMPREPLY=()
            _soulchain_completion soulchain
            echo ${COMPREPLY[*]}
        }
        offer sto; offer ls --ig; offer devices ret
    """
    environment = process("laptop").environment
    environment["PATH"] = f"{tmp_path}:{environment['PATH']}"
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True) == "stop\n--ignored\nretire\n"
