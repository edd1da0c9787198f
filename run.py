#!/usr/bin/env python3
"""Runs soulchain or its tests from this checkout, with nothing but Python. The first run sets up .venv.

python3 run.py start ~/soul         any soulchain command
python3 run.py test                 all tests; further arguments go to pytest
python3 run.py test -m "not slow"   the quick ones
python3 run.py extras [NAME...]     install these extras, or all; a command installs what it needs by itself
"""

import compileall
import os
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "requirements"
EXTRAS = sorted(path.stem for path in PINS.glob("*.txt"))
# The pins are complete. Without --no-deps, pip would insist on a fastecdsa that needs a C compiler.
PIP = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]


def set_up() -> None:
    stamp = VENV / "installed"
    app = sorted(path for folder in ("src", "public") for path in (ROOT / "phone" / folder).rglob("*.*"))
    wanted = sha256(b"".join(path.read_bytes() for path in (ROOT / "requirements.txt", ROOT / "pyproject.toml", *app)))
    wanted.update(os.fsencode(ROOT))
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Setting up {VENV}. This takes a minute, once.", file=sys.stderr)
    try:
        if not PYTHON.exists():
            venv.create(VENV, with_pip=True)
        subprocess.run([*PIP, "-r", "requirements.txt", "-e", "."], cwd=ROOT, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The set-up failed: {error}\nMend the cause above, delete {VENV} and run this again.")
    # As pip does for what it copies. Where Python may not write byte code itself, each command would start slowly.
    for package in ("soulchain", "protocol", "crdt"):
        compileall.compile_dir(ROOT / package, quiet=2)
    stamp.write_text(wanted.hexdigest())


def install(extra: str) -> None:
    if extra not in EXTRAS:
        sys.exit(f'There is no extra "{extra}". There are: {", ".join(EXTRAS)}.')
    pins, stamp = PINS / f"{extra}.txt", VENV / f"installed-{extra}"
    if stamp.exists() and stamp.read_bytes() == pins.read_bytes():
        return
    print(f'Installing the extra "{extra}", once.', file=sys.stderr)
    if subprocess.call([*PIP, "-r", str(pins)], stdout=sys.stderr):
        sys.exit(f'The extra "{extra}" could not be installed. Mend the cause above, and run this again.')
    stamp.write_bytes(pins.read_bytes())


def main() -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(
            f"soulchain needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}. Run it with one of those."
        )
    set_up()
    if sys.argv[1:2] == ["extras"]:
        for extra in sys.argv[2:] or EXTRAS:
            install(extra)
        return
    for extra in EXTRAS:  # one that is there already follows its pins
        if sys.argv[1:2] == ["test"] or (VENV / f"installed-{extra}").exists():
            install(extra)
    command = [str(PYTHON), "-m", "soulchain", *sys.argv[1:]]
    if sys.argv[1:2] == ["test"]:
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "-q", "--numprocesses=auto", *sys.argv[2:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
