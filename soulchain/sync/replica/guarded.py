"""Which files change only with the owner's approval (protocol/TABLES.md, "Guarded files").

That follows from the soul alone, so every device decides alike. phone/src/replica/guarded.ts has the same rules.
"""

import re
from hashlib import sha256
from math import inf

from soulchain import layout
from soulchain.base import soul_paths
from soulchain.sync.replica.handle import DocumentHandle, causal_order
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.settings import SETTINGS
from soulchain_crdt import File

PATH_HASH_BYTES = 16
FIRST_RUN_MS = 3600 * 1000  # a new agent fills in its templates over one conversation, in several saves

_PERSONA = (layout.SOUL, layout.IDENTITY)
_SIGNS = (*_PERSONA, layout.AGENTS, layout.USER, layout.MEMORY)
_NAME = re.compile(rb"^(?:[-*] )?[*_]*Name[*_]*:[*_]*(.*(?:\n[ \t]+(?![-*] )\S.*)?)", re.MULTILINE)
_NO_VALUE = re.compile(rb"\s*(?:[_*]?\([^()]*\)[_*]?\s*)?")


def is_guarded(replica: Replica, path: str) -> bool:
    return is_always_guarded(replica, path) or is_chosen(replica, path)


def is_or_was_guarded(replica: Replica, path: str) -> bool:
    return is_always_guarded(replica, path) or replica.open(SETTINGS).table.get(_row_of(path)) is not None


def is_always_guarded(replica: Replica, path: str) -> bool:
    return holds_axioms(path) or holds_personality(path) or _workspace_of(replica, path) is not None


def holds_axioms(path: str) -> bool:
    return soul_paths.inner_of(path) in layout.AXIOM_PATHS


def holds_personality(path: str) -> bool:
    return soul_paths.inner_of(path) in layout.PERSONALITY_PATHS.values()


def is_chosen(replica: Replica, path: str) -> bool:
    return replica.open(SETTINGS).table.get(_row_of(path)) == "on"


def choose(replica: Replica, path: str, *, is_on: bool) -> None:
    replica.put(SETTINGS, {_row_of(path): "on" if is_on else "off"})


def is_template(replica: Replica, path: str) -> bool:
    """Whether this is a file that a new OpenClaw agent has yet to fill in."""
    if (top := _workspace_of(replica, path)) is None:
        return False
    identity = replica.open(top + layout.IDENTITY)
    if path == identity.path and _is_nameless(identity.document.render()):
        return True
    first, first_edit_ms = _beginning(replica, identity)
    if not _is_nameless(first):
        return False
    began_ms = min(first_edit_ms, _beginning(replica, replica.open(top + layout.SOUL))[1])
    return replica.world.clock_ms() < began_ms + FIRST_RUN_MS


def _row_of(path: str) -> str:
    """A hash, since a forget does not reach the settings."""
    return f"guard.{sha256(path.encode(errors='replace')).digest()[:PATH_HASH_BYTES].hex()}"


def _workspace_of(replica: Replica, path: str) -> str | None:
    """What the paths of its workspace begin with, if this is an OpenClaw agent's SOUL.md or IDENTITY.md."""
    if (name := layout.WORKSPACE.sub("", soul_paths.inner_of(path))) not in _PERSONA:
        return None
    top = path.removesuffix(name)
    # Deleted files count, so that deleting one lifts no guard.
    had = {each for each in (*_SIGNS, layout.SEED) if replica.open(top + each).applied}
    is_project_soul = layout.SEED in had and layout.IDENTITY not in had  # whose agent rewrites its SOUL.md
    return top if len(had.intersection(_SIGNS)) >= 2 and not is_project_soul else None


def _is_nameless(identity: File | None) -> bool:
    found = _NAME.search(identity.content) if identity and isinstance(identity.content, bytes) else None
    return bool(found and _NO_VALUE.fullmatch(found[1]))


def _beginning(replica: Replica, handle: DocumentHandle) -> tuple[File | None, float]:
    """The earliest version in a file's history, and when that was first changed."""
    past, first = replica.empty(handle.path, handle.tag), None
    for change in sorted(handle.applied, key=causal_order):
        past.feed([change])
        if first is None:
            first = past.document.render()
        elif past.document.render() != first:
            return first, change.body.time
    return first, inf
