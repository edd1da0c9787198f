"""Moving over from the Node.js soul-chain: its token file, and the status file that its monitor reads."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.paths import located
from soulchain.features.status.api import Status
from soulchain.system import renaming
from soulchain_protocol.keys import derive
from soulchain_protocol.token import SECRET_BYTES, WORD_COUNT, Token, split_words

TOKEN_FILE = ".soul-chain"
STATUS_FILE = ".soul-chain-status"
STATUS_EVERY_S = 30.0

_HEALTH_BY_AGE_S = ((60, "syncing"), (300, "synced"), (1800, "idle"))


def old_words(folder: Path) -> str | None:
    path = located(folder) / TOKEN_FILE
    try:
        words = json.loads(path.read_bytes())["mnemonic"]
        if len(split_words(words)) != WORD_COUNT:
            raise ValueError(f"it does not hold {WORD_COUNT} words")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError):
        raise UserError(
            f"Cannot read the old token in {path}. Copy that file from another device, or delete it."
        ) from None
    return str(words)


def upgraded_token(words: str) -> Token:
    """Every device with the old words arrives at the same token. They hold 128 random bits, so need no stretching."""
    if len(split := split_words(words)) != WORD_COUNT:
        raise UserError(f"A soul-chain token has {WORD_COUNT} words, and this has {len(split)}. Check them.")
    return Token(derive(" ".join(split).encode(), "soul-chain upgrade")[:SECRET_BYTES])


class StatusFile:
    """Counts events, and writes them with a `Status` in the old shape."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / STATUS_FILE
        self._since = _now()
        self._last_sync: datetime | None = None
        self._total = 0
        self._peers: dict[str, dict[str, object]] = {}
        self._received: dict[str, int] = {}
        self._sent: dict[str, int] = {}

    def count(self, event: Event) -> None:
        now = _now()
        if event.kind == "connected":
            self._peers[event.device] = {"connectedAt": _iso(now), "lastManifestExchange": None}
            self._received[event.device] = self._sent[event.device] = 0
        elif event.kind == "disconnected":
            self._peers.pop(event.device, None)
        elif event.kind == "synced" and event.device in self._peers:
            self._peers[event.device]["lastManifestExchange"] = _iso(now)
            self._last_sync = now
        elif event.kind in ("received", "removed"):
            self._received[event.device] = self._received.get(event.device, 0) + 1
            self._total, self._last_sync = self._total + 1, now
        elif event.kind in ("saved", "deleted") and self._peers:
            self._sent |= {device: self._sent[device] + 1 for device in self._peers}
            self._total, self._last_sync = self._total + 1, now

    def write(self, status: Status) -> None:
        now, last_sync = _now(), self._last_sync
        # The old tool compared manifests all the time. A live connection that lacks nothing says the same.
        is_in_sync = any(device.is_connected and device.is_synced for device in status.devices)
        age_s = (now - last_sync).total_seconds() if last_sync else float("inf")
        by_age = (health for limit_s, health in _HEALTH_BY_AGE_S if min(age_s, 60 if is_in_sync else age_s) < limit_s)
        synced = _iso(now if is_in_sync else last_sync)
        peers = [
            {
                "id": device[:8],
                "filesReceived": self._received[device],
                "filesSent": self._sent[device],
                "lastSync": synced,
            }
            | times
            for device, times in self._peers.items()
        ]
        error = next((problem.message for problem in status.problems if not problem.path), None)
        health = next(by_age, "stale") if peers else "offline"
        self._put(
            {"active": True, "health": health, "peers": peers, "lastSync": synced} | ({"error": error} if error else {})
        )

    def write_stopped(self) -> None:
        self._put({"active": False, "peers": [], "lastSync": _iso(self._last_sync)})

    def _put(self, fields: dict[str, object]) -> None:
        contents = fields | {"totalSynced": self._total, "since": _iso(self._since), "lastUpdate": _iso(_now())}
        staged = self._path.with_suffix(".tmp")
        with suppress(OSError):  # the mirror reports a folder that cannot be written
            staged.write_text(json.dumps(contents, indent=2))
            renaming.replace(staged, self._path)


def _now() -> datetime:
    return datetime.now(UTC)


def _iso(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z") if time else None
