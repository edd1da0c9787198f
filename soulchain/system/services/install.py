"""Putting a unit in place and taking it away. A file that we did not write is never replaced or removed."""

import sys

from soulchain.base.errors import UserError
from soulchain.system.processes import failure_of
from soulchain.system.services.unit import MARK, Unit

if sys.platform == "win32":
    from subprocess import list2cmdline as as_typed

    from soulchain.system.services import task_scheduler

    MANAGERS = {"schtasks": task_scheduler.unit_for}
else:
    from shlex import join as as_typed

    from soulchain.system.services import launchd, systemd

    MANAGERS = {"systemd": systemd.unit_for, "launchd": launchd.unit_for}
NATIVE_MANAGER = {"darwin": "launchd", "win32": "schtasks"}.get(sys.platform, "systemd")


def start_command(unit: Unit) -> str:
    """What a user would type in place of `start`."""
    return " && ".join(map(as_typed, unit.start))


def is_installed(unit: Unit) -> bool:
    return bool(_installed_text(unit))


def has_environment(unit: Unit) -> bool:
    """Whether it is installed, and with these variables."""
    text = _installed_text(unit)
    return bool(text) and all(piece in text for piece in unit.environment)


def _installed_text(unit: Unit) -> str:
    try:
        text = unit.path.read_bytes().decode(unit.encoding, errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {unit.path}: {error.strerror}. Fix that, and try again.") from None
    if MARK not in text:
        raise UserError(f"{unit.path} was not written by soulchain, so it is left alone. Move it away first.")
    return text


def write(unit: Unit) -> None:
    staged = unit.path.with_suffix(".new")
    try:
        unit.path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_text(unit.text, encoding=unit.encoding)
        staged.chmod(0o644)  # launchd refuses a file that others can write
        staged.replace(unit.path)
    except OSError as error:
        raise UserError(f"Cannot write {unit.path}: {error.strerror}. Use sudo for --system, or --print.") from None


def remove(unit: Unit) -> None:
    try:
        unit.path.unlink()
    except OSError as error:
        raise UserError(f"Cannot remove {unit.path}: {error.strerror}. Use sudo for --system.") from None


def start(unit: Unit) -> None:
    for command in unit.start:
        if failure := failure_of(command):
            raise UserError(f'Wrote {unit.path}, but "{as_typed(command)}" failed: {failure}. Fix that, and retry.')


def stop(unit: Unit) -> None:
    if all(map(failure_of, unit.is_active)):
        return
    for command in unit.stop:
        if failure := failure_of(command):
            raise UserError(f'"{as_typed(command)}" failed: {failure}. Fix that, and try again.')
