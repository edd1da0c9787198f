"""Whether upkeep runs unasked. A running node asks this first, and loads no more of upkeep if not."""

from soulchain.features.companion.api import Thinking
from soulchain.sync.replica.settings import Settings


def is_on(settings: Settings, thinking: Thinking) -> bool:
    """By default only where the soul began empty or has a model. Any other folder has an agent that keeps it."""
    setting = settings.get("upkeep")
    return setting == "on" or (setting == "auto" and (settings.is_on("heartbeat") or bool(thinking.models)))
