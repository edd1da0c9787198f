"""Which services run a soul's node."""

from contextlib import suppress
from itertools import product

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL
from soulchain.sync.home import Home
from soulchain.system.services import install
from soulchain.system.services.unit import ServiceSpec, Unit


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
