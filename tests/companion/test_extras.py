"""Extras are declared, pinned and installed alike."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from soulchain import UserError
from soulchain.companion import extras

ROOT = extras.CHECKOUT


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
