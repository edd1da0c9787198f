"""What is done to a soul besides editing it: folding history into checkpoints, and resolving conflicts."""

from simulations.seeded.contents import words_in
from simulations.seeded.scene import Action, Feature
from soulchain.replica import retention


class Upkeep(Feature):
    def actions(self) -> dict[Action, float]:
        return {self.make_a_checkpoint: 6, self.wait_for_a_sweep: 0.7, self.resolve_a_conflict: 2}

    def make_a_checkpoint(self) -> None:
        device = self.scene.any_device()
        if not (process := device.process) or device.store.is_full:
            return
        replica = process.engine.replica
        if replays := [replay for replay in replica.documents() if len(replay.applied) > 1]:
            replay = self.chance.choice(sorted(replays, key=lambda replay: replay.path))
            count = self.chance.choice([len(replay.applied), self.chance.randint(2, len(replay.applied))])
            self.scene.did(device, "checkpoint", f"{replay.path}, {count} of {len(replay.applied)} records")
            process.run(lambda: retention.fold(replica, replay, count))

    def wait_for_a_sweep(self) -> None:
        """Covered records are erased only once a minute."""
        self.simulation.run(61)

    def resolve_a_conflict(self) -> None:
        device = self.scene.any_device()
        if not device.is_running or device.store.is_full:
            return
        device.cancel_interruptions()
        if conflicts := device.soul.conflicts():
            conflict = self.chance.choice(conflicts)
            numbers = range(1, len(conflict.versions) + 1)
            rivals = [words_in(device.soul.conflict_version(conflict.id, number)) for number in numbers]
            keep = self.chance.choice([None, *numbers])
            self.scene.did(device, "resolved conflict", f"{conflict.path} {rivals}, keeping {keep}")
            # Another device may resolve it the other way, so even the side that is kept here may go.
            self.model.may_go.update(*rivals)
            self.model.may_return.update(*rivals)
            self.model.save(device, conflict.path, b"", b"", self.model.round)
            device.soul.resolve(conflict.id, keep)
