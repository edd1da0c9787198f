"""The ways into the app: from a phone, and from this desktop's launcher."""

from typing import Literal

from soulchain.features.phone.api import GetOffer, Offer, ServeApp, StopServingApp
from soulchain.features.phone.codes import qr_modules
from soulchain.features.phone.site import LOCALHOST, Site
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.settings import api
from soulchain.frontends.cli.units import launcher_of
from soulchain.rpc.router import Route, route

_SITES = {"as before": None, "lan": Site(), "local": Site(LOCALHOST, is_loopback=True)}


class ReachSetting:
    def __init__(self, node: OwnNode) -> None:
        self._node = node

    def routes(self) -> list[Route]:
        return [
            route(api.GetPhoneOffer).to(self.present_offer),
            route(api.OfferPhone).to(self.offer),
            route(api.GetLauncher).to(self.launcher),
            route(api.SetLauncher).to(self.set_launcher),
        ]

    def present_offer(self) -> api.PhoneOffer | None:
        return _shown(self._node.ask(GetOffer()))

    def offer(self, reach: Literal["as before", "lan", "local", "off"]) -> api.PhoneOffer | None:
        if reach == "off":
            self._node.ask(StopServingApp())
            return None
        return _shown(self._node.ask(ServeApp(_SITES[reach], None)))

    def launcher(self) -> str | None:
        return str(launcher.path) if (launcher := launcher_of(self._node.home)).is_installed else None

    def set_launcher(self, is_wanted: bool) -> str | None:
        launcher = launcher_of(self._node.home)
        launcher.add() if is_wanted else launcher.remove()
        return self.launcher()


def _shown(offer: Offer | None) -> api.PhoneOffer | None:
    if offer is None:
        return None
    site, caveat = offer.site, ""
    url, setup_url = f"{site.origin}/", site.setup_url or ""
    if site.host.endswith(".local") and not offer.is_announced:
        caveat = f"This node does not announce {site.host}, so a phone will not find it. Turn discovery on the LAN on."
    setup_code, is_local = qr_modules(setup_url) if setup_url else [], site.host == LOCALHOST
    return api.PhoneOffer(url, qr_modules(url), setup_url, setup_code, offer.fingerprint, is_local, caveat)
