"""What stays on this device (docs/folder.md, "What does not sync").

`.soulignore` is synced, and it can take back the defaults. It can never take back the secrets, so that no peer can
make this device publish one.
"""

import re
import unicodedata
from collections.abc import Collection
from fnmatch import translate
from functools import lru_cache

from soulchain.folder.paths import MARKER

IGNORE_FILE = ".soulignore"

# A pattern matches a name at any depth, or with a leading "/" only at the top. Case does not matter.
_NEVER = f"""
    {MARKER} .soul-chain .soul-chain-status .git .hg .svn .ssh .gnupg .aws .netrc .npmrc .pypirc
    .env .env.* .envrc *.key *.pem *.p12 *.pfx id_rsa id_ecdsa id_ed25519
    .soul-secret-key .soul-key .mcp.json .credentials.json .claude.json openclaw.json openclaw.json.* secrets.json
    /credentials
"""
_DEFAULT = """
    node_modules .venv __pycache__ *.pyc
    .DS_Store ._* Thumbs.db desktop.ini .Trash .Trash-* /lost+found .stfolder .stversions .syncthing.* .nfs????*
    .*.sw? *~ .#* #*# 4913 .~lock.* ~$* .goutputstream-* *___jb_tmp___ *___jb_old___ *.crswap
    *.tmp *.tmp.* *.tmp-* *.tmp[0-9]* .tmp?????? *.chain-tmp-* *.bak
    *.db *.db-wal *.db-shm *.db-journal *.sqlite *.sqlite3 *.sqlite*-wal *.sqlite*-shm *.sqlite*-journal
    .claude /connections .soul-pulse .soul-mood .soul-events .session-active .session-writes .soul-memory.db*
    .soul-audit*.jsonl .soul-cost.json .soul-route-log .soul-rluf-state .soul-field .soul-allostatic-field
    .soul-encryption activation-state.json work-handoffs.json thought-pool-v31-shadow.json restart-helpers
"""
# Names that are too common to ignore everywhere, and the files at the top that tell whose folder this is.
_BY_LAYOUT = {
    ("AGENTS.md", "IDENTITY.md", "SOUL.md"): "/TOOLS.md /HEARTBEAT.md /BOOT.md /skills /canvas",
    ("openclaw.json",): "/state /agents /sandboxes /soul/results",
    ("ego.json",): "/results",
    ("projects", "shell-snapshots"): """
        /settings*.json /history.jsonl /projects/*.jsonl /file-history /shell-snapshots /plugins /cache /debug /todos
        /statsig
    """,
}
LAYOUT_NAMES = frozenset(name for names in _BY_LAYOUT for name in names)


class _Patterns:
    def __init__(self, patterns: str) -> None:
        words = patterns.split()
        self._name = re.compile("|".join(translate(word) for word in words if word[0] != "/"), re.IGNORECASE)
        self._path = re.compile("|".join(translate(word[1:]) for word in words if word[0] == "/"), re.IGNORECASE)

    def match(self, path: str, name: str) -> bool:
        return bool(self._name.match(name) or self._path.match(path))


_patterns = lru_cache(32)(_Patterns)  # rules are made anew at each scan, and translating takes milliseconds


class IgnoreRules:
    def __init__(self, soulignore: bytes = b"", top_names: Collection[str] = ()) -> None:
        by_layout = [patterns for names, patterns in _BY_LAYOUT.items() if set(names) <= set(top_names)]
        self.source = soulignore, by_layout
        self.fault = ""
        self._never = _patterns(_NEVER)
        self._default = _patterns(" ".join([_DEFAULT, *by_layout]))
        self._own = self._compile(soulignore) if soulignore.strip() else []
        self._ignores_folder = lru_cache(4096)(lambda path: self._ignores(path, is_folder=True))

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        return self._ignores_folder(path) if is_folder else self._ignores(path, is_folder=False)

    def _ignores(self, path: str, *, is_folder: bool) -> bool:
        parent, _, name = path.rpartition("/")
        if self._never.match(path, name) or (parent and self._ignores_folder(parent)):
            return True
        if path == IGNORE_FILE:
            return False
        for pattern, is_excluded in reversed(self._own):
            if pattern.search(path + "/" * is_folder):
                return is_excluded
        return self._default.match(path, name)

    def _compile(self, soulignore: bytes) -> list[tuple[re.Pattern[str], bool]]:
        from pathspec import GitIgnoreSpec  # slow to import, and most folders have no rules of their own

        is_utf16 = soulignore.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = unicodedata.normalize("NFC", soulignore.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))
        compiled = []
        for number, line in enumerate(text.splitlines(), 1):
            try:
                patterns = GitIgnoreSpec.from_lines([line]).patterns
            except (ValueError, re.error):
                self.fault = f"Line {number} is not a gitignore pattern, and is left out. Correct it."
                continue
            compiled += [(each.regex, each.include) for each in patterns if each.regex and each.include is not None]
        return compiled
