"""Turning the phone app on and off. A site is saved only once it is known to work."""

from collections.abc import Callable
from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.features.phone import api
from soulchain.features.phone.api import Offer
from soulchain.features.phone.host import WebHost
from soulchain.features.phone.pages import has_app
from soulchain.features.phone.saved import Saved
from soulchain.features.phone.server import certificate_for, listen
from soulchain.features.phone.site import Site
from soulchain.rpc.router import Route, route

USUAL_PORT = 7685  # "soul" on a keypad


class PhoneService:
    def __init__(self, saved: Saved, host: Callable[[], WebHost | None]) -> None:
        self._saved = saved
        self._host = host

    def routes(self) -> list[Route]:
        return [
            route(api.GetOffer).to(self.offer),
            route(api.ServeApp).to(self.turn_on),
            route(api.StopServingApp).to(self.turn_off),
        ]

    def turn_on(self, wanted: Site | None, port: int | None) -> Offer:
        last = self._saved.site()
        site = wanted or last or Site()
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
        return self._offer_of(site)

    def offer(self) -> Offer | None:
        return self._offer_of(site) if (site := self._saved.site_if_on()) else None

    def _offer_of(self, site: Site) -> Offer:
        authority, host = self._saved.authority(site), self._host()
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


def _free_port(site: Site, preferred: int) -> int:
    try:
        listener = listen(replace(site, port=preferred))
    except UserError:
        listener = listen(replace(site, port=0))
    with listener:
        return int(listener.getsockname()[1])
