"""Skipping files on this device, and fetching them."""

from soulchain.base import soul_paths
from soulchain.features.skipping import api
from soulchain.features.skipping.api import FETCH_TIMEOUT_S, Fetched, Skipping
from soulchain.rpc.caller import Caller


class SkippingMethods(Caller):
    def skip(self, *patterns: str, over_bytes: int | None = None) -> Skipping:
        """Keep these files off this device from now on. Those that are here leave once another device has them."""
        return self._ask(api.Skip(patterns=self._patterns(patterns), over_bytes=over_bytes))

    def unskip(self, *patterns: str, size: bool = False, everything: bool = False) -> Skipping:
        """Take back these patterns, the size limit, or every rule. The files come with the next sync."""
        return self._ask(api.Unskip(patterns=self._patterns(patterns), is_size=size, is_all=everything))

    def skipped(self) -> Skipping:
        return self._ask(api.ListSkipped())

    def fetch(self, path: str, *, timeout_s: float = FETCH_TIMEOUT_S) -> Fetched:
        """Get a skipped file, or all under a directory. It then stays in sync, until it is skipped again.

        A running node is given `timeout_s` to meet a device that has it, and any time to receive it.
        """
        return self._ask(api.Fetch(path=self._resolve(path), is_snapshot=False, timeout_s=timeout_s))

    def fetch_snapshot(self, name: str, *, timeout_s: float = FETCH_TIMEOUT_S) -> Fetched:
        return self._ask(api.Fetch(path=name, is_snapshot=True, timeout_s=timeout_s))

    def give_up_fetching(self) -> list[str]:
        """Stop waiting for files that no remaining device has. Returns their paths."""
        return self._ask(api.GiveUpFetching())

    def _patterns(self, given: tuple[str, ...]) -> list[str]:
        """One that names no folder is of the chosen one."""
        is_plain = (isinstance(each, str) and each.strip() and soul_paths.SEPARATOR not in each for each in given)
        return [self._resolve(each) if plain else each for each, plain in zip(given, is_plain, strict=True)]
