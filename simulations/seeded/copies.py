"""Devices that come from other devices, or from their own past: backups, clones and late joiners."""

from simulations.seeded.contents import is_log, new_line, words_in
from simulations.seeded.saves import Reading
from simulations.seeded.scene import DEVICES_MAX, Action, Feature, Scene
from soulchain.testing import Backup, SimulatedDevice

NEWCOMERS_MAX = 2


class Copies(Feature):
    """The first device is never restored."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._backups: dict[SimulatedDevice, tuple[Backup, int, int]] = {}
        self._newcomers = 0
        self._old_folder: tuple[dict[str, bytes], int] = {}, 0

    def actions(self) -> dict[Action, float]:
        return {self.back_up_or_restore: 5, self.clone: 0.7, self.join: 0.5, self.join_with_an_old_folder: 1.5}

    def check(self) -> None:
        if not self._old_folder[0]:
            self._old_folder = self.scene.devices[1].folder.files(), self.model.round + 1

    def back_up_or_restore(self) -> None:
        device = self.chance.choice([*self.scene.devices[1:], *self._backups])
        if device in self._backups and self.chance.random() < 0.8:
            self._restore(device, *self._backups[device])
        else:
            self.scene.did(device, "backup")
            self._copy_unread(device)
            self._backups[device] = device.backup(), len(self.model.saves), self.model.round

    def clone(self) -> None:
        if self._admits_newcomer():
            original, name = self.scene.any_device(), self.scene.next_name()
            self.scene.did(original, "clone", name)
            self._copy_unread(original)
            clone = self.simulation.clone(original, name, peers=self.scene.next_peers())
            self.model.follow(clone, original)
            if original in self.scene.headless:
                self.scene.headless.add(clone)

    def join(self) -> None:
        if self._admits_newcomer():
            self.scene.did(None, "late join")
            self.scene.add_device()

    def join_with_an_old_folder(self) -> None:
        """It first meets a device that has the folder's history."""
        (files, copied_round), elder = self._old_folder, self.scene.devices[0]
        if not files or not elder.is_running or elder.store.is_full or not self._admits_newcomer():
            return
        elder.cancel_interruptions()
        self.scene.did(None, "late join with an old folder", {path: words_in(each) for path, each in files.items()})
        logs = [path for path in files if is_log(path) and self.chance.random() < 0.5]
        added = {path: files[path] + new_line(path, self.chance, self.model.mint).encode() for path in logs}
        device = self.scene.add_device(files | added, [elder])
        for path in added:
            self.model.save(Reading(device, path, files[path], copied_round), added[path])
        self.simulation.run(3)

    def _restore(self, device: SimulatedDevice, backup: Backup, save_count: int, backup_round: int) -> None:
        self.scene.did(device, "restored backup")
        self.scene.restores[device] += 1
        others = (other.folder.files().values() for other in self.scene.devices if other is not device)
        elsewhere = {each for contents in others for content in contents for each in words_in(content)}
        for save in self.model.saves:
            may_be_gone = save.round == self.model.round and self.scene.restores[save.device]
            if may_be_gone and save.added.isdisjoint(elsewhere):
                save.is_doubtful |= save.device is not device or save not in self.model.saves[:save_count]
        device.restore(backup)
        self.model.note_restore(device, backup_round)
        self.model.unread(device).extend(save for save in self.model.saves[:save_count] if save.is_read_twice)

    def _copy_unread(self, device: SimulatedDevice) -> None:
        for save in self.model.unread(device):
            save.is_read_twice = True

    def _admits_newcomer(self) -> bool:
        self._newcomers += 1
        return self._newcomers <= NEWCOMERS_MAX and len(self.scene.devices) < DEVICES_MAX
