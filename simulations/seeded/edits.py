"""Users at work, in all the ways in which programs write files."""

from dataclasses import replace
from functools import partial

from simulations.seeded import contents
from simulations.seeded.scene import Action, Feature, Scene
from soulchain.base.soul_paths import join, split
from soulchain.testing import SimulatedDevice

SWAP_STEPS = "stage", "flush", "commit", "committed", "exchange", "move", "remove"


class Edits(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._move_count = 0

    def actions(self) -> dict[Action, float]:
        return {
            self.save: 24,
            self.save_during_a_write: 10,
            self.save_slowly: 3,
            self.write_through_the_api: 4,
            self.append_to_an_open_log: 8,
            self.close_a_log: 1,
            self.delete: 3,
            self.move: 2,
        }

    def heal(self) -> None:
        if self.chance.random() < 0.5:
            while self.users.logs:
                self.close_a_log()

    def save(self) -> None:
        self.users.edit(self.scene.any_folder_device())

    def save_during_a_write(self) -> None:
        """One device's edit is on its way into another's folder, and there a user comes between two steps."""
        device, other = self.scene.any_folder_device(), self.scene.any_folder_device()
        path = self.users.any_path(device)
        among, steps = self.chance.choice([(None, 30), (SWAP_STEPS, 12)])
        action = self.chance.choice([self.users.edit] * 5 + [self.delete])
        device.interrupt(partial(action, device, path), after=self.chance.randrange(steps), among=among)
        self.users.edit(other, path)

    def save_slowly(self) -> None:
        """For a moment the file is empty, or not there at all."""
        device = self.scene.any_folder_device()
        reading = self.users.read(device)
        if device.folder.is_unplugged or not reading.content:
            return
        device.cancel_interruptions()
        self.users.close_log(device, path := reading.path)
        saved = self.users.edited(reading)
        self.scene.did(device, "slow save begins", path)
        if self.chance.random() < 0.5:
            device.folder.delete(path)
            self.simulation.run(self.chance.uniform(0, 0.3))
            self.users.note(reading, "save by deleting and recreating", saved)
            save = self.model.overwrite(reading, self.users.read(device, path).content or reading.content, saved)
            save.is_new_inode = True
            device.folder.write(path, saved)
        else:
            with device.folder.open(path) as file:
                device.folder.write(path, b"")
                self.simulation.run(self.chance.uniform(0, 0.3))
                self.users.note(reading, "save by truncating", saved)
                save = self.model.overwrite(reading, reading.content, saved)
                file.append(saved)
        self.model.note_written(save)

    def write_through_the_api(self) -> None:
        if self.scene.claim(device := self.scene.any_device()):
            reading = self.users.read_through(soul := device.soul, device, self.users.any_path(device))
            self.users.write_through(soul, reading, "write through the API")

    def append_to_an_open_log(self) -> None:
        device, logs = self.scene.any_folder_device(), self.users.logs
        path = device.folder.volume.spelling(self.users.any_path(device))
        if not contents.is_log(path) or device.folder.is_unplugged:
            return
        if (device, path) not in logs or not logs[device, path][0].is_open:
            logs[device, path] = device.folder.open(path), self.model.read(device, path, None).round
        log, opened_round = logs[device, path]
        reading = replace(self.model.read(device, path, seen := log.read_bytes()), round=opened_round)
        line = contents.new_line(path, self.chance, self.model.mint).encode()
        self.users.note(reading, "append to an open log", seen + line)
        self.model.overwrite(reading, seen, seen + line)
        log.append(line)

    def close_a_log(self) -> None:
        if self.users.logs:
            self.users.close_log(*self.chance.choice(list(self.users.logs)))

    def delete(self, device: SimulatedDevice | None = None, path: str | None = None) -> None:
        device = device or self.scene.any_folder_device()
        reading = self.users.read(device, path)
        if not device.folder.is_unplugged and reading.content is not None:
            self.users.close_log(device, reading.path)
            self.users.note(reading, "deletion", None)
            self.model.delete(reading)
            device.folder.delete(reading.path)

    def move(self) -> None:
        device = self.scene.any_folder_device()
        reading = self.users.read(device)
        if device.folder.is_unplugged or reading.content is None:
            return
        self._move_count += 1
        folder, path = split(reading.path)
        to = f"box{self._move_count}/{path.rpartition('/')[2]}"
        if path == "notes.md" and join(folder, "Notes.md") not in device.folder.files() and self.chance.random() < 0.5:
            to = "Notes.md"
        path, to = reading.path, join(folder, to)
        self.users.close_log(device, path)
        device.folder.move(path, to)
        self.scene.did(device, "move", f"{path} to {to}")
        self.model.move(reading, to)
