"""soulchain keeps an AI companion's soul folder merged across devices. `Soul` is the API (docs/reference/api.md)."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from soulchain.client.exports import *  # noqa: F403
else:
    # Every command imports this package, and the quickest need none of these names.
    def __getattr__(name: str) -> object:
        # "from soulchain import layout" asks here before it imports the module, perhaps amid the client's imports.
        exports = None if find_spec(f"soulchain.{name}") else import_module("soulchain.client.exports")
        if not exports or (name != "__all__" and name not in exports.__all__):
            raise AttributeError(f"module 'soulchain' has no attribute {name!r}")
        return getattr(exports, name)

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
