"""Lets a process import the few libp2p modules that we use without the rest of libp2p.

Some of its packages are facades, whose `__init__` does nothing but gather names from everything below it: the host,
pubsub, bitswap, TLS, WebSockets and two HTTP clients. That is most of the time that importing libp2p takes, and 35 MB.
A deferred facade runs its `__init__` when a name is first asked of it, so it stays whole for whoever needs it.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.util import find_spec, module_from_spec
from types import ModuleType

FACADES = (  # each after its parent
    "libp2p",
    "libp2p.identity",
    "libp2p.identity.identify",
    "libp2p.kad_dht",
    "libp2p.network",
    "libp2p.relay",
    "libp2p.relay.circuit_v2",
    "libp2p.security",
    "libp2p.tools",
    "libp2p.tools.anyio_service",
    "libp2p.transport",
    "libp2p.utils",
)
_LIGHT_PARTS = {"libp2p.utils": "libp2p.utils.varint"}  # whose names a facade gives without gathering the others
_QUIC_STREAM = "libp2p.transport.quic.stream"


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
    _import_types_without_quic()


def _complete(facade: ModuleType, loader: Loader, attribute: str) -> object:
    if (part := _LIGHT_PARTS.get(facade.__name__)) and attribute in (names := vars(import_module(part))):
        return names[attribute]
    del vars(facade)["__getattr__"]
    loader.exec_module(facade)
    return getattr(facade, attribute)


def _import_types_without_quic() -> None:
    """All of libp2p imports its type aliases. One names a QUIC stream, which would bring in aioquic and pyOpenSSL."""
    stand_in = sys.modules[_QUIC_STREAM] = ModuleType(_QUIC_STREAM)
    vars(stand_in)["QUICStream"] = object
    try:
        import_module("libp2p.custom_types")
    finally:
        del sys.modules[_QUIC_STREAM]
