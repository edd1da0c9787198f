"""Follows the README as a new user of a clean Debian, which has Python but no pip, compiler or Node.js.

    sudo .venv/bin/python -m simulations.clean_install [SUITE[+PYTHON]...]

With +PYTHON, its only Python is that version from conda-forge, by micromamba.
It needs debootstrap, downloads about 1 GB for each suite, and takes some minutes. Nodes keep to loopback.
"""

import argparse
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from simulations.processes import wait_until
from tests.companion.fake_openai import KEY, FakeOpenAi

ROOT = Path(__file__).parents[1]
SUITES = ("bullseye", "bookworm", "bookworm+3.14")  # the first two have Python 3.9 and 3.11
USER_ID = "1000"
HOME = "/home/ann"
CLONE = f"{HOME}/my clöne"
RUN = ("python3", "run.py")
LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")
SET_UP_PATIENCE_S = 1800
NETWORK_FILES = ("etc/resolv.conf", "etc/ssl/certs/ca-certificates.crt")
NETWORK_VARIABLES = re.compile(r"\w+_proxy|PIP_\w+|NPM_\w+|CONDA_CHANNEL_ALIAS|SSL_CERT_FILE|NODE_EXTRA_CA_CERTS", re.I)


class Debian(ExitStack):
    """A system in a folder, with this checkout's files in its one user's home."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root, self.home, self.clone = root, root / HOME[1:], root / CLONE[1:]
        self.variables = {name: value for name, value in os.environ.items() if NETWORK_VARIABLES.fullmatch(name)}
        self.variables |= {"HOME": HOME, "PATH": "/usr/bin:/bin", "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        self.variables |= {"SOULCHAIN_DISCOVERY": "none", "SOULCHAIN_KEYSTORE": "file", "OPENAI_API_KEY": KEY}
        for name in NETWORK_FILES:
            shutil.copy(Path("/", name), root / name)
        subprocess.run(["chroot", root, "useradd", "--create-home", "--uid", USER_ID, "ann"], check=True)
        listing = ["git", "-c", f"safe.directory={ROOT}", "ls-files", "-coz", "--exclude-standard"]
        for name in filter(None, subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")):
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.clone / name)
        subprocess.run(["chown", "-R", f"{USER_ID}:{USER_ID}", self.clone], check=True)

    def start(self, *command: str, **options: Any) -> subprocess.Popen[str]:
        as_user = [f"--root={self.root}", f"--wd={CLONE}", "--mount-proc", "--setuid", USER_ID, "--setgid", USER_ID]
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True} | options
        process = subprocess.Popen(["unshare", *as_user, *command], env=self.variables, process_group=0, **options)
        self.callback(end, process)
        return process

    def run(self, *command: str, stdin: str = "") -> str:
        process = self.start(*command)
        printed, _ = process.communicate(stdin, SET_UP_PATIENCE_S)
        expect(process.returncode == 0, f"{' '.join(command)} succeeds")
        return printed

    def at_the_prompt(self, line: str) -> str:
        """In a new terminal."""
        return self.run("bash", "-ic", f"cd; {line}")


def end(process: subprocess.Popen[str]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def expect(holds: object, what: str) -> None:
    print("ok    " if holds else "FAILED", what, flush=True)
    if not holds:
        sys.exit(1)


def address_of(node: subprocess.Popen[str]) -> str:
    lines = (line.split()[-1] for line in node.stdout or () if "Listening on " in line)
    expect(address := next(lines, ""), "a node listens")
    return address


def follow_the_readme(debian: Debian) -> None:
    print(debian.run("python3", "--version"), end="")
    found = debian.run("sh", "-c", "for each in cc gcc node npm pip pip3; do command -v $each; done; true")
    expect(not found, "there is no compiler, Node.js or pip")

    cut_short = debian.start(*RUN, "--version")
    half_of_numpy = ".venv/lib/*/site-packages/numpy/_core"
    wait_until(lambda: any(debian.clone.glob(half_of_numpy)) or cut_short.poll(), "pip writes", SET_UP_PATIENCE_S)
    expect(cut_short.poll() is None, "a first run is killed while pip writes")
    end(cut_short)

    first, rival = debian.start(*RUN, "start", f"{HOME}/soul", *LOOPBACK), debian.start(*RUN, "--version")
    address = address_of(first)
    expect("soulchain" in rival.communicate()[0] and not rival.returncode, "so does a run that began with it")

    offer = json.loads(debian.run(*RUN, "pair", "--local", "--port", "0", "--json"))
    trust = ssl.create_default_context(cafile=debian.root / offer["ca_file"][1:])
    browser = build_opener(ProxyHandler({}), HTTPSHandler(context=trust))
    page, script = (browser.open(offer["url"] + name).read() for name in ("", "app.js"))
    expect(b"app.js" in page and len(script) > 100_000, "the app is served")

    words = debian.run(*RUN, "token")
    second = ("env", f"SOULCHAIN_HOME={HOME}/second", *RUN)
    debian.run(*second, "join", f"{HOME}/copy", stdin=words)
    address_of(debian.start(*second, "start", *LOOPBACK, "--peer", address))
    wait_until((debian.home / "copy/SEED.md").exists, "the seed reaches the second device")

    debian.run("sh", "-c", "echo 'raise SystemExit(9)' > ~/click.py")  # which the command must not import
    bashrc = (debian.home / ".bashrc").read_bytes()
    debian.run(*RUN, "install")
    with FakeOpenAi() as model:
        model.default = lambda body: "Good morning."
        debian.at_the_prompt(f"soulchain model use openai:scripted --url {model.url}")
        expect((debian.clone / ".venv/installed-openai").exists(), "the installed command installs an extra")
        expect("Good morning." in debian.run(*RUN, "chat", "Hello", "--timeout", "120"), "chat answers")
    debian.run(*RUN, "uninstall")
    is_restored = (debian.home / ".bashrc").read_bytes() == bashrc
    expect(is_restored and not debian.at_the_prompt("command -v soulchain || true"), "uninstall undoes it")
    debian.run(*RUN, "test", "--numprocesses=0", "tests/protocol/test_token.py")


def make_base(base: Path, suite: str, python: str, mirror: str | None) -> None:
    packages = "ca-certificates" if python else "ca-certificates,python3"
    options = ["--variant=minbase", f"--include={packages}", suite, base, *filter(None, [mirror])]
    subprocess.run(["debootstrap", *options], check=True)
    if python:
        create = ["micromamba", "create", "--quiet", "--yes", "--always-copy", "--channel", "conda-forge"]
        create += ["--relocate-prefix", "/opt/python"]
        subprocess.run([*create, "--prefix", base / "opt/python", f"python={python}"], check=True)
        (base / "usr/bin/python3").symlink_to("/opt/python/bin/python3")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", default=SUITES, metavar="SUITE")
    parser.add_argument("--mirror", help="Debian's. Default: that of debootstrap.")
    parser.add_argument("--bases", type=Path, help="Keep each fresh system in this folder, for the next run.")
    options = parser.parse_args()
    if os.geteuid() or not shutil.which("debootstrap"):
        sys.exit("This needs root and debootstrap.")
    for suite in options.suites:
        with TemporaryDirectory() as scratch:
            base, root = (options.bases or Path(scratch)) / suite, Path(scratch, "system")
            if not (base / "usr/bin/python3").is_symlink():
                make_base(base, *suite.partition("+")[::2], options.mirror)
            subprocess.run(["cp", "-a", base, root], check=True)
            with Debian(root) as debian:
                follow_the_readme(debian)


if __name__ == "__main__":
    main()
