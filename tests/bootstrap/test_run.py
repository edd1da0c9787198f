"""The real run.py, venv and pip, on a toy checkout whose packages lie in a folder. No test here uses the network.

simulations/clean_install.py runs the real checkout, and fetches Python and Node.js.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
INDEX = "soulchain/features/phone/static/index.html"
NPM = f"""#!/bin/sh
grep -q broken src/main.ts && {{ echo "main.ts is broken"; exit 1; }}
mkdir -p ../soulchain/features/phone/static && cp src/main.ts ../{INDEX}
"""
PROGRAM = """
import sys, needed
from soulchain.companion import extras
extras.MODULES["toy"] = ("toy",)
if "toy" in sys.argv:
    extras.require("toy")
    import toy
print(sys.argv[1:], sys.stdin.read())
"""
BACKEND = """
import shutil
def build_editable(folder, *_, **__):
    return shutil.copy("soulchain-1-py3-none-any.whl", folder).rpartition("/")[2]
build_wheel = build_editable
"""


def write_wheel(folder, name, files):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")


class Checkout:
    def __init__(self, folder):
        self.root, self.home, self.wheels = folder / "ann's $clone", folder / "a home", folder / "wheels"
        shutil.copytree(ROOT / "bootstrap", self.root / "bootstrap")
        shutil.copytree(ROOT / "soulchain", self.root / "soulchain", ignore=shutil.ignore_patterns("static", "*.pyc"))
        for name in {path.name for path in (self.root / "soulchain").glob("*/")} - {"base", "system"}:
            shutil.rmtree(self.root / "soulchain" / name)
        for path, text in {
            "run.py": (ROOT / "run.py").read_text(),
            "soulchain/companion/extras.py": (ROOT / "soulchain/companion/extras.py").read_text(),
            "soulchain/__main__.py": PROGRAM,
            "backend.py": BACKEND,
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            "requirements.txt": "needed==1\n",
            "requirements/toy.txt": "toy==1\n",
            "phone/src/main.ts": "first",
            "../programs/npm": NPM,
            "../programs/node": "#!/bin/sh\necho v20.0.0\n",
            "../a home/.bashrc": "alias l=ls",
            "../a home/needed.py": "raise SystemExit('imported from the working directory')",
        }.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
            (self.root / path).chmod(0o755)
        self.wheels.mkdir()
        write_wheel(self.wheels, "needed", {"needed.py": ""})
        write_wheel(self.root, "soulchain", {"soulchain.pth": str(self.root)})
        self.variables = {"HOME": str(self.home), "SHELL": "/bin/bash", "PATH": f"{folder}/programs:/usr/bin:/bin"}
        self.variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(self.wheels), "PIP_CONFIG_FILE": os.devnull}

    def start(self, *arguments, program=None):
        command = [*(program or [sys.executable, self.root / "run.py"]), *arguments]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.home, env=self.variables, text=True, **pipes)

    def run(self, *arguments, program=None, status=0):
        printed, said = (process := self.start(*arguments, program=program)).communicate("")
        assert process.returncode == status, said
        return printed, said


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """Set up by two first runs at once, after one that left a broken .venv."""
    made = Checkout(tmp_path_factory.mktemp("checkout"))
    (made.root / ".venv/bin").mkdir(parents=True)
    (made.root / ".venv/bin/python").symlink_to(Path(sys.executable).resolve())
    runs = [made.start("join", name) for name in "ab"]
    for run in runs:
        run.stdin.write("the words")
        run.stdin.close()
    made.first_runs = [(run.stdout.read(), run.stderr.read(), run.wait()) for run in runs]
    return made


def test_two_first_runs_set_up_once_and_keep_their_streams(checkout):
    printed, said, statuses = zip(*checkout.first_runs, strict=True)
    assert (printed, statuses) == (("['join', 'a'] the words\n", "['join', 'b'] the words\n"), (0, 0)), said
    assert "".join(said).count("Setting up") == "".join(said).count("Building the app") == 1
    assert checkout.run("status") == ("['status'] \n", "")


def test_a_package_that_was_cut_short_is_installed_again(checkout):
    (packages,) = checkout.root.glob(".venv/lib/*/site-packages")
    for lost in (packages / "needed.py", packages / "needed-1.dist-info/INSTALLER", checkout.root / ".venv/installed"):
        lost.unlink()
    assert "Setting up" in checkout.run()[1]


def test_a_failed_build_of_the_app_stops_and_slows_nothing(checkout):
    source, before = checkout.root / "phone/src/main.ts", (checkout.root / INDEX).read_text()
    source.write_text("broken")
    assert "main.ts is broken" in checkout.run("status")[1]
    assert checkout.run("status")[1] == "" and (checkout.root / INDEX).read_text() == before
    assert "main.ts is broken" in checkout.run("pair")[1]
    source.write_text("mended")
    checkout.run("status")
    assert (checkout.root / INDEX).read_text() == "mended"


def test_the_installed_command_installs_extras_and_is_undone(checkout):
    terminal, launcher = (
        ["bash", "-c", 'source ~/.bashrc; soulchain "$@"', "bash"],
        checkout.home / ".local/bin/soulchain",
    )
    launcher.parent.mkdir(parents=True)
    launcher.write_text("somebody else's")
    assert "not from run.py" in checkout.run("install", status=1)[1]
    checkout.run("uninstall")
    assert launcher.read_text() == "somebody else's"
    launcher.unlink()

    for _ in range(2):
        assert "Open a new terminal" in checkout.run("install")[1]
    assert (checkout.home / ".bashrc").read_text().count("export PATH") == 1
    assert "run: python3 run.py extras toy" in checkout.run("toy", program=terminal, status=1)[1]
    write_wheel(checkout.wheels, "toy", {"toy.py": ""})
    assert "Installing" in checkout.run("toy", program=terminal)[1]
    assert checkout.run("toy", "a $b", program=terminal) == ("['toy', 'a $b'] \n", "")
    assert "There are: toy" in checkout.run("extras", "tyo", status=1)[1]

    checkout.run("uninstall")
    assert not launcher.exists() and (checkout.home / ".bashrc").read_text() == "alias l=ls\n"
