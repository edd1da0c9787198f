"""Lets a process import the few libp2p modules that we use without the rest of libp2p.

Some of its packages are facades, whose `__init__` does nothing but gather names from everything below it: the host,
pubsub, bitswap, WebSockets and two HTTP clients. That is three quarters of the time that importing libp2p takes, and
30 MB. A deferred facade runs its `__init__` when a name is first asked of it, so it stays whole for whoever needs it.
"""

import sys
from functools import partial
from importlib.abc import Loader
from importlib.util import find_spec, module_from_spec
from types import ModuleType

FACADES = (  # each after its parent
    "libp2p",
    "libp2p.kad_dht",
    "libp2p.network",
    "libp2p.relay",
    "libp2p.relay.circuit_v2",
    "libp2p.transport",
)


def defer_facades() -> None:
    """Call this before anything imports libp2p. Later it has no effect."""
    if "libp2p" in sys.modules:
        return
    for name in FACADES:
        if not ((spec := find_spec(name)) and spec.loader):
            return
        facade = sys.modules[name] = module_from_spec(spec)
        vars(facade)["__getattr__"] = partial(_complete, facade, spec.loader)
        if parent := name.rpartition(".")[0]:
            setattr(sys.modules[parent], name.removeprefix(f"{parent}."), facade)


def _complete(facade: ModuleType, loader: Loader, attribute: str) -> object:
    del vars(facade)["__getattr__"]
    loader.exec_module(facade)
    return getattr(facade, attribute)
