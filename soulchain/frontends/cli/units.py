"""Which services run a soul's node, and which launcher opens its app."""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from itertools import product
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL
from soulchain.sync.home import Home
from soulchain.system.launchers import LauncherSpec, MenuEntry, menu_entry
from soulchain.system.services import install
from soulchain.system.services.unit import ServiceSpec, Unit

_INHERITED = ("SOULCHAIN_DISCOVERY", "SOULCHAIN_HEALTH_PORT", "SOULCHAIN_KEYSTORE", "SOULCHAIN_WATCH")
_ICON = Path(__file__).parents[2] / "features/phone/static/icon-512.png"


def environment_of(home: Home) -> dict[str, str]:
    """For a program that the system starts later."""
    return {"SOULCHAIN_HOME": str(home.root)} | {key: os.environ[key] for key in _INHERITED if os.environ.get(key)}


def launcher_of(home: Home) -> MenuEntry:
    mark = f"Written by soulchain app for the soul {sha256(os.fsencode(home.directory)).hexdigest()[:16]}"
    command = [sys.executable, "-P", "-m", "soulchain", "app", "--soul", home.name]
    return menu_entry(LauncherSpec(service_name(home), command, environment_of(home), _ICON, mark))


def service_name(home: Home) -> str:
    return "soulchain" if home.name == DEFAULT_SOUL else f"soulchain-{home.name}"


def installed_units(home: Home) -> list[Unit]:
    """For finding, stopping and removing. One of the same name that runs another state directory is not among them."""
    found = []
    for unit_for, is_system in product(install.MANAGERS.values(), (False, True)):
        spec = ServiceSpec(service_name(home), "", [], {"SOULCHAIN_HOME": str(home.root)}, home.directory, is_system)
        with suppress(UserError):  # then "service install" cannot have written it
            if install.has_environment(unit := unit_for(spec)):
                found.append(unit)
    return found
