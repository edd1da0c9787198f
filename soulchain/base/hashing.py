"""SHA-256 of large content, on another core. The result does not depend on timing, so a simulation may use it too."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256

INLINE_BYTES_MAX = 256 << 10  # quicker than to wake a thread


class Hasher:
    """Hashes each piece while its caller goes on with it, and holds no more than that one."""

    def __init__(self) -> None:
        self._hashed = sha256()
        self._thread = ThreadPoolExecutor(1, "hashing")  # starts at the first large piece, and ends with this object
        self._under_way: Future[None] | None = None

    def passing(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._wait()
            if len(piece) <= INLINE_BYTES_MAX:
                self._hashed.update(piece)
            else:
                self._under_way = self._thread.submit(self._hashed.update, piece)
            yield piece

    def digest(self) -> bytes:
        self._wait()
        return self._hashed.digest()

    def _wait(self) -> None:
        if self._under_way:
            self._under_way.result()
