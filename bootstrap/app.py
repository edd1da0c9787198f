"""Builds the app. npm runs on a copy of phone/, so that a checkout's node_modules stays as it is, and a failed build
leaves nothing behind.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import tools
from bootstrap.steps import ROOT, SetupError, run

IN_PACKAGE = "soulchain/features/phone/static"
SKIP_VARIABLE = "SOULCHAIN_SKIP_APP"
NPM_CI = ("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=1")


def is_skipped() -> bool:
    return os.environ.get(SKIP_VARIABLE, "") not in ("", "0")


def sources() -> list[Path]:
    found = []
    for folder, folders, files in os.walk(ROOT / "phone"):
        folders[:] = [name for name in folders if name not in ("node_modules", "test") and not name.startswith(".")]
        found += [Path(folder, name) for name in files if not name.startswith(".")]
    return sorted(found)


def build(target: Path) -> None:
    path = tools.path_with_node()
    npm = shutil.which("npm", path=path) or "npm"
    with TemporaryDirectory() as scratch:
        phone, built = Path(scratch, "phone"), Path(scratch, IN_PACKAGE)
        shutil.copytree(ROOT / "phone", phone, ignore=shutil.ignore_patterns("node_modules", ".#*"))
        run("get the app's packages", [npm, *NPM_CI], phone, {"PATH": path})
        run("build the app", [npm, "run", "build"], phone, {"PATH": path})
        if not (built / "index.html").is_file():
            raise SetupError("The app's build made no index.html.")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(built, target, dirs_exist_ok=True)
