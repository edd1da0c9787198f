"""Builds the phone app into the package, where Node.js can. Without the app, everything else still installs.

npm runs on a copy of phone/, so that a checkout's node_modules stays as it is and a failed build leaves nothing behind.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

APP = "soulchain/features/phone/static"
STEP_TIMEOUT_S = 300
STEPS = (("ci", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=1"), ("run", "build"))


class PhoneAppHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        root, scratch = Path(self.root), Path(self._scratch.name)
        if not _build(root, scratch):
            self.app.display_info('Leaving out the phone app. "soulchain pair" says how to add it.')
        elif version == "editable":
            shutil.rmtree(root / APP, ignore_errors=True)
            shutil.copytree(scratch / APP, root / APP)
        else:
            build_data["force_include"][str(scratch / APP)] = APP

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _build(root: Path, scratch: Path) -> bool:
    if not (npm := shutil.which("npm")):
        return False
    try:
        phone = shutil.copytree(root / "phone", scratch / "phone", ignore=shutil.ignore_patterns("node_modules"))
        for step in STEPS:
            subprocess.run(
                [npm, *step],
                cwd=phone,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=STEP_TIMEOUT_S,
            )
    except (OSError, subprocess.SubprocessError):
        return False
    return (scratch / APP / "index.html").is_file()
