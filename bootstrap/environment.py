"""A virtual environment with pip, from any Python. One whose making or filling was cut short is mended."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import debian
from bootstrap.steps import SetupError, probe, run

PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input", "--no-user")


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def create(self, python: str | Path) -> None:
        run(f"make {self.folder}", [python, "-I", "-m", "venv", "--clear", "--without-pip", self.folder])

    def install(self, what: str, *arguments: str | Path, variables: Mapping[str, str] | None = None) -> None:
        self._disown_unfinished()
        if not self._packages("pip"):
            self._add_pip()
        # Our pins are complete. Without --no-deps, pip would insist on a fastecdsa that needs a C compiler.
        run(f"install {what}", [self.python, "-I", *PIP_INSTALL, "--no-deps", *arguments], variables=variables)

    def _packages(self, name: str) -> list[Path]:
        libraries = "Lib" if os.name == "nt" else "lib/*"
        return list(self.folder.glob(f"{libraries}/site-packages/{name}-*.dist-info"))

    def _disown_unfinished(self) -> None:
        """pip would count a package as installed although it was killed among its files. It writes these two last."""
        for package in self._packages("*"):
            if not all((package / name).exists() for name in ("INSTALLER", "RECORD")):
                shutil.rmtree(package)

    def _add_pip(self) -> None:
        if probe(self.python, "-I", "-m", "ensurepip", "--version"):
            run("install pip", [self.python, "-I", "-m", "ensurepip"])
            return
        with TemporaryDirectory() as scratch:
            try:
                wheels = debian.lend_pip(self.python, self.folder, Path(scratch))
            except SetupError as error:
                advice = "This Python has no ensurepip. Install that: on Debian and Ubuntu, it is in python3-venv."
                raise SetupError(f"{error}\n{advice}") from None
            command = [str(self.python), *PIP_INSTALL, "--ignore-installed", "pip"]
            run("install pip", command, Path(scratch), {"PYTHONPATH": os.pathsep.join(map(str, wheels))})
