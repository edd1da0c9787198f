"""What is done to a soul besides editing it: folding history into checkpoints, and resolving conflicts."""

from simulations.seeded.contents import family_of, words_in
from simulations.seeded.scene import Action, Feature
from soulchain.sync.replica import retention
from soulchain_crdt.overwrites import OVERWRITTEN


class Upkeep(Feature):
    def actions(self) -> dict[Action, float]:
        return {self.make_a_checkpoint: 6, self.wait_for_a_sweep: 0.7, self.resolve_a_conflict: 2}

    def make_a_checkpoint(self) -> None:
        device = self.scene.any_device()
        if not (process := device.process) or device.store.is_full:
            return
        replica = process.core.replica
        if handles := [handle for handle in replica.documents() if len(handle.applied) > 1]:
            handle = self.chance.choice(sorted(handles, key=lambda handle: handle.path))
            count = self.chance.choice([len(handle.applied), self.chance.randint(2, len(handle.applied))])
            self.scene.did(device, "checkpoint", f"{handle.path}, {count} of {len(handle.applied)} records")
            self.model.folded.add(family_of(handle.path))
            process.run(lambda: retention.fold(replica, handle, count))

    def wait_for_a_sweep(self) -> None:
        """Covered records are erased only once a minute."""
        self.simulation.run(61)

    def resolve_a_conflict(self) -> None:
        """It is a save that drops the words of the other sides, and changes nothing else."""
        if not self.scene.claim(device := self.scene.any_device()) or not (conflicts := device.soul.conflicts()):
            return
        path = self.chance.choice(conflicts).path
        reading = self.users.read_through(soul := device.soul, device, path)
        # Reading takes in what was saved since, which may have settled it.
        if not (conflicts := [conflict for conflict in soul.conflicts() if conflict.path == path]):
            return
        conflict = self.chance.choice(conflicts)
        numbers = range(1, len(conflict.versions) + 1)
        sides = [words_in(soul.conflict_version(conflict.id, number)) for number in numbers]
        keep = self.chance.choice([None, *numbers])
        self.scene.did(device, "resolved conflict", f"{path} {sides}, keeping {keep}")
        soul.resolve(conflict.id, keep)
        before, disputed = set(words_in(reading.content)), set[str]().union(*sides)
        is_dismissed = conflict.where == OVERWRITTEN and keep == len(sides)  # the save stands, with all edits since
        kept = disputed & before if keep is None or is_dismissed else set(sides[keep - 1])
        save = self.model.save(reading, reading.content or b"")
        save.is_resolution, save.removed, save.put_back = True, disputed - kept, kept
        if is_dismissed:
            save.removed -= set(sides[-1])
        self.model.chosen |= kept
        if conflict.where == OVERWRITTEN and keep == 1:
            brought = {each for each in sides[0] if sides[0].count(each) > sides[1].count(each)}
            self.model.may_double |= brought if reading.content is None else brought & before
