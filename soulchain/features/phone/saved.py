"""What this device remembers of its site. It is sealed, so an authority's key is as safe as the token.

Turning the site off forgets nothing: phones find the same origin and the same authority when it comes back.
Only the origin is published, in the roster, so that phones find this node and other nodes know the app that it served.
"""

import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from soulchain.base.errors import StoreFullError
from soulchain.features.phone.site import Site
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable

if TYPE_CHECKING:
    from soulchain.features.phone.authority import Authority


class Saved:
    def __init__(self, local_state: LocalState, roster: Roster) -> None:
        self.roster = roster
        self._local_state = local_state
        self._sites = LocalTable(local_state, "web site", tuple[Site, bool])
        self._names = LocalTable(local_state, "web name", str)

    def site(self) -> Site | None:
        return saved[0] if (saved := self._sites.get("site")) else None

    def site_if_on(self) -> Site | None:
        return saved[0] if (saved := self._sites.get("site")) and saved[1] else None

    def put(self, site: Site, *, is_on: bool) -> None:
        self._sites.put("site", (site, is_on))
        self.publish()

    def publish(self) -> None:
        """A full store must not keep the app from being served. The next start tries again."""
        with suppress(StoreFullError):
            if site := self.site_if_on():
                self.roster.set_own_site(site.origin, uses_authority=site.uses_authority)
            else:
                self.roster.clear_own_site()

    def own_name(self) -> str:
        """Random, so that it tells nothing of the owner, no other machine has it, and nobody guesses it."""
        if not (name := self._names.get("name")):
            self._names.put("name", name := f"soul-{secrets.token_hex(6)}.local")
        return name

    def authority(self, site: Site) -> "Authority | None":
        from soulchain.features.phone.authority import Authority

        if not site.uses_authority:
            return None
        table = LocalTable(self._local_state, "web authorities", Authority)
        if not (authority := table.get(site.host)):
            table.put(site.host, authority := Authority.create(site.host, datetime.now(UTC)))
        return authority
