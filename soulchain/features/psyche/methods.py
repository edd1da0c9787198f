"""Personality, mood, bond and self-model (docs/guides/personality.md)."""

from collections.abc import Mapping

from soulchain.features.psyche import api
from soulchain.features.psyche.api import Direction, Facet, Psyche, Setting
from soulchain.rpc.caller import Caller


class PsycheMethods(Caller):
    def psyche(self) -> Psyche:
        return self._ask(api.GetPsyche(self._one_folder))

    def set_personality(self, settings: Mapping[str, Setting]) -> None:
        """The owner's own change, which needs no approval: traits as numbers from 0 to 1, and the style in words."""
        self._ask(api.SetPersonality(self._one_folder, dict(settings)))

    def propose_personality(self, facet: Facet, direction: Direction, quote: str) -> str:
        """Ask the owner for one step, given their own words that speak for it. Returns the proposal's id."""
        return self._ask(api.ProposePersonality(self._one_folder, facet, direction, quote))
