"""The `model` command, and the offer that the first `chat` makes."""

from soulchain.features.companion.cli.model import model
from soulchain.features.companion.cli.offer import offer_model

__all__ = ["model", "offer_model"]
