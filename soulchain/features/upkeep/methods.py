"""Core memories and the seed (docs/guides/upkeep.md)."""

from collections.abc import Sequence

from soulchain.features.memory.api import Consolidation
from soulchain.features.upkeep import api
from soulchain.features.upkeep.api import DraftLine, Homework, SeedLine
from soulchain.rpc.caller import Caller


class UpkeepMethods(Caller):
    def consolidate(self) -> Consolidation:
        """Do now what is due tonight: propose facts, condense and archive old episodes, and renew the seed."""
        return self._ask(api.ConsolidateNow(folder=self._one_folder))

    def seed_material(self) -> Homework:
        """The core memories and latest beliefs from which `rewrite_seed` may draw."""
        return self._ask(api.GetSeedMaterial(folder=self._one_folder))

    def rewrite_seed(self, ticket: str, *, state: Sequence[SeedLine] = (), memories: Sequence[SeedLine] = ()) -> str:
        """Replace upkeep's lines in `@STATE` and `@MEM`, and get the seed. One bad line rejects them all."""
        drafts = [DraftLine("state", each.text, each.sources, each.topic) for each in state]
        drafts += [DraftLine("memory", each.text, each.sources, each.topic) for each in memories]
        return self._ask(api.RewriteSeed(folder=self._one_folder, ticket=ticket, drafts=drafts))
