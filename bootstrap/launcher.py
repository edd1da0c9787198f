"""The `soulchain` command on the PATH, which runs this checkout. No file is replaced or removed unless it is ours."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

from bootstrap import search_path
from bootstrap.checkout import PYTHON
from bootstrap.steps import ROOT, SetupError, say

# It goes through run.py, so that it follows a "git pull", and mends a .venv that has lost its Python.
SCRIPT = f"""\
#!/bin/sh
{search_path.MARK}
python={shlex.quote(str(PYTHON))}
run={shlex.quote(str(ROOT / "run.py"))}
[ -f "$run" ] || {{ echo "$run is gone. Run \\"python3 run.py install\\" in a clone, or delete $0." >&2; exit 1; }}
[ -x "$python" ] || python=python3
exec "$python" "$run" "$@"
"""


def install() -> None:
    places = _places()
    on_path = [place for place in places if search_path.has(place.parent)]
    target = next(filter(_is_a_launcher, places), None) or (on_path or places)[0]
    if os.path.lexists(target) and not _is_a_launcher(target):
        raise SetupError(
            f'{target} is there already, and not from run.py. Remove it, say by "pip uninstall soulchain".'
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(f".soulchain-{os.getpid()}")
    staged.write_bytes(_program())
    staged.chmod(0o755)
    staged.replace(target)
    say(f"Installed {target}. It runs this clone, so keep that where it is.")
    if not search_path.has(target.parent):
        say(f"Added {target.parent} to the PATH, in {search_path.add(target.parent)}. Open a new terminal to use it.")
    elif (first := shutil.which("soulchain")) and not target.samefile(first):
        say(f"{first} comes before it on the PATH. Remove that one.")


def uninstall() -> None:
    signature = os.fsencode(PYTHON if os.name == "nt" else f"={shlex.quote(str(PYTHON))}\n")
    for launcher in filter(_is_a_launcher, _places()):
        if signature not in launcher.read_bytes():
            raise SetupError(f'{launcher} runs another clone. Run "python3 run.py uninstall" there, or delete it.')
        launcher.unlink()
        say(f"Removed {launcher}.")
    for setting in search_path.remove(_places()[0].parent):
        say(f"Took {_places()[0].parent} off the PATH, in {setting}.")
    say(f"Your souls are untouched. To remove the program too, delete {ROOT}.")


def _places() -> list[Path]:
    if sys.platform == "win32":
        return [Path(os.environ["LOCALAPPDATA"], "Programs/soulchain/soulchain.exe")]
    folders = [Path.home() / ".local/bin", Path.home() / "bin"]
    if os.geteuid() == 0:
        folders.append(Path("/usr/local/bin"))
    return [folder / "soulchain" for folder in folders]


def _program() -> bytes:
    if sys.platform == "win32":  # a batch file would let cmd.exe interpret the arguments, so this is pip's launcher
        return PYTHON.with_name("soulchain.exe").read_bytes()
    return os.fsencode(SCRIPT)


def _is_a_launcher(path: Path) -> bool:
    return path.is_file() and (os.name == "nt" or search_path.MARK.encode() in path.read_bytes())
