import ast
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from bootstrap import tools
from bootstrap.steps import ROOT

SET_UP = [ROOT / "soulchain/base/secret_variables.py", *sorted(ROOT.glob("bootstrap/*.py"))]


def test_the_pythons_that_suit_are_those_of_the_package():
    allowed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    assert set(allowed.filter(f"3.{minor}" for minor in range(30))) == set(tools.PYTHONS)
    assert tools.PYTHON_SPEC.startswith(f"python {tools.PYTHONS[0]}.")


@pytest.mark.parametrize("path", [ROOT / "run.py", *SET_UP], ids=lambda path: path.name)
def test_the_oldest_python_can_read_the_set_up(path):
    module = ast.parse(path.read_bytes(), feature_version=(3, 9))
    imports = [node for node in ast.walk(module) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {(getattr(node, "module", None) or each.name).partition(".")[0] for node in imports for each in node.names}
    assert names <= sys.stdlib_module_names - {"tomllib"} | {"bootstrap", "rattler"}


def test_a_python_that_suits_is_found_past_those_that_do_not(monkeypatch, tmp_path):
    (tmp_path / "python3.13").write_text("#!/bin/sh\nexit 127\n")  # as pyenv's shim for a version that is not chosen
    (tmp_path / "python3.13").chmod(0o755)
    (tmp_path / "python3.12").symlink_to(tools.SELF)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tools, "SELF", "/usr/bin/true")
    monkeypatch.delattr(tools, "_fetch")
    assert tools.python() == str(tmp_path / "python3.12")


@pytest.mark.parametrize(
    ("settings", "variable", "mirror"),
    [
        ("# channel_alias: https://old.invalid\nchannels:\n  - conda-forge\n", "", ""),
        ('\ufeffchannel_alias: "https://mirror.invalid/conda/"\r\n', "", "https://mirror.invalid/conda/"),
        (
            "custom_channels:\n  conda-forge: https://mirror.invalid/cloud  # near\n",
            "",
            "https://mirror.invalid/cloud/",
        ),
        ("channel_alias: https://mirror.invalid\n", "file:///srv/conda", "file:///srv/conda/"),
    ],
)
def test_the_users_mirror_of_conda_forge_is_used(monkeypatch, tmp_path, settings, variable, mirror):
    (tmp_path / ".condarc").write_bytes(settings.encode())
    given = {"HOME": str(tmp_path), "CONDA_CHANNEL_ALIAS": variable, "MAMBA_CHANNEL_ALIAS": "", "CONDARC": ""}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    assert tools.channel() == f"{mirror}conda-forge"
