"""Putting a unit in place and taking it away. A file that we did not write is never replaced or removed."""

import shlex
import subprocess

from soulchain.base.errors import UserError
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import has_passphrase, keyring_account
from soulchain.system.units import MARK, Unit

COMMAND_TIMEOUT_S = 120


def is_installed(unit: Unit) -> bool:
    try:
        text = unit.path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return False
    except OSError as error:
        raise UserError(f"Cannot read {unit.path}: {error.strerror}. Mend that, and try again.") from None
    if MARK not in text:
        raise UserError(f"{unit.path} was not written by soulchain, so it is left alone. Move it away first.")
    return True


def check_token_in_reach(home: Home, *, is_system: bool) -> bool:
    """Refuse a service that could never read its token. Returns whether it will need a passphrase."""
    if is_system and keyring_account(home.secrets):
        raise UserError("The token is in your keyring, which a system service cannot open. Leave out --system.")
    return has_passphrase(home.secrets)


def write(unit: Unit) -> None:
    staged = unit.path.with_suffix(".new")
    try:
        unit.path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_text(unit.text, encoding="utf-8")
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
        if failure := _failure_of(command):
            raise UserError(f'Wrote {unit.path}, but "{shlex.join(command)}" failed: {failure}. Mend that, and retry.')


def stop(unit: Unit) -> None:
    if all(map(_failure_of, unit.is_active)):
        return
    for command in unit.stop:
        if failure := _failure_of(command):
            raise UserError(f'"{shlex.join(command)}" failed: {failure}. Mend that, and try again.')


def _failure_of(command: list[str]) -> str:
    """Run a command of the service manager's. Empty if it succeeds."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=COMMAND_TIMEOUT_S)
    except OSError as error:
        return error.strerror or "it cannot be run"
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {COMMAND_TIMEOUT_S} s"
    return (" ".join(done.stderr.split()).rstrip(".") or f"status {done.returncode}") if done.returncode else ""
