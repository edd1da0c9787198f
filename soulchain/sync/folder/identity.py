"""The files that say who the agent is. A version from elsewhere merges only if it is a copy of the soul's own.

A blank template or another agent's file is listed as a conflict instead. Where that is in doubt, the owner is asked.
"""

import re
from contextlib import suppress

from soulchain.base import soul_paths
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.replica import copies
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import MERGE_BYTES_MAX, File, axioms_of, decode

FIRST_RUN = "BOOTSTRAP.md"
"""OpenClaw puts this into a new workspace, and the agent deletes it once it has chosen a name."""

_IDENTITY = re.compile(
    r"(?P<top>workspace(-[^/]+)?/)?"
    r"((IDENTITY|SOUL|USER|AGENTS|CLAUDE|SEED)\.md|\.language|(soul/)?ego\.json"
    r"|soul/(CORE|CONSCIOUSNESS|MANIFEST|SHADOW)\.md|seele/(KERN|BEWUSSTSEIN|MANIFEST|SCHATTEN)\.md)"
)
_NAMING_FILES = ("IDENTITY.md", "SEED.md")
_BIRTH = re.compile(r'(?:#born|#geboren|"birthTime"): ?([\d./-]+)', re.IGNORECASE)
_PROJECT = re.compile(r"\bproje[ck]t:([^|}\s]+)", re.IGNORECASE)
_FIELD = re.compile(r"(?:[-*] )?[*_]*(\w[\w ]{0,30})[*_]*:(?!//)")
_WRAPPED_VALUE = re.compile(r"(:[*_]*)[ \t\r]*\n[ \t]+(?![-*] |\s)")
_PLACEHOLDER = re.compile(r"[_*]\([^()]*\)[_*]")


def is_identity(path: str) -> bool:
    return bool(_IDENTITY.fullmatch(soul_paths.inner_of(path)))


class Identities:
    def __init__(self, disk: Disk, replica: Replica) -> None:
        self._disk = disk
        self._replica = replica
        self._is_foreign: dict[str, bool] = {}  # remembered, because the soul's files soon replace the evidence

    def set_apart(self, path: str, file: File, *, is_adopting: bool) -> bool:
        """Offer a file of unknown ancestry to the owner, if it must not merge. Returns whether it was one of those."""
        if not (found := _IDENTITY.fullmatch(soul_paths.inner_of(path))) or not isinstance(file.content, bytes):
            return False
        current, top = self._replica.open(path), soul_paths.join(soul_paths.folder_of(path), found["top"] or "")
        if not (current.applied if is_adopting else current.document.render()):
            return False  # a member may make a deleted file anew
        if top not in self._is_foreign:
            self._is_foreign[top] = self._belongs_to_another_agent(top)
        if is_unrelated := self._differs(path, file.content, is_foreign=self._is_foreign[top]):
            copies.offer(self._replica, path, file)
        return is_unrelated

    def _belongs_to_another_agent(self, top: str) -> bool:
        """Then even files that look like ours are not: they only come from the same template."""
        own = {name: self._on_disk(top + name) for name in _NAMING_FILES}
        if any(content and self._differs(top + name, content, is_foreign=False) for name, content in own.items()):
            return True
        named = self._replica.open(top + "IDENTITY.md").document.render()
        return self._on_disk(top + FIRST_RUN) is not None and not (named and named.content == own["IDENTITY.md"])

    def _differs(self, path: str, content: bytes, *, is_foreign: bool) -> bool:
        closest = copies.closest_version(self._replica, self._replica.open(path), File(content)).document.render()
        if not (closest and isinstance(closest.content, bytes)) or closest.content == content or not content.strip():
            return False
        return is_foreign or not is_copy_of(path, closest.content, content)

    def _on_disk(self, path: str) -> bytes | None:
        with suppress(OSError, RefusedError):
            if self._disk.stat(path):
                return self._disk.read(path, MERGE_BYTES_MAX).content
        return None


def is_copy_of(path: str, ours: bytes, theirs: bytes) -> bool:
    """Whether two versions of an identity file describe the same agent, or the same user."""
    our_text, their_text = (decoded[0] if (decoded := decode(each)) else "" for each in (ours, theirs))
    if path.endswith(("SEED.md", "ego.json")):
        births, projects = (
            [found[1] for text in (our_text, their_text) if (found := pattern.search(text))]
            for pattern in (_BIRTH, _PROJECT)
        )
        if len(set(births)) > 1 or len(set(projects)) > 1:
            return False
        if len(births) == 2:
            our_axioms, their_axioms = (set(map(repr, axioms_of(each) or ())) for each in (ours, theirs))
            return our_axioms == their_axioms or _mostly_shared(our_axioms, their_axioms)
    our_lines, their_lines = _statements(our_text), _statements(their_text)
    only_ours, only_theirs = our_lines - their_lines, their_lines - our_lines
    if _fields(only_ours) & _fields(only_theirs) or any(map(_PLACEHOLDER.search, only_theirs)):
        return False
    return _mostly_shared(our_lines, their_lines)


def _mostly_shared(ours: set[str], theirs: set[str]) -> bool:
    return 0 < min(len(ours), len(theirs)) <= 2 * len(ours & theirs)


def _statements(text: str) -> set[str]:
    """The lines that say something. Headings and rules are alike in any two files from one template."""
    lines = map(str.strip, _WRAPPED_VALUE.sub(r"\1 ", text).splitlines())
    return {line for line in lines if not line.startswith(("#", "@")) and any(map(str.isalnum, line))}


def _fields(lines: set[str]) -> set[str]:
    """The labels of lines such as "- **Name:** Wren"."""
    return {found[1].casefold() for line in lines if (found := _FIELD.match(line))}
