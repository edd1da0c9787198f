"""The folders that this device mirrors, taken together. Each has a mirror of its own, which sees no other's files."""

from collections.abc import Callable, Iterator
from math import inf

from soulchain.base.soul_paths import folder_of
from soulchain.sync.folder.mirror import Mirror

TURN_S = 0.1


class Mounts:
    """Empty on a keeper, on a device with no folder, and while one waits for the soul under a new token."""

    def __init__(self) -> None:
        self.by_name: dict[str, Mirror] = {}

    def __iter__(self) -> Iterator[Mirror]:
        return iter(list(self.by_name.values()))

    def __len__(self) -> int:
        return len(self.by_name)

    def of(self, path: str) -> Mirror | None:
        return self.by_name.get(folder_of(path))

    @property
    def next_due_s(self) -> float:
        return min([mirror.next_due_s for mirror in self.by_name.values()] or [inf])

    @property
    def is_settled(self) -> bool:
        return all(mirror.is_settled for mirror in self)

    @property
    def is_running(self) -> bool:
        return all(mirror.is_running for mirror in self)

    @property
    def is_scanning(self) -> bool:
        return any(mirror.is_scanning for mirror in self)

    @property
    def is_unsure(self) -> bool:
        """Whether a folder's rules wait for the soul's history."""
        return not all(mirror.rules.is_sure for mirror in self)

    @property
    def unread(self) -> int:
        return sum(mirror.unread for mirror in self)

    @property
    def unwritten(self) -> int:
        queues = [mirror.changes for mirror in self if mirror.is_running]
        return queues[0].unsorted + sum(queue.sorted for queue in queues) if queues else 0

    def hint(self, path: str) -> None:
        if mirror := self.of(path):
            mirror.hint(path)

    def scan(self) -> None:
        for mirror in self:
            mirror.scan()

    def restart(self) -> None:
        for mirror in self:
            mirror.restart()

    def work(self, steady_s: Callable[[], float]) -> None:
        """Give a turn to each mirror that wants one. If time runs out, those that had none are first next time."""
        began_s = steady_s()
        for name, mirror in list(self.by_name.items()):
            if steady_s() > began_s + TURN_S:
                return
            if mirror.next_due_s <= began_s:
                self.by_name[name] = self.by_name.pop(name)
                mirror.work()
