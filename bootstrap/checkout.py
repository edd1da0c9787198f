"""Keeps the checkout's .venv and app in step with its files.

Each step ends by writing a stamp of what it was done from. So one that was interrupted is done again, and a run that
finds every stamp current takes no lock and writes nothing.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

from bootstrap import app, tools
from bootstrap.environment import Environment
from bootstrap.steps import ROOT, SetupError, exclusively, probe, say, stamped

VENV = Environment(ROOT / ".venv")
PYTHON = VENV.python
PINS = ROOT / "requirements"
EXTRAS = sorted(path.stem for path in PINS.glob("*.txt"))

_PACKAGES_STAMP = VENV.folder / "installed"  # soulchain/companion/extras.py looks for it too
_APP_STAMP = VENV.folder / "app-built"
_FAILED = "failed "


def set_up(extras: Sequence[str], *, retry_app: bool) -> None:
    for extra in extras:
        if extra not in EXTRAS:
            raise SetupError(f'There is no extra "{extra}". There are: {", ".join(EXTRAS)}.')
    if any(_steps_due(extras, retry_app)):
        with exclusively():
            for step in _steps_due(extras, retry_app):
                step()


def _steps_due(extras: Sequence[str], retry_app: bool) -> Iterator[Callable[[], None]]:
    if not PYTHON.exists() or stamped(_PACKAGES_STAMP) != _packages_digest():
        yield _install_packages
    for extra in EXTRAS:
        is_wanted = extra in extras or _extra_stamp(extra).exists()  # one that is there already follows its pins
        if is_wanted and stamped(_extra_stamp(extra)) != _digest(PINS / f"{extra}.txt"):
            yield partial(_install_extra, extra)
    if not app.is_skipped():
        stamp, digest = stamped(_APP_STAMP), _digest(*app.sources())
        is_built = stamp == digest and (ROOT / app.IN_PACKAGE / "index.html").exists()
        if not is_built and (retry_app or stamp != _FAILED + digest):
            yield _build_app


def _install_packages() -> None:
    say(f"Setting up {VENV.folder}. This takes a minute or two, once.")
    if not _is_usable():
        extras = [extra for extra in EXTRAS if _extra_stamp(extra).exists()]
        VENV.create(tools.python())
        for extra in extras:
            _extra_stamp(extra).touch()
    _PACKAGES_STAMP.unlink(missing_ok=True)
    VENV.install("the dependencies", "-r", "requirements.txt")
    VENV.install("soulchain", "--no-build-isolation", "-e", ".", variables={app.SKIP_VARIABLE: "1"})
    # As pip does for what it copies. Where Python may not write byte code itself, each command would start slowly.
    probe(PYTHON, "-I", "-m", "compileall", "-qq", *(ROOT / package for package in ("soulchain", "protocol", "crdt")))
    _PACKAGES_STAMP.write_text(_packages_digest())


def _is_usable() -> bool:
    """Not if its Python has gone, or has been upgraded to a version that does not see its packages."""
    sees_pip = "import importlib.util as u, sys; print(sys.prefix != sys.base_prefix and bool(u.find_spec('pip')))"
    return bool(tools.suitable(PYTHON)) and probe(PYTHON, "-I", "-c", sees_pip) == "True"


def _install_extra(extra: str) -> None:
    say(f'Installing the extra "{extra}", once.')
    VENV.install(f'the extra "{extra}"', "-r", pins := PINS / f"{extra}.txt")
    _extra_stamp(extra).write_text(_digest(pins))


def _build_app() -> None:
    """Syncing does not depend on it, so a failure neither stops the command nor delays the next ones."""
    say("Building the app.")
    digest = _digest(*app.sources())
    _APP_STAMP.unlink(missing_ok=True)
    try:
        app.build(ROOT / app.IN_PACKAGE)
    except (SetupError, OSError) as error:
        say(f'{error}\nGoing on without a new build of the app. "python3 run.py pair" tries again.')
        digest = _FAILED + digest
    _APP_STAMP.write_text(digest)


def _extra_stamp(extra: str) -> Path:
    return VENV.folder / f"installed-{extra}"


def _packages_digest() -> str:
    places = os.fsencode(f"{ROOT}\0{os.path.realpath(PYTHON)}")
    return _digest(ROOT / "requirements.txt", ROOT / "pyproject.toml") + sha256(places).hexdigest()


def _digest(*paths: Path) -> str:
    return sha256(b"".join(os.fsencode(path.name) + sha256(path.read_bytes()).digest() for path in paths)).hexdigest()
