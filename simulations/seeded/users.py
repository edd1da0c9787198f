"""How programs read and save a device's files. The model and the trace are told of each save."""

from typing import TYPE_CHECKING

from simulations.seeded import contents
from simulations.seeded.contents import BYSTANDER, words_in
from simulations.seeded.saves import Reading, Save
from soulchain import Soul, UserError
from soulchain.base.soul_paths import inner_of, join
from soulchain.testing import OpenFile, SimulatedDevice

if TYPE_CHECKING:
    from simulations.seeded.scene import Scene


class Users:
    def __init__(self, scene: "Scene") -> None:
        self.logs: dict[tuple[SimulatedDevice, str], tuple[OpenFile, int]] = {}
        """The files that are held open, with the round in which each was opened."""
        self._scene = scene
        self._chance = scene.chance
        self._model = scene.model
        paths = self._chance.sample(contents.PATHS, self._chance.choice([1, 1, 2, 2, 3, 5]))
        self._paths = [join(folder, path) for folder in scene.folders for path in paths]  # the same names in each

    def any_path(self, device: SimulatedDevice) -> str:
        existing = (path for path in device.folder.files() if inner_of(path) != BYSTANDER)
        return self._chance.choice([*self._paths, *existing])

    def read(self, device: SimulatedDevice, path: str | None = None) -> Reading:
        path = device.folder.volume.spelling(path or self.any_path(device))
        return self._model.read(device, path, device.folder.read_bytes(path) if device.folder.exists(path) else None)

    def edited(self, reading: Reading) -> bytes:
        return contents.edited(reading.path, reading.content, self._chance, self._model.mint)

    def edit(self, device: SimulatedDevice, path: str | None = None) -> None:
        """Read and save in one instant."""
        if not device.folder.is_unplugged:
            reading = self.read(device, path)
            self.save(reading, self.edited(reading))

    def save(self, reading: Reading, saved: bytes, how: str = "save") -> Save:
        """Write the whole file, whatever has become of it since it was read."""
        device, is_renamed = reading.device, self._chance.random() < 0.3
        now = self.read(device, reading.path)
        if is_renamed or now.content != reading.content:
            self.close_log(device, now.path)
        how += " from a stale read" * (now.content != reading.content) + (" by rename" if is_renamed else " in place")
        self.note(reading, how, saved)
        save = self._model.overwrite(reading, now.content, saved)
        save.is_new_inode = is_renamed
        (device.folder.replace if is_renamed else device.folder.write)(now.path, saved)
        self._model.note_written(save)
        return save

    def read_through(self, soul: Soul, device: SimulatedDevice, path: str) -> Reading:
        try:
            return self._model.read(device, path, soul.read(path))
        except UserError:
            return self._model.read(device, path, None)

    def write_through(self, soul: Soul, reading: Reading, how: str) -> None:
        """`soul` is the one through which the file was read."""
        self.note(reading, how, saved := self.edited(reading))
        self._model.write_through(reading, saved)
        soul.write(reading.path, saved)

    def close_log(self, device: SimulatedDevice, path: str) -> None:
        if held := self.logs.pop((device, path), None):
            self._scene.did(device, "log closed", path)
            held[0].close()

    def note(self, reading: Reading, how: str, saved: bytes | None) -> None:
        before, after = words_in(reading.content), words_in(saved)
        changes = [f"{'+' * (each not in before)}{each}" for each in after]
        changes += [f"-{each}" for each in before if each not in after]
        self._scene.did(reading.device, how, " ".join([reading.path, *["(new)"] * (reading.content is None), *changes]))
