"""Which documents a device would rather not hold.

Tables are never skipped, and nor are the files from which a folder's ignore rules and its guard follow: without those,
the device could publish a secret. A snapshot holds a copy of every file, so any rule skips it.
"""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.layout import AXIOM_PATHS, PSYCHE_PATHS, WORKSPACE
from soulchain.sync.folder.ignore import IGNORE_FILE
from soulchain.sync.folder.layouts import SIGNS
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.guard import PROPOSAL_PREFIX
from soulchain.sync.replica.handle import TABLE_PREFIX
from soulchain_protocol.messages import Facts

EVERY_FOLDER = "*" + soul_paths.SEPARATOR
PATTERNS_MAX = 256
OVER_BYTES_MIN = 1000
OVER_BYTES_MAX = 10**15

_NEVER_SKIPPED = {IGNORE_FILE, *AXIOM_PATHS, *PSYCHE_PATHS, *SIGNS}
_ADVICE = "Write it like videos/, *.mp4, work://logs/ or work://."


class SkipRules(Struct, frozen=True):
    patterns: tuple[str, ...] = ()
    over_bytes: int | None = None

    def __bool__(self) -> bool:
        return bool(self.patterns) or self.over_bytes is not None

    def skips(self, facts: Facts) -> bool:
        if is_snapshot(facts.path):
            return bool(self) and facts.largest > 0
        if not may_skip(facts.path):
            return False
        # A document is held whole, so a large version in its history counts even if the file is small now.
        is_large = self.over_bytes is not None and max(facts.size or 0, facts.largest) > self.over_bytes
        return is_large or any(matches(pattern, facts.path) for pattern in self.patterns)

    def check(self) -> None:
        if len(self.patterns) > PATTERNS_MAX:
            raise UserError(f"A device skips at most {PATTERNS_MAX} patterns. Name a directory, or use a *.")
        if self.over_bytes is not None and not OVER_BYTES_MIN <= self.over_bytes <= OVER_BYTES_MAX:
            raise UserError("The size above which files are skipped is from 1 kB to 1,000 TB. Choose another.")


def named_path(pattern: str) -> str:
    """The pattern read as a plain path. Empty for a whole folder."""
    folder, inner = _split(pattern)
    plain = re.sub(r"\\(.)", r"\1", inner).strip("/")
    return plain and soul_paths.join(soul_paths.MAIN if folder == "*" else folder, plain)


def is_snapshot(path: str) -> bool:
    """A proposal's text is kept like one, and must be readable wherever the proposal can be approved."""
    return path.startswith(f"{snapshots.INDEX}/") and not path.startswith(f"{snapshots.INDEX}/{PROPOSAL_PREFIX}")


def may_skip(path: str) -> bool:
    if not path or path.startswith(TABLE_PREFIX):
        return is_snapshot(path)
    inner = soul_paths.inner_of(path)
    return _NEVER_SKIPPED.isdisjoint([inner, WORKSPACE.sub("", inner)])


def checked_pattern(given: str) -> str:
    """In the soul's spelling."""
    text = unicodedata.normalize("NFC", given)
    folder, inner = _split(text)
    inner = "/" + inner.removeprefix("./") if inner.startswith("./") else inner
    is_plain = text.isprintable() and soul_paths.SEPARATOR not in inner and not {".", ".."} & set(inner.split("/"))
    if not (text.strip() and is_plain) or inner.startswith("!") or (inner and _compiled(inner) is None):
        raise UserError(f"Cannot skip by {given!r}: it is no path or pattern inside the soul. {_ADVICE}")
    return soul_paths.join(folder, inner) if inner else soul_paths.whole(folder)


def matches(pattern: str, path: str) -> bool:
    (folder, inner), (its_folder, its_inner) = _split(pattern), soul_paths.split(path)
    if folder not in ("*", its_folder):
        return False
    # A name such as "clip [1].mp4" also means itself.
    if not inner or f"{its_inner}/".startswith(f"{inner.strip('/')}/"):
        return True
    return bool((expression := _compiled(inner)) and expression.search(its_inner))


def _split(pattern: str) -> tuple[str, str]:
    return ("*", pattern.removeprefix(EVERY_FOLDER)) if pattern.startswith(EVERY_FOLDER) else soul_paths.split(pattern)


@lru_cache(2 * PATTERNS_MAX)
def _compiled(line: str) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec  # slow to import, and most devices skip nothing

    try:
        found = GitIgnoreSpec.from_lines(["\\" + line if line.startswith("#") else line]).patterns
    except (ValueError, re.error):
        return None
    return next((each.regex for each in found if each.include), None)
