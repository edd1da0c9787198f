"""What stays on this device, and why (docs/guides/ignoring.md).

`.soulignore` is synced, so it can take back only what is harmless: no peer can make this device publish a secret or
accept a program. Programs are taken back by `.soulallow`, which never syncs, and secrets by nothing.
"""

import re
import unicodedata
from collections.abc import Set
from enum import StrEnum
from fnmatch import translate
from functools import cache, lru_cache
from typing import NamedTuple

from soulchain.base.soul_paths import inner_of
from soulchain.sync.folder.layouts import LAYOUTS, SIGNS
from soulchain.sync.folder.paths import MARKER, parents

IGNORE_FILE = ".soulignore"
ALLOW_FILE = ".soulallow"
LAYOUT_NAMES = SIGNS


class Reason(StrEnum):
    SECRET = "secret"
    CODE = "code"
    NOT_MEMORY = "not memory"
    STATE = "machine state"
    BOOKKEEPING = "bookkeeping"
    LITTER = "litter"
    CHOSEN = "in .soulignore"
    UNDECIDED = "undecided"
    """Some layout leaves it out, and this device has yet to learn which the soul has."""


PRIVATE = (Reason.SECRET, Reason.CODE, Reason.NOT_MEMORY, Reason.STATE)
"""What has no place in a soul, though an earlier release or another device's choice may have put it there."""

# Patterns are written as in `layouts`. Case does not matter.
_BOOKKEEPING = f"{MARKER} {ALLOW_FILE} .soul-chain-status .git .hg .svn"
_SECRETS = """
    .ssh .gnupg .aws .azure .kube .docker .secrets .credentials /credentials .password-store .wwebjs_auth
    .netrc _netrc .npmrc .pypirc .git-credentials .pgpass .htpasswd .my.cnf .s3cfg .boto .vault-token kubeconfig
    .terraformrc .yarnrc.yml rclone.conf .rclone.conf /.config/gh /.config/gcloud .*_history wallet.dat
    .env.* .env-* .env_* .envrc *.env *.env.local *.env.txt .dev.vars *.secret *.token *.tfstate *.tfstate.* *.tfvars
    *.key *.pem *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519*
    .soul-chain .soul-secret-key .soul-key .mcp.json mcp.json mcporter.json .claude.json* openclaw.json openclaw.json.*
    auth-profiles.json* cookies.json device-auth.json /identity/device.json /devices/paired.json
"""
# These words name a secret only in a data file: "secrets.yaml" is one, and "secrets-of-sourdough.md" is a note.
_SECRET_FILE = re.compile(
    r"""
    (.*/)? (
        (
            ([^/]*[._-])? (
                credentials? | creds | secrets? | passwords? | oauth2? | service[_-]?account(.?key)? | {keys}
                | client[_-]?secrets?[^/]* | firebase-adminsdk[^/]*
            )
            | \.?(auth | tokens)
        )
        (\.\w+ | [_-](prod|production|staging|dev|local|\d+))?
        \.(json[5c]?|ya?ml|toml|ini|cfg|conf|properties|xml|csv|pickle|enc|asc|gpg)
        | \.?(credentials | secrets? | passwords? | ([^/]*[_-])?({keys})) (\.txt)?
        | (credentials | secrets) \.(sh|py|js|ts)
        | env\.(prod|production|staging|dev|local)
        | (secrets|credentials)/.*
    ) (?<!\.md)
    """.replace("{keys}", "(access|refresh|auth|bot)?token | (api|priv|private|secret|access|deploy)[_-]?keys?"),
    re.IGNORECASE | re.VERBOSE,
)
# What a backup, a download or a file manager adds to a name: "prod.env.old", "token (1).json", "token copy.json".
_COPY_MARKS = re.compile(
    r"(\.(bak|backup|old|orig|save|tmp)([\d_-][\w-]*)?|\.\d[\w:-]*|~)+$|( ?\(\d+\)|( -)? copy| \d+)+(?=(\.\w+)?$)",
    re.IGNORECASE,
)
_CODE = """
    .claude .openclaw .agents .codex .gemini /skills/*/SKILL.md /hooks/*/HOOK.md /hooks/*/handler.*
    /hooks/*.sh /hooks/*.py /hooks/*.js /hooks/*.ts
"""
_STATE = """
    /connections .soul-pulse .soul-mood .soul-events .session-active .session-writes .soul-memory.db* .soul-sessions
    .soul-audit*.jsonl .soul-cost.json .soul-route-log .soul-rluf-state .soul-field .soul-allostatic-field
    .soul-encryption .soul-health.json .soul-seed-backup .dreams
    activation-state.json work-handoffs.json thought-pool-v31-shadow.json restart-helpers
    /paste-cache /session-env /shell-snapshots /projects/*/*/tool-results /ide/*.lock
"""
_LITTER = """
    node_modules .venv __pycache__ *.pyc
    .DS_Store ._* Thumbs.db desktop.ini .Trash .Trash-* /lost+found .stfolder .stversions .syncthing.* .nfs????*
    .*.sw? *~ .#* #*# 4913 .~lock.* ~$* .goutputstream-* *___jb_tmp___ *___jb_old___ *.crswap
    *.tmp *.tmp.* *.tmp-* *.tmp[0-9]* .tmp?????? *.chain-tmp-* *.bak
    *.db *.db-wal *.db-shm *.db-journal *.sqlite *.sqlite3 *.sqlite*-wal *.sqlite*-shm *.sqlite*-journal
"""
_OF_ANY_LAYOUT = " ".join(f"{layout.secrets} {layout.code} {layout.state}" for layout in LAYOUTS)


class _Patterns:
    def __init__(self, patterns: str) -> None:
        self.words = patterns.split()
        self._suffixes = set(map(_suffix, self.words))
        self._depths = {word.count("/") for word in self.words}
        self._compiled = cache(self._compile)

    def match(self, path: str) -> bool:
        name, depth = path.rpartition("/")[2], path.count("/") + 1
        suffix = suffix if (suffix := _suffix(name)) in self._suffixes else ""
        if self._compiled(0, suffix).match(name):
            return True
        return depth in self._depths and bool(self._compiled(depth, suffix).match(path))

    def _compile(self, depth: int, suffix: str) -> re.Pattern[str]:
        """A path meets only the patterns of its own depth, so "*" never crosses a "/". Names have depth 0."""
        words = (word for word in self.words if word.count("/") == depth and _suffix(word) in ("", suffix))
        return re.compile("|".join(translate(word.removeprefix("/")) for word in words) or "(?!)", re.IGNORECASE)

    def covers(self, path: str) -> bool:
        return self.match(path) or any(map(self.match, parents(path)))

    def lies_below(self, folder: str) -> bool:
        return _patterns(" ".join(above for word in self.words for above in parents(word))).match(folder)


def _suffix(name: str) -> str:
    """Empty unless it is plain letters and digits. Most patterns have one, so a name need meet only a few."""
    _, dot, suffix = name.rpartition(".")
    return suffix.casefold() if dot and suffix.isalnum() else ""


_patterns = lru_cache(64)(_Patterns)  # rules are made anew at each scan, and translating takes milliseconds


class _RuleFile:
    """A file in gitignore syntax."""

    def __init__(self, content: bytes) -> None:
        is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = unicodedata.normalize("NFC", content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))
        self.lines = text.splitlines()
        self.bad_line = 0
        self._rules: list[tuple[re.Pattern[str], bool]] = []
        for number, line in enumerate(self.lines, 1):
            from pathspec import GitIgnoreSpec  # slow to import, and most folders have no rules of their own

            try:
                patterns = GitIgnoreSpec.from_lines([line]).patterns
            except (ValueError, re.error):
                self.bad_line = number
                continue
            self._rules += [(each.regex, each.include) for each in patterns if each.regex and each.include is not None]

    def lists(self, path: str, is_folder: bool) -> bool | None:
        """False if a "!" line has the last word, and None if no line matches."""
        return next((listed for rule, listed in reversed(self._rules) if rule.search(path + "/" * is_folder)), None)

    def lists_below(self, folder: str) -> bool:
        return any(line.removeprefix("/").startswith(f"{folder}/") for line in self.lines)


class _Verdict(NamedTuple):
    reason: Reason | None
    needs_allowing: Reason | None = None  # handed down to all that is below


class IgnoreRules:
    def __init__(
        self, soulignore: bytes = b"", signs: Set[str] = frozenset(), soulallow: bytes = b"", *, is_sure: bool = True
    ) -> None:
        """`signs` are those of `layouts.SIGNS` that are present. Unless `is_sure`, more may be on their way."""
        self.layouts = layouts = [layout for layout in LAYOUTS if layout.is_shown_by(signs)]
        self.is_sure = is_sure
        self.source = soulignore, soulallow, layouts, is_sure
        self._ignored, self._allowed = _RuleFile(soulignore), _RuleFile(soulallow)
        self._bookkeeping, self._litter = _patterns(_BOOKKEEPING), _patterns(_LITTER)
        self._secrets = _patterns(" ".join([_SECRETS, *(layout.secrets for layout in layouts)]))
        self._code = _patterns(" ".join([_CODE, *(layout.code for layout in layouts)]))
        self._state = _patterns(" ".join([_STATE, *(layout.state for layout in layouts)]))
        self._memory = [_patterns(layout.memory) for layout in layouts if layout.memory]
        self._undecided = _patterns("" if is_sure else _OF_ANY_LAYOUT)
        kinds = self._bookkeeping, self._secrets, self._code, self._state, self._litter, self._undecided
        self._all = _patterns(" ".join(word for each in kinds for word in each.words))
        self._judge_folder = lru_cache(4096)(lambda path: self._judge(path, is_folder=True))
        self._judge_file = lru_cache(1024)(lambda path: self._judge(path, is_folder=False))

    @property
    def fault(self) -> str:
        if number := self._ignored.bad_line or self._allowed.bad_line:
            where = "" if self._ignored.bad_line else f" of {ALLOW_FILE}"
            return f"Line {number}{where} is not a gitignore pattern, and is left out. Correct it."
        return ""

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        return self.reason(path, is_folder=is_folder) is not None

    def reason(self, path: str, *, is_folder: bool = False) -> Reason | None:
        """Why this does not sync, if it does not. The rules are one folder's, so its name in the path is left aside."""
        return (self._judge_folder if is_folder else self._judge_file)(inner_of(path)).reason

    def is_secret(self, path: str, *, is_folder: bool) -> bool:
        """By its own name, whatever lies above it and whatever else would keep it from syncing."""
        return bool(self._secrets.match(path)) or (not is_folder and self._names_a_secret(path))

    def outermost(self, path: str) -> str:
        """An ignored file, or the highest ignored folder above it."""
        return [path, *(above for above in parents(path) if self.ignores(above, is_folder=True))][-1]

    def is_declined(self, path: str) -> bool:
        """Whether the user has said in so many words that this device does not want it."""
        return self._allowed.lists(inner_of(path), is_folder=False) is False

    def _judge(self, path: str, *, is_folder: bool) -> _Verdict:
        parent = path.rpartition("/")[0]
        above = self._judge_folder(parent) if parent else _Verdict(None)
        if above.reason:
            return above
        is_restricted = above.needs_allowing or self._memory or self._ignored.lines
        if not (is_restricted or is_folder or self._all.match(path) or self._names_a_secret(path)):
            return above  # as for most files, at a sixth of the cost
        if self._bookkeeping.match(path):
            return _Verdict(Reason.BOOKKEEPING)
        if self.is_secret(path, is_folder=is_folder):
            return _Verdict(Reason.SECRET)
        if path == IGNORE_FILE:
            return _Verdict(None)
        needs_allowing = above.needs_allowing or self._needs_allowing(path, is_folder)
        if needs_allowing and not self._is_allowed(path, is_folder):
            return _Verdict(needs_allowing)
        return _Verdict(self._preference(path, is_folder), needs_allowing)

    def _names_a_secret(self, path: str) -> bool:
        original = _COPY_MARKS.sub("", path) if not path.endswith(".md") or " " in path or ")" in path else path
        if original != path and self._secrets.match(original):
            return True
        return not original.endswith(".md") and bool(_SECRET_FILE.fullmatch(original))

    def _needs_allowing(self, path: str, is_folder: bool) -> Reason | None:
        if self._code.match(path):
            return Reason.CODE
        if all(memory.covers(path) or (is_folder and memory.lies_below(path)) for memory in self._memory):
            return None
        return Reason.NOT_MEMORY

    def _is_allowed(self, path: str, is_folder: bool) -> bool:
        return bool(self._allowed.lists(path, is_folder) or (is_folder and self._allowed.lists_below(path)))

    def _preference(self, path: str, is_folder: bool) -> Reason | None:
        """The rules over which `.soulignore` has the last word."""
        if is_listed := self._ignored.lists(path, is_folder):
            return Reason.CHOSEN
        if is_listed is None and self._state.match(path):
            return Reason.STATE
        if is_listed is None and self._litter.match(path):
            return Reason.LITTER
        return Reason.UNDECIDED if self._undecided.match(path) else None
