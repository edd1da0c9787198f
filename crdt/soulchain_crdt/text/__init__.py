"""The text kind: by line, by sentence inside long lines of prose, and front matter by key. Never by character."""

from soulchain_crdt.text.kind import TextKind

__all__ = ["TextKind"]
