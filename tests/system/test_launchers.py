"""Each platform's launcher is plain files, so all are written here. Those for a POSIX system are also run."""

import json
import os
import plistlib
import re
import subprocess
import sys

import pytest

from simulations.processes import Process, wait_until
from soulchain.base.errors import UserError
from soulchain.system.launchers import LauncherSpec, menu_entry

AWKWARD = "a b$HOME`id`%f\\n'ü"


@pytest.fixture
def spec(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    report = "import json, os, sys; json.dump([sys.argv[2], os.environ['TRIAL']], open(sys.argv[1], 'w'))"
    command = [sys.executable, "-c", report, str(tmp_path / "seen"), AWKWARD]
    return LauncherSpec("soulchain", command, {"TRIAL": AWKWARD}, tmp_path / "icon.png", "Written by a test")


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_it_removes_all_that_it_wrote_and_nothing_else(spec, platform):
    entry = menu_entry(spec, platform)
    assert not entry.remove()
    entry.add()
    entry.add()
    assert entry.remove()
    assert not entry.path.exists()
    entry.path.write_text("the user's own")
    with pytest.raises(UserError, match="is there already"):
        entry.add()
    assert not entry.remove()
    assert entry.path.read_text() == "the user's own"


def test_a_desktop_entry_gives_back_its_words(spec):
    (entry := menu_entry(spec, "linux")).add()
    value = re.search("^Exec=(.*)", entry.path.read_text(encoding="utf-8"), re.MULTILINE)[1].replace("\\\\", "\\")
    quoted = re.findall(r'"((?:[^"\\`$]|\\["\\`$])*)"', value)
    assert [re.sub(r"\\(.)", r"\1", each).replace("%%", "%") for each in quoted] == [f"TRIAL={AWKWARD}", *spec.command]


@pytest.mark.posix
def test_an_app_bundle_runs_its_command(spec, tmp_path):
    (entry := menu_entry(spec, "darwin")).add()
    program = plistlib.loads((entry.path / "Contents/Info.plist").read_bytes())["CFBundleExecutable"]
    subprocess.run([entry.path / "Contents/MacOS" / program], check=True)
    wait_until(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").stat().st_size, "it has run")
    assert json.loads((tmp_path / "seen").read_text()) == [AWKWARD, AWKWARD]


def test_leave_removes_the_launcher_of_its_soul(spec, tmp_path):
    with Process(tmp_path, "laptop") as laptop, Process(tmp_path, "other") as other:
        laptop.init()
        path = laptop.run("app", "--add-launcher").strip().removeprefix("Added ").removesuffix(".")
        assert other.run("app", "--remove-launcher") == "This soul has no launcher.\n"
        assert f"Removed the launcher {path}." in laptop.run("leave", "--yes", "--force")
        assert not os.path.exists(path)
