"""Saves from a stale read.

An agent reads a file, we replace it with a peer's change, and the agent writes back its old copy plus an edit. Diffed
against our version, that would delete the peer's change. So for a short while we remember what we replaced, and
diff such a save against that.
"""

from collections import deque
from dataclasses import dataclass

from soulchain.replica.replay import Version
from soulchain_crdt import came_from_older

WINDOW_S = 10.0
REMEMBERED_BYTES_MAX = 128 << 20


@dataclass(frozen=True)
class _Replaced:
    path: str
    at_s: float
    version: Version
    content: bytes


class Saves:
    def __init__(self) -> None:
        self._in_order: deque[_Replaced] = deque()
        self._by_path: dict[str, deque[_Replaced]] = {}
        self._shown: dict[str, bytes] = {}
        self._size_bytes = 0

    def remember(self, path: str, version: Version, content: bytes, shown: bytes, now_s: float) -> None:
        """The file held `content`, which stands for `version`, until we wrote `shown`."""
        self._in_order.append(replaced := _Replaced(path, now_s, version, content))
        self._by_path.setdefault(path, deque()).append(replaced)
        self._shown[path] = shown
        self._size_bytes += len(content)
        self.expire(now_s)

    def origin_of(self, path: str, saved: bytes, now_s: float) -> Version | None:
        """The replaced version that a save came from, or None if it came from the file as we left it."""
        self.expire(now_s)
        shown = self._shown.pop(path, b"")
        is_append = saved.startswith(shown)
        origin: _Replaced | None = None
        for replaced in self._by_path.pop(path, ()):
            if is_append and len(replaced.content) < len(shown):
                continue  # it plainly has what we added, so spare a busy log the comparison
            if origin and came_from_older(path, origin.content, replaced.content, saved):
                continue  # it has not seen this one either
            if came_from_older(path, replaced.content, shown, saved):
                origin = replaced
        return origin.version if origin else None

    def forget(self, path: str) -> None:
        """The file is made anew, so no save can come from what it held before."""
        self._by_path.pop(path, None)
        self._shown.pop(path, None)

    def drop_traces(self, paths: set[str]) -> None:
        for path in paths:
            self.forget(path)

    def expire(self, now_s: float) -> None:
        while self._in_order and (now_s - self._in_order[0].at_s > WINDOW_S or self._size_bytes > REMEMBERED_BYTES_MAX):
            oldest = self._in_order.popleft()
            self._size_bytes -= len(oldest.content)
            if (of_path := self._by_path.get(oldest.path)) and of_path[0] is oldest:
                of_path.popleft()
                if not of_path:
                    del self._by_path[oldest.path], self._shown[oldest.path]
