"""The table `/channels` (protocol/TABLES.md, "Channels").

A code works only while the channel has no owner. Its age is counted by one device, from when that first saw it, so no
two clocks are compared.
"""

import re
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, TypeVar

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.channels import api
from soulchain.features.channels.api import CODE_LIFETIME_S, ChannelOwner, SoulChannel
from soulchain.rpc.router import Route, route
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable

T = TypeVar("T")

CHANNELS = "/channels"
CODE_BYTES = 12
NAME_LETTERS_MAX = 64
LONG_MESSAGES_KEPT = 8

_NAME = re.compile("[a-z][a-z0-9-]{0,31}")
_Count = Annotated[int, msgspec.Meta(ge=0)]


class ChannelService:
    def __init__(self, replica: Replica, roster: Roster, local_state: LocalState) -> None:
        self._replica, self._roster = replica, roster
        self._device = device_id(replica.device.public_key)
        self._first_seen_ms = LocalTable(local_state, "pairing codes", dict[str, int])

    def routes(self) -> list[Route]:
        return [
            route(api.ListChannels).to(self.channels),
            route(api.EnterChannel).to(self.enter),
            route(api.LeaveChannel).to(self.leave),
            route(api.DropOwner).to(self.drop_owner),
            route(api.WatchChannel).to(self.watch),
            route(api.Claim).to(self.claim),
            route(api.GetLettersSent).to(self.letters_sent),
            route(api.SetLettersSent).to(self.set_letters_sent),
        ]

    def channels(self) -> list[SoulChannel]:
        names = sorted({key.partition(".")[0] for key in self._replica.open(CHANNELS).table.items()})
        return [found for found in map(self._describe, names) if found.accounts]

    def enter(self, name: str, account: str) -> str | None:
        if not _NAME.fullmatch(name):
            raise UserError(f"{name!r:.80} cannot name a channel. Use up to 32 of a-z, digits and hyphens.")
        rows: dict[str, str | None] = {f"account.{self._device}": account[:NAME_LETTERS_MAX]}
        if self._describe(name).owner:
            self._put(name, rows)
            return None
        return self._put_with_code(name, rows)

    def leave(self, name: str) -> None:
        is_last = self._accounts(name).keys() <= {self._device}
        own = f"account.{self._device}", f"code.{self._device}"
        self._put(name, dict.fromkeys(self._rows(name) if is_last else own))

    def drop_owner(self, name: str) -> str:
        if not self._accounts(name):
            raise UserError(f'No device has the channel {name!r:.80}. "soulchain channel" lists those that there are.')
        return self._put_with_code(name, dict.fromkeys(["owner", *self._codes(name)]))

    def watch(self, name: str) -> SoulChannel:
        now_ms, known = self._replica.world.clock_ms(), self._first_seen_ms.get(name) or {}
        codes = self._codes(name)
        if (seen_ms := {digest: known.get(digest, now_ms) for digest in codes.values()}) != known:
            self._first_seen_ms.put(name, seen_ms)
        # A clock that was set back must not keep a code alive.
        if old := [key for key, digest in codes.items() if abs(now_ms - seen_ms[digest]) > CODE_LIFETIME_S * 1000]:
            self._put(name, dict.fromkeys(old))
        return self._describe(name)

    def claim(self, name: str, code: str, owner: ChannelOwner) -> bool:
        if self.watch(name).owner or _digest(code) not in (codes := self._codes(name)).values():
            return False
        row = msgspec.json.encode(replace(owner, name=owner.name[:NAME_LETTERS_MAX])).decode()
        self._put(name, dict.fromkeys(codes) | {"owner": row})
        return True

    def letters_sent(self, name: str, message: str) -> int:
        return dict(self._progress(name)).get(message, 0)

    def set_letters_sent(self, name: str, message: str, letters: int) -> None:
        """Several are kept, since an older answer may arrive from another device between two parts."""
        latest = [*(each for each in self._progress(name) if each[0] != message), (message, letters)]
        self._put(name, {"sent": msgspec.json.encode(latest[-LONG_MESSAGES_KEPT:]).decode()})

    def _progress(self, name: str) -> list[tuple[str, int]]:
        return _decoded(self._rows(name).get("sent", ""), list[tuple[str, _Count]]) or []

    def _describe(self, name: str) -> SoulChannel:
        owner, accounts = _decoded(self._rows(name).get("owner", ""), ChannelOwner), self._accounts(name)
        by_name = {self._roster.name_of(device): account for device, account in accounts.items()}
        return SoulChannel(name, owner, by_name, self._device in accounts, not owner and bool(self._codes(name)))

    def _accounts(self, name: str) -> dict[str, str]:
        retired = {device_id(member.key) for member in self._roster.retired()}
        rows = ((*key.partition("."), value) for key, value in self._rows(name).items())
        return {device: value for kind, _, device, value in rows if kind == "account" and device not in retired}

    def _codes(self, name: str) -> dict[str, str]:
        return {key: value for key, value in self._rows(name).items() if key.startswith("code.")}

    def _put_with_code(self, name: str, rows: dict[str, str | None]) -> str:
        code = self._replica.world.entropy(CODE_BYTES).hex()
        self._put(name, rows | {f"code.{self._device}": _digest(code)})
        return code

    def _rows(self, name: str) -> dict[str, str]:
        rows, prefix = self._replica.open(CHANNELS).table.items(), f"{name}."
        return {key.removeprefix(prefix): value for key, value in rows.items() if key.startswith(prefix)}

    def _put(self, name: str, rows: dict[str, str | None]) -> None:
        self._replica.put(CHANNELS, {f"{name}.{key}": value for key, value in rows.items()})


def _decoded(row: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(row, type=shape)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def _digest(code: str) -> str:
    return sha256(code.lower().encode()).hexdigest()
