"""What holds under every service manager. Their programs are stand-ins, so no real service is touched."""

import sys
from dataclasses import replace

import pytest

from soulchain import UserError
from soulchain.system.processes import failure_of
from soulchain.system.services import install
from soulchain.system.services.unit import SecretFile, ServiceSpec

MANAGER = """
import pathlib, sys
with pathlib.Path(__file__).with_name("calls").open("a") as calls:
    print(*sys.argv[2:], file=calls)
sys.exit("No bus." if pathlib.Path(__file__).with_name("fail").exists() else 0)
"""


@pytest.fixture(params=install.MANAGERS)
def unit_for(request, tmp_path, monkeypatch):
    (manager := tmp_path / "manager.py").write_text(MANAGER)
    monkeypatch.setattr(install, "failure_of", lambda words: failure_of([sys.executable, "-S", str(manager), *words]))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    spec = ServiceSpec("wren", "A bird", ["/bin/sing", "loudly"], {"TREE": "oak"}, tmp_path, is_system=False)
    return lambda **changes: install.MANAGERS[request.param](replace(spec, **changes))


def test_a_service_is_installed_started_stopped_and_removed(unit_for, tmp_path):
    unit = unit_for()
    assert not install.is_installed(unit)
    install.write(unit)
    assert install.is_installed(unit) and unit.path.is_relative_to(tmp_path)
    assert all(word in unit.path.read_text(unit.encoding) for word in ("/bin/sing", "loudly", "TREE", "oak"))
    install.start(unit)
    install.stop(unit)
    commands = [*unit.start, unit.is_active[0], *unit.stop]
    assert (tmp_path / "calls").read_text().splitlines() == [" ".join(command[1:]) for command in commands]
    install.remove(unit)
    assert not install.is_installed(unit)


def test_a_service_is_known_by_its_variables(unit_for):
    install.write(unit_for(environment={"TREE": "an oak & <ash>", "NEST": "high"}))
    found = [install.has_environment(unit_for(environment={"TREE": tree})) for tree in ("an oak & <ash>", "an oak")]
    assert found == [True, False]


def test_a_managers_failure_is_quoted(unit_for, tmp_path):
    (tmp_path / "fail").touch()
    with pytest.raises(UserError, match="failed: No bus"):
        install.start(unit_for())


def test_someone_elses_file_is_not_taken_for_ours(unit_for):
    install.write(replace(unit := unit_for(), text="mine"))
    with pytest.raises(UserError, match="left alone"):
        install.is_installed(unit)


def test_the_file_names_a_secrets_place_and_not_the_secret(unit_for, tmp_path):
    (path := tmp_path / "token").write_text("made-up words")
    text = unit_for(secret_file=SecretFile(path, "wren.token", "--token-file")).text
    assert str(path) in text and "made-up words" not in text


def test_a_line_break_cannot_get_into_the_file(unit_for):
    with pytest.raises(UserError, match="control characters"):
        unit_for(environment={"TREE": "oak\nash"})


def test_the_output_stays_out_of_the_diagnostic_log(unit_for):
    assert "node.log" not in unit_for().text
