"""Files that do not sync, each with the cause and the next step. A problem lasts until the same work succeeds."""

import errno

from soulchain.base.errors import UserError
from soulchain.base.events import Emit, Event
from soulchain.base.soul_paths import inner_of, is_under
from soulchain.sync.folder.paths import RefusedError
from soulchain.system.files import is_in_use

_ADVICE = {
    errno.ENOSPC: "Free some space on the folder's disk.",
    errno.EDQUOT: "Free some space on the folder's disk.",
    errno.EROFS: "Make the folder's disk writable.",
    errno.EACCES: "Check its permissions.",
    errno.EPERM: "Check its permissions.",
    errno.ENAMETOOLONG: "This disk cannot hold the name: rename it on another device.",
    errno.ENOENT: "This disk cannot hold the name: rename it on another device.",
    errno.EINVAL: "This disk cannot hold the name: rename it on another device.",
    errno.EILSEQ: "This disk cannot hold the name: rename it on another device.",
    errno.EEXIST: "A folder of this name is in the way here: rename one of them.",
    errno.EXDEV: "It lies on another disk than the soul's folder: move it, or list it in .soulignore.",
}


class Problems:
    def __init__(self, verb: str, emit: Emit) -> None:
        self._verb = verb
        self._emit = emit
        self.by_path: dict[str, str] = {}

    def report(self, path: str, error: Exception) -> None:
        if isinstance(error, RefusedError | UserError):
            cause = str(error)
        elif isinstance(error, OSError) and is_in_use(error):
            cause = f"Cannot {self._verb} it while another program has it open. It syncs once that closes it."
        elif isinstance(error, OSError):
            advice = _ADVICE.get(error.errno or 0, "Check the disk.")
            cause = f"Cannot {self._verb} {'it' if inner_of(path) else 'the folder'}: {error.strerror}. {advice}"
        else:
            cause = (
                f"Cannot {self._verb} it, because of a bug in soulchain ({type(error).__name__}). Please report this."
            )
        if self.by_path.get(path) != cause:
            self.by_path[path] = cause
            self._emit(Event("problem", path, detail=cause))

    def clear(self, path: str) -> None:
        self.by_path.pop(path, None)

    def under(self, top: str) -> list[str]:
        return [path for path in self.by_path if is_under(path, top)]
