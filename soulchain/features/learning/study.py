"""One batch of remarks, and the lines for the journal that the claims about it yield."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from soulchain.features.learning import relating
from soulchain.features.learning.api import BeliefClaim, Refusal
from soulchain.features.learning.beliefs import Tenet, matters_of
from soulchain.features.learning.grounding import Grounded, UnfoundedError, grounded
from soulchain.features.learning.journal import Told
from soulchain.features.learning.knowledge import Knowledge
from soulchain.features.learning.remarks import Saying
from soulchain.features.learning.rules import plain_claim, plain_claims

Namer = Callable[[str], str]
"""Gives an id for a text, from which the text cannot be guessed without the soul's key."""


class Study:
    def __init__(self, batch: list[Saying], knowledge: Knowledge, name: Namer) -> None:
        self.batch, self._knowledge, self._name = batch, knowledge, name
        self._names = list(dict.fromkeys(each.first.about for each in knowledge.held if each.first.about))
        self._found: dict[str, tuple[Grounded, list[BeliefClaim]]] = {}
        self.refusals: list[Refusal] = []

    def consider(self, claims: Iterable[BeliefClaim], batch: list[Saying] | None = None) -> None:
        for claim in claims:
            try:
                for each in grounded(claim, batch or self.batch, self._names):
                    self._found.setdefault(self._id_of(each), (each, []))[1].append(claim)
            except UnfoundedError as error:
                self.refusals += [Refusal(claim.quote, str(error))] * (batch is None)

    def consider_plainly(self) -> None:
        for heard in self.batch:
            self.consider(plain_claims(heard.sentences), [heard])

    def ids(self) -> list[str]:
        return list(self._found)

    def lines(self) -> list[Told]:
        """What the journal lacks. A sentence that it has is written again only if more is now known of it."""
        new: list[Tenet] = []
        for found, claims in sorted(self._found.values(), key=lambda each: each[0].heard.order):
            if self._is_taken_back(found):
                continue
            told = self._related(self._told(found), claims, [*self._knowledge.current, *new])
            if not (known := self._knowledge.told.get(told.id)) or told.insight > known.insight:
                new.append(Tenet([told], matters_of(told)))
        return [each.first for each in new]

    def _is_taken_back(self, found: Grounded) -> bool:
        """A second reader may cut the same remark otherwise, and must not undo what the owner did about the first."""
        mended = self._knowledge.mended.get(found.heard.remark.id, ())
        return any(text in found.text or found.text in text for text in mended)

    def _id_of(self, found: Grounded) -> str:
        return self._name(f"{found.heard.remark.id} {found.text}")

    def _told(self, found: Grounded) -> Told:
        name, remark = self._id_of(found), found.heard.remark
        return Told(
            id=name,
            sources=(remark.id,),
            time=remark.time,
            order=found.heard.order,
            kind=found.kind,
            text=found.text,
            wording=self._knowledge.wording_of(found.text, remark.time, self._name),
            quote=found.quote if found.quote != found.text else "",
            about=found.about,
            topic=found.topic,
            relation=found.relation,
        )

    def _related(self, told: Told, claims: list[BeliefClaim], current: list[Tenet]) -> Told:
        others = [each for each in current if each.first.wording != told.wording]

        def named(names: set[str]) -> list[Tenet]:
            """By a belief's id, or by that of a remark in this batch."""
            return [each for each in others if not names.isdisjoint((each.first.id, *each.first.sources))]

        ends = [old for x in claims for old in named({x.replaces}) if relating.may_end(told, old.first, x.topic)]
        if plain_claim(told.text):
            ends += (old for old in others if relating.is_opposite(told, old.first))
        twins = [old for old in named({each.repeats for each in claims}) if relating.may_repeat(told, old.first)]
        if twins and not ends:
            return replace(told, wording=twins[0].first.wording)
        # On a matter with one value, what was meant as a repeat and is none in words takes the old one's place.
        meant = (old for old in named({each.repeats for each in claims}) if old.matters & matters_of(told))
        ends += (old for old in meant if relating.may_end(told, old.first, told.topic))
        ends += relating.echoes(told, ends, others)
        told = replace(told, roots=tuple(sorted({root for each in ends for root in each.roots} - {told.id})))
        return replace(told, beside=relating.compatible(told, (each for each in others if each not in ends)))
