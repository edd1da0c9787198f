"""The parts of Python that Debian and Ubuntu leave out. apt fetches and checks them with no root, and installs none."""

from __future__ import annotations

import shutil
from pathlib import Path

from bootstrap.steps import SetupError, probe, run, say

_DISTUTILS = "import sys, distutils; print(distutils.__path__[0] if sys.version_info < (3, 11) else '')"


def lend_pip(python: Path, environment: Path, scratch: Path) -> list[Path]:
    """The wheels from which `python`, that of a virtual environment, can run pip."""
    (scratch / "lists/partial").mkdir(parents=True)
    # The system's lists may be missing, or name files that the mirror no longer has.
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
    try:
        run("update apt's lists", [*apt, "update"], scratch)
    except SetupError as error:
        say(f"{error}\nGoing on, since another source may have pip.")

    def unpacked(package: str) -> Path:
        run(f"get {package} through apt", [*apt, "download", package], scratch)
        run(f"unpack {package}", ["dpkg-deb", "--extract", *scratch.glob(f"{package}_*.deb"), scratch / package])
        return scratch / package

    if stub := probe(python, "-I", "-c", _DISTUTILS):
        _complete_distutils(Path(stub), unpacked("python3-distutils"), environment)
    try:
        return sorted(unpacked("python3-pip-whl").rglob("*.whl"))
    except SetupError as error:
        try:
            return sorted(unpacked("python-pip-whl").rglob("*.whl"))  # its name in Debian 11
        except SetupError:
            raise error from None


def _complete_distutils(stub: Path, package: Path, environment: Path) -> None:
    """pip needs it on older Pythons. The whole one must come before the stub in the standard library."""
    whole = environment / "debian"
    for part in (stub, package / stub.relative_to("/")):
        shutil.copytree(part, whole / "distutils", dirs_exist_ok=True)
    for packages in environment.glob("lib/*/site-packages"):
        (packages / "debian.pth").write_text(f"import sys; sys.path.insert(0, {str(whole)!a})\n")
