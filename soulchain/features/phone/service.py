"""The "web" area of `node.operations`. A site is saved only once it is known to work."""

from dataclasses import replace

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.phone.host import WebHost
from soulchain.features.phone.pages import has_app
from soulchain.features.phone.saved import Saved
from soulchain.features.phone.server import certificate_for, listen
from soulchain.features.phone.site import Offer, Site
from soulchain.sync.core import SyncCore

USUAL_PORT = 7685  # "soul" on a keypad


class WebService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._saved = Saved(core.local_state)

    def turn_on(self, wanted: dict[str, object] | None, port: int | None) -> Offer:
        """`wanted` is a `Site`. What is not given stays as it was."""
        last = self._saved.site()
        site = (last or Site()) if wanted is None else msgspec.convert(wanted, Site)
        site = replace(site, host=site.host or self._saved.own_name())
        if port is None:
            port = last.port if last else _free_port(site, USUAL_PORT)
        site = replace(site, port=port or _free_port(site, 0))
        authority = self._saved.authority(site)
        if host := self._host():
            host.open(site)
        else:
            certificate_for(site, authority)
            listen(site).close()
        try:
            self._saved.put(site, is_on=True)
        except UserError:
            if host:
                host.close()
            raise
        return Offer(
            site,
            authority_pem=authority.pem.decode() if authority else "",
            fingerprint=authority.fingerprint if authority else "",
            has_app=has_app(),
            is_running=host is not None,
            is_announced=host is not None and host.announces(site),
        )

    def turn_off(self) -> None:
        if site := self._saved.site_if_on():
            self._saved.put(site, is_on=False)
        if host := self._host():
            host.close()

    def _host(self) -> WebHost | None:
        return next((each for each in self._core.fittings if isinstance(each, WebHost)), None)


def _free_port(site: Site, preferred: int) -> int:
    try:
        listener = listen(replace(site, port=preferred))
    except UserError:
        listener = listen(replace(site, port=0))
    with listener:
        return int(listener.getsockname()[1])
