"""Builds the app into the package. A wheel has no app only if SOULCHAIN_SKIP_APP says so."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))  # hatchling loads this file by its path

from bootstrap import app
from bootstrap.steps import ROOT, SetupError, exclusively


class AppHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        if app.is_skipped():
            return
        target = ROOT / app.IN_PACKAGE if version == "editable" else Path(self._scratch.name)
        try:
            with exclusively():
                app.build(target)
        except (SetupError, OSError) as error:
            sys.exit(f"{error}\nMend that, or set {app.SKIP_VARIABLE}=1 to build soulchain without its app.")
        if version != "editable":
            build_data["force_include"][str(target)] = app.IN_PACKAGE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
