"""Changing what this device skips, listing it, and fetching."""

from collections.abc import Callable

from soulchain.base.errors import UserError
from soulchain.base.formatting import nearest, some_of
from soulchain.base.jobs import Job, Sleep
from soulchain.base.soul_paths import folder_of, is_under
from soulchain.features.skipping import api
from soulchain.features.skipping.api import Fetched, SkippedFile, Skipping
from soulchain.rpc.router import Route, route
from soulchain.sync import attaching, store_switch
from soulchain.sync.catalog import top_of
from soulchain.sync.core import SyncCore
from soulchain.sync.replica import snapshots
from soulchain.sync.skipping.facts import describe
from soulchain.sync.skipping.rules import SkipRules, checked_pattern
from soulchain.sync.store.records import CHANGED
from soulchain_protocol.messages import Facts
from soulchain_protocol.skipping import ANYTHING

STEP_S = 0.05
TIMEOUT_S_MAX = 24 * 3600


class SkippingService:
    def __init__(self, core: SyncCore, is_running: Callable[[], bool]) -> None:
        self._core = core
        self._selection = core.selection
        self._is_running = is_running

    def routes(self) -> list[Route]:
        return [
            route(api.Skip).to(self.skip),
            route(api.Unskip).to(self.unskip),
            route(api.ListSkipped).to(self.listing),
            route(api.Fetch).to(self.fetch),
            route(api.GiveUpFetching).to(self.give_up),
        ]

    def skip(self, patterns: list[str], over_bytes: int | None) -> Job[Skipping]:
        """Only the rules that are given now remove files, so one that was fetched stays unless it is named again."""
        if not (given := SkipRules(tuple(map(checked_pattern, patterns)), over_bytes)):
            raise UserError("Give the paths to skip, or the size above which to skip.")
        # The old store's records of a file that is skipped by now would pass for changes that the new soul lacks.
        store_switch.require_no_migration(self._core.local_state)
        if attaching.has_history(self._core):  # before that, it has heard of no folder
            for pattern in given.patterns:
                self._core.folders.require(folder_of(pattern))
        yield from self._core.catch_up()
        old = self._selection.rules
        limit = old.over_bytes if over_bytes is None else over_bytes
        yield from self._set_rules(SkipRules(tuple(dict.fromkeys(old.patterns + given.patterns)), limit))
        tags, found = list(dict.fromkeys([*self._core.store.tags(), *self._selection.stubs.by_tag])), []
        for done, tag in enumerate(tags):
            if (facts := self._facts(tag)) and given.skips(facts):
                found.append((tag, facts))
            yield len(tags) - done
        with self._core.database.transaction():
            for tag, facts in found:
                if self._selection.rules.skips(facts):  # another call may have changed them meanwhile
                    self._selection.shed(tag)
        self._core.peers.start_over()  # which also ends the transfers of what is skipped now
        return (yield from self.listing())

    def unskip(self, patterns: list[str], is_size: bool, is_all: bool) -> Job[Skipping]:
        old, given = self._selection.rules, [checked_pattern(each) for each in patterns]
        if not (given or is_size or is_all):
            raise UserError("Give the patterns to take back, or the size limit, or all rules.")
        for pattern in given:
            if not any(_is_same(pattern, each) for each in old.patterns):
                rules = f"It skips {some_of(old.patterns)}." if old.patterns else "It has no pattern."
                raise UserError(f'This device has no rule {pattern}. {rules} For one file, run "soulchain fetch".')
        kept = tuple(each for each in old.patterns if not any(_is_same(pattern, each) for pattern in given))
        yield from self._set_rules(SkipRules() if is_all else SkipRules(kept, None if is_size else old.over_bytes))
        return (yield from self.listing())

    def listing(self) -> Job[Skipping]:
        selection, files = self._selection, {}
        for document in selection.stubs.by_tag.values():
            if (size := document.facts.size) is not None:
                path = document.facts.path
                files[path] = SkippedFile(path, size, "fetching" if document.is_wanted else "skipped")
        for tag in list(selection.leaving):
            if (facts := self._facts(tag)) and facts.size is not None:
                files[facts.path] = SkippedFile(facts.path, facts.size, "leaving")
            yield None
        labels = snapshots.labels(self._core.replica).items()
        absent = [label.name for key, label in labels if selection.is_absent(f"{snapshots.INDEX}/{key}")]
        rules = selection.rules
        return Skipping(list(rules.patterns), rules.over_bytes, [files[path] for path in sorted(files)], absent)

    def fetch(self, path: str, is_snapshot: bool, timeout_s: float) -> Job[Fetched]:
        if not 0 <= timeout_s <= TIMEOUT_S_MAX:
            raise UserError(f"The timeout is from 0 to {TIMEOUT_S_MAX} seconds. Choose another.")
        core, selection = self._core, self._selection
        names = self._snapshot(path) if is_snapshot else (yield from self._files_under(top_of(path)))
        with core.database.transaction():
            kept = [tag for tag in names if tag in selection.leaving]
            for tag in kept:
                selection.keep(tag)
            selection.want(tag for tag in names if tag in selection.stubs.by_tag)
        core.tracker.notice(kept)
        if timeout_s and self._is_running():
            yield from self._await(list(names), timeout_s)
        awaited = {tag for tag in names if tag in selection.stubs.by_tag}
        return Fetched(sorted(names[tag] for tag in names.keys() - awaited), sorted(names[tag] for tag in awaited))

    def give_up(self) -> list[str]:
        given_up = self._selection.give_up()
        self._core.match_copies()
        return sorted(facts.path for facts in given_up if facts.size is not None)

    def _set_rules(self, rules: SkipRules) -> Job[None]:
        rules.check()
        self._core.set_skip_rules(rules)
        yield None

    def _facts(self, tag: bytes) -> Facts | None:
        if self._core.store.has_document(tag):
            return describe(self._core.replica, ANYTHING, tag)
        return document.facts if (document := self._selection.stubs.by_tag.get(tag)) else None

    def _files_under(self, top: str) -> Job[dict[bytes, str]]:
        """By tag, whether they are here or not. A deleted file counts only if it is named, for its history."""
        held = [each.path for each in (yield from self._core.catalog.listings()) if each.exists or each.path == top]
        skipped = [each.facts for each in self._selection.stubs.by_tag.values() if each.facts.path]
        paths = [*held, *(facts.path for facts in skipped if facts.size is not None or facts.path == top)]
        if not (found := [path for path in paths if is_under(path, top)]):
            advice = nearest(top, paths) or "Sync, and try again."
            raise UserError(f"This device knows of no file {top}. {advice}")
        return {self._core.replica.keys.tag(path): path for path in found}

    def _snapshot(self, name: str) -> dict[bytes, str]:
        labels = snapshots.labels(self._core.replica)
        if not (found := [key for key, label in labels.items() if name in (key, label.name)]):
            advice = nearest(name, [label.name for label in labels.values()]) or "This soul has none."
            raise UserError(f"There is no snapshot {name}. {advice}")
        return {self._core.replica.keys.tag(f"{snapshots.INDEX}/{key}"): name for key in found}

    def _await(self, tags: list[bytes], timeout_s: float) -> Job[None]:
        """Until they are in the folder, or nothing has been on its way for as long as the timeout."""
        core, steady_s = self._core, self._core.world.steady_s
        until_s = steady_s() + timeout_s
        while (now_s := steady_s()) < until_s:
            if awaited := sum(tag in self._selection.stubs.by_tag for tag in tags):
                is_coming = any(not connection.session.is_synced for connection in core.peers.open.values())
            elif core.is_settled or set(core.store.marked(CHANGED)).isdisjoint(tags):
                return
            else:
                is_coming = False
            until_s = now_s + timeout_s if is_coming else until_s
            yield awaited or None
            yield Sleep(STEP_S)
            if steady_s() == now_s:
                return  # a simulation's time stands still during a call


def _is_same(pattern: str, other: str) -> bool:
    """A shell's completion adds a slash to a directory that is there."""
    return pattern == other or pattern.strip("/") == other.strip("/")
