"""An archive's members by name, and the JSON in them."""

import json
from contextlib import suppress
from typing import Any

from soulchain.base.errors import UserError

Members = dict[str, bytes]
Fields = dict[str, Any]

FORMAT_VERSION = "1.0.0"
MANIFEST = "manifest.json"
SOUL = "soul.json"
CORE = "memory/core.json"
GRAPH = "memory/graph.json"
CUSTOM_LAYERS = "memory/custom_layers.json"
LAYERS = {layer: f"memory/{layer}.json" for layer in ("episodic", "semantic", "procedural", "social")}
TRUST_CHAIN = "trust_chain/chain.json"
PRIVATE_KEY = "keys/private.key"
PUBLIC_KEY = "keys/public.key"


class ShapeError(UserError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"{name} {fault}. Correct it, or export the archive again.")


def load_object(members: Members, name: str) -> Fields:
    """An absent member counts as an empty one."""
    return as_object(_load(name, members.get(name, b"{}")), name)


def load_list(members: Members, name: str) -> list[Any]:
    return as_list(_load(name, members.get(name, b"[]")), name)


def as_object(value: object, where: str) -> Fields:
    if not isinstance(value, dict):
        raise ShapeError(where, "is not a JSON object")
    return value


def as_list(value: object, where: str) -> list[Any]:
    if not isinstance(value, list):
        raise ShapeError(where, "is not a JSON array")
    return value


def dump(value: object, indent: int | None = 2) -> bytes:
    """Letters are not escaped, so that people can read them and searches find them. Half an emoji has to be."""
    return json.dumps(value, indent=indent, ensure_ascii=False).encode(errors="backslashreplace")


def respelled(name: str, content: bytes) -> bytes:
    """JSON as `dump` writes it, and anything else as it is."""
    with suppress(ShapeError):
        return dump(_load(name, content)) if name.endswith(".json") else content
    return content


def whole(text: str) -> str:
    """Text that can be encoded, though JSON can spell half an emoji."""
    return text.encode(errors="backslashreplace").decode()


def _load(name: str, content: bytes) -> object:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ShapeError(name, f"is not valid JSON ({error})") from None
