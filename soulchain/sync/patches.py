"""Files as lines, for showing people how one differs from another."""

from difflib import unified_diff

from soulchain_crdt import File, decode


def lines_of(file: File | None) -> list[str] | None:
    """None for binary content."""
    if file is None:
        return []
    if not (decoded := decode(file.content) if isinstance(file.content, bytes) else None):
        return None
    return decoded[0].removesuffix("\n").split("\n") if decoded[0] else []


def patch(path: str, before: File | None, after: File | None) -> str:
    """A unified diff, which is empty for binary content."""
    old, new = lines_of(before), lines_of(after)
    names = f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"
    return "" if old is None or new is None else "\n".join(unified_diff(old, new, *names, lineterm=""))
