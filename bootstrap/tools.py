"""Finds a Python and a Node.js that suit, or else fetches them from conda-forge into the checkout's .tools."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from pathlib import Path

from bootstrap.environment import Environment
from bootstrap.steps import TOOLS, SetupError, probe, run, say, stamped

PYTHONS = ("3.13", "3.12", "3.11")
"""Those for which every dependency has wheels, as `requires-python` in pyproject.toml says."""
NODE_MAJOR_MIN = 20
PYTHON_SPEC = "python 3.13.* *_cp313"
NODE_SPEC = f"nodejs >={NODE_MAJOR_MIN},<25"
SELF = getattr(sys, "_base_executable", sys.executable)  # which outlasts a virtual environment that we run in

_HERE = Path(__file__).parent
_SUITS = f"""
import ctypes, json, sqlite3, ssl, sys, sysconfig, venv
if (
    sys.implementation.name == "cpython"
    and sysconfig.get_python_version() in {PYTHONS}
    and sys.maxsize > 2**32
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
):
    print(json.dumps(sys.executable))
"""
_MIRROR = re.compile(r"""^(?:channel_alias|[ \t]+conda-forge):[ \t]*["']?(\w+://[^\s"']+)""", re.MULTILINE)


def suitable(*command: str | Path) -> str:
    """The Python that this command starts, if soulchain can run on it."""
    printed = probe(*command, "-I", "-c", _SUITS)
    return str(json.loads(printed.splitlines()[-1])) if printed.endswith('"') else ""


def python() -> str:
    commands = [[SELF], *([f"python{version}"] for version in (*PYTHONS, "3"))]
    if os.name == "nt":
        commands += [["py", f"-{version}"] for version in PYTHONS]
    for command in commands:
        if found := suitable(*command):
            return found
    prefix = _fetch("python", PYTHON_SPEC, f"Python {PYTHONS[-1]} to {PYTHONS[0]}")
    return str(prefix / ("python.exe" if os.name == "nt" else "bin/python3"))


def path_with_node() -> str:
    """A PATH on which `node` and `npm` suit."""
    path = os.environ.get("PATH", os.defpath)
    version = re.match(r"v(\d+)", probe("node", "--version"))
    if version and int(version[1]) >= NODE_MAJOR_MIN and shutil.which("npm"):
        return path
    prefix = _fetch("node", NODE_SPEC, f"Node.js {NODE_MAJOR_MIN} or later with npm")
    return os.pathsep.join([str(prefix if os.name == "nt" else prefix / "bin"), path])


def channel() -> str:
    """conda-forge, at the mirror that the user has told conda or mamba of."""
    mirrors = [os.environ.get(name, "") for name in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS")]
    for name in (os.environ.get("CONDARC", ""), "~/.condarc", "~/.mambarc", "~/.config/conda/.condarc"):
        if (settings := Path(name).expanduser()).is_file():
            mirrors += _MIRROR.findall(settings.read_text("utf-8-sig", errors="replace"))
    return next((mirror.rstrip("/") + "/" for mirror in mirrors if mirror), "") + "conda-forge"


def _fetch(name: str, spec: str, wanted: str) -> Path:
    prefix, scratch = TOOLS / name, TOOLS / "scratch"
    stamp, fetched = prefix / "fetched", json.dumps([spec, str(prefix)])  # conda writes the prefix into its files
    if stamped(stamp) == fetched:
        return prefix
    say(f"Found no {wanted}. Fetching one from conda-forge into {prefix}, once.")
    for folder in (prefix, scratch):
        shutil.rmtree(folder, ignore_errors=True)
    try:
        client = Environment(scratch / "client")
        client.create(SELF)
        client.install("a client for conda-forge", "--only-binary=:all:", "-r", _HERE / "conda_client.txt")
        command: list[str | Path] = [client.python, "-I", _HERE / "conda_client.py", spec, prefix, scratch]
        run(f"fetch {name}", command, variables={"CHANNEL": channel()})  # a mirror's address may hold a password
    except SetupError as error:
        raise SetupError(f"{error}\nCheck the connection, or install {wanted} yourself.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    stamp.write_text(fetched, "utf-8")
    return prefix
