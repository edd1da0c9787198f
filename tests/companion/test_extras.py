"""Extras are declared, pinned and installed alike."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from soulchain import UserError
from soulchain.companion import extras

ROOT = extras.CHECKOUT
REQUIRE = """
from soulchain.companion import extras
extras.MODULES["toy"] = ("toy",)
extras.require("toy")
import toy
"""


def pins_in(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return {canonicalize_name(pin.name): str(pin.specifier) for pin in map(Requirement, lines)}


def test_every_extra_has_exact_pins_that_meet_it_and_agree_with_the_others():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {path.stem for path in (ROOT / "requirements").glob("*.txt")} == set(extras.MODULES)
    seen = base = pins_in(ROOT / "requirements.txt")
    for extra in extras.MODULES:
        pins = base | (own := pins_in(ROOT / "requirements" / f"{extra}.txt"))
        assert all(pin.startswith("==") and seen.get(name, pin) == pin for name, pin in own.items())
        assert all(
            pins[canonicalize_name(each.name)][2:] in each.specifier for each in map(Requirement, declared[extra])
        )
        seen = seen | own


def test_outside_run_py_nothing_is_installed(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(UserError, match=r'pip install "\.\[anthropic\]"'):
        extras.require("anthropic")


@pytest.mark.slow
def test_under_run_py_an_extra_is_installed_when_it_is_first_needed(tmp_path):
    """In a copy of the checkout that counts as set up, with a package that pip finds in a folder."""
    for path in (
        "__init__.py",
        "companion/extras.py",
        "system/processes.py",
        "base/errors.py",
        "base/secret_variables.py",
    ):
        (tmp_path / "soulchain" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "soulchain" / path, tmp_path / "soulchain" / path)
    (tmp_path / "run.py").write_text((ROOT / "run.py").read_text().replace("\n    set_up()\n", "\n"))
    (tmp_path / "requirements").mkdir()
    (tmp_path / "requirements/toy.txt").write_text("toy==1\n")
    venv.create(tmp_path / ".venv")
    (tmp_path / ".venv/installed").touch()
    pip = subprocess.check_output([sys.executable, "-c", "import pip; print(pip.__path__[0])"], text=True).strip()
    (tmp_path / "pip").symlink_to(pip)
    environment = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}

    def require():
        command = [tmp_path / ".venv/bin/python", "-c", REQUIRE]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert "run: python3 run.py extras toy" in require().stderr
    with zipfile.ZipFile(tmp_path / "toy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy.py", "")
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("toy-1.dist-info/RECORD", "")
    first, second = require(), require()
    assert (first.returncode, first.stdout, second.stderr) == (0, "", "") and "Installing" in first.stderr, first.stderr
