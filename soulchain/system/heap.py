"""The C heap, which keeps what a program has freed."""

from soulchain.system import libc


def trim_heap() -> None:
    """Hand its free pages back to the system. Only glibc needs to be asked."""
    if malloc_trim := libc.function("malloc_trim"):
        malloc_trim(0)
