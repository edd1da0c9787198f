"""The requests that turn the phone app on and off."""

from dataclasses import dataclass

from soulchain.features.phone.site import Site
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Offer:
    """What a phone needs to know."""

    site: Site
    authority_pem: str
    fingerprint: str
    has_app: bool
    is_running: bool
    is_announced: bool


class ServeApp(Request[Offer]):
    """What is not given stays as it was."""

    wanted: Site | None
    port: int | None


class GetOffer(Request[Offer | None]):
    """None while the app is not served."""


class StopServingApp(Request[None]):
    pass
