"""The C heap, which keeps what a program has freed."""

from soulchain.system import libc

HEAP_BUFFER_BYTES_MAX = 16 << 20
SPARE_BYTES_MAX = 64 << 20

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_large_buffers() -> None:
    """Or else glibc returns each part of a transfer, and each copy of a long text, and has the next one zeroed."""
    if mallopt := libc.function("mallopt"):
        mallopt(_M_MMAP_THRESHOLD, HEAP_BUFFER_BYTES_MAX)
        mallopt(_M_TRIM_THRESHOLD, SPARE_BYTES_MAX)


def trim_heap() -> None:
    """Hand its free pages back to the system. Only glibc needs to be asked."""
    if malloc_trim := libc.function("malloc_trim"):
        malloc_trim(0)
