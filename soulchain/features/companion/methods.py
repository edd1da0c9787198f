"""Choosing this device's model (docs/guides/models.md)."""

from soulchain.features.companion import api, choosing
from soulchain.features.companion.api import ModelSetup, Thinking
from soulchain.features.companion.choosing import DailyTokens
from soulchain.rpc.caller import Caller


class ModelMethods(Caller):
    def use_model(
        self,
        model: str,
        *,
        url: str = "",
        key: str | None = None,
        daily_tokens: DailyTokens = None,
        context_tokens: int | None = None,
    ) -> None:
        """Give this device the model PROVIDER:NAME, or local:PATH. It asks no server, and downloads nothing.

        The key defaults to the provider's usual variable, and then to the one that this device has for that address.
        """
        setup = choosing.setup_for(
            model, self.model_setup(), url=url, key=key, daily_tokens=daily_tokens, context_tokens=context_tokens
        )
        choosing.require_key(setup)
        self._ask(api.SetModel(model=setup))

    def drop_model(self) -> None:
        """Take this device's model away, with its key."""
        self._ask(api.SetModel(model=None))

    def model_setup(self) -> ModelSetup | None:
        """This device's model, with its key."""
        return self._ask(api.GetSetup()).model

    def thinking(self) -> Thinking:
        """Every device's model, which device answers now, and what this one has spent today."""
        return self._ask(api.GetThinking())

    def prefer_device(self, device: str | None) -> None:
        """Let this device, by name or id, answer whenever it is in reach and has a model. None prefers no device."""
        self._ask(api.Prefer(device=device))
