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
    (tmp_path / "soulchain/base").mkdir()
    for name in ("pyproject.toml", "hatch_build.py", "soulchain/base/secret_variables.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    shutil.copytree(ROOT / "bootstrap", tmp_path / "bootstrap")
    return tmp_path


def build(project, kind, npm, **variables):
    """The copies of the app's page that the wheel holds."""
    (project / "bin").mkdir()
    for name, script in {"npm": npm, "node": "echo v20.0.0"}.items():
        (project / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (project / "bin" / name).chmod(0o755)
    command = [sys.executable, "-P", "-c", f"import hatchling.build as backend; backend.build_{kind}('dist')"]
    subprocess.run(command, cwd=project, env={"PATH": str(project / "bin"), **variables}, check=True)
    with ZipFile(*project.glob("dist/*.whl")) as wheel:
        return [wheel.read(entry) for entry in wheel.infolist() if entry.filename == INDEX]


@pytest.mark.parametrize(("skip", "pages"), [("", [b"new\n"]), ("1", [])])
def test_a_wheel_has_a_fresh_app_unless_that_is_skipped(project, skip, pages):
    assert build(project, "wheel", WORKS, SOULCHAIN_SKIP_APP=skip) == pages
    assert (project / INDEX).read_text() == "old\n"


@pytest.mark.parametrize(("npm", "cause"), [(f"{WORKS}; echo no room; exit 1", "no room"), ("true", "no index.html")])
def test_no_wheel_comes_of_a_failed_build(project, capfd, npm, cause):
    with pytest.raises(subprocess.CalledProcessError):
        build(project, "wheel", npm)
    assert cause in (said := capfd.readouterr().err) and "SOULCHAIN_SKIP_APP=1" in said
    assert not list(project.glob("dist/*"))


def test_npm_gets_no_secret(project):
    assert build(project, "wheel", f'test -z "$OPENAI_API_KEY" || exit 1; {WORKS}', OPENAI_API_KEY="made-up")


def test_an_editable_install_gets_the_app_in_its_checkout(project):
    assert build(project, "editable", WORKS) == []
    assert (project / INDEX).read_text() == "new\n"
