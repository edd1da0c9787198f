"""The soul's health (docs/guides/personality.md)."""

from soulchain.features.health import api
from soulchain.features.health.api import SoulHealth
from soulchain.rpc.caller import Caller


class HealthMethods(Caller):
    def health(self) -> SoulHealth:
        """Measure this soul. It writes nothing, and calls no model."""
        return self._ask(api.GetHealth(self._one_folder, is_for_the_app=False))
