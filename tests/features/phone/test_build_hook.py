"""The project's own build settings and hook, around a stand-in for npm."""

import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
INDEX = "soulchain/features/phone/static/index.html"
WORKS = f'test "$1" = ci || {{ /bin/mkdir -p ../soulchain/features/phone/static && echo new > ../{INDEX}; }}'


@pytest.fixture
def project(tmp_path):
    for name in ("phone/package.json", "soulchain/__init__.py", "README.md", INDEX):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("old\n")
    for name in ("pyproject.toml", "hatch_build.py"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def build(project, kind, npm):
    """The copies of the app's page that the wheel holds."""
    (project / "bin").mkdir()
    if npm:
        (project / "bin/npm").write_text(f"#!/bin/sh\n{npm}\n")
        (project / "bin/npm").chmod(0o755)
    script = f"import hatchling.build as backend; backend.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=project, env={"PATH": str(project / "bin")}, check=True)
    with ZipFile(*project.glob("dist/*.whl")) as wheel:
        return [wheel.read(entry) for entry in wheel.infolist() if entry.filename == INDEX]


@pytest.mark.parametrize(
    ("npm", "pages"), [(WORKS, [b"new\n"]), (None, []), (f"{WORKS}; exit 1", [])], ids=["works", "absent", "fails"]
)
def test_a_wheel_has_a_fresh_app_or_none(project, npm, pages):
    assert build(project, "wheel", npm) == pages
    assert (project / INDEX).read_text() == "old\n"


def test_an_editable_install_gets_the_app_in_its_checkout(project):
    assert build(project, "editable", WORKS) == []
    assert (project / INDEX).read_text() == "new\n"
