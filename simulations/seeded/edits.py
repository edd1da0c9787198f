"""Users and their agents at work, in all the ways in which programs write files."""

from functools import partial

from simulations.seeded import contents
from simulations.seeded.contents import words_in
from simulations.seeded.model import is_idle
from simulations.seeded.scene import BYSTANDER, Action, Feature, Scene
from soulchain import UserError
from soulchain.testing import OpenFile, SimulatedDevice

SWAP_STEPS = "stage", "flush", "commit", "committed", "exchange", "move", "remove"


class Edits(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._paths = self.chance.sample(contents.PATHS, self.chance.choice([1, 1, 2, 2, 3, 5]))
        self._logs: dict[tuple[SimulatedDevice, str], tuple[OpenFile, int]] = {}
        self._move_count = 0

    def actions(self) -> dict[Action, float]:
        return {
            self.save: 30,
            self.save_during_a_write: 10,
            self.save_from_a_stale_read: 3,
            self.save_slowly: 3,
            self.write_through_the_api: 6,
            self.append_to_an_open_log: 8,
            self.close_a_log: 1,
            self.delete: 3,
            self.move: 2,
        }

    def heal(self) -> None:
        if self.chance.random() < 0.5:
            while self._logs:
                self.close_a_log()

    def save(self, device: SimulatedDevice | None = None, path: str | None = None) -> None:
        device = device or self.scene.any_folder_device()
        if device.folder.is_unplugged:
            return
        path = device.folder.volume.spelling(path or self._any_path(device))
        seen = _read(device, path)
        saved = contents.edited(path, seen, self.chance, self.model.mint)
        if self.chance.random() < 0.3:
            self._close_log(device, path)
            device.folder.replace(path, saved)
            self._record(device, "save by rename", path, seen, saved)
        else:
            device.folder.write(path, saved)
            self._record(device, "save in place", path, seen, saved)

    def save_during_a_write(self) -> None:
        """One device's edit is on its way into another's folder, and there a user comes between two steps."""
        device, other = self.scene.any_folder_device(), self.scene.any_folder_device()
        path = self._any_path(device)
        among, steps = self.chance.choice([(None, 30), (SWAP_STEPS, 12)])
        action = self.chance.choice([self.save] * 5 + [self.delete])
        device.interrupt(partial(action, device, path), after=self.chance.randrange(steps), among=among)
        self.save(other, path)

    def save_from_a_stale_read(self) -> None:
        """An agent reads a file, thinks while a peer's change arrives, and writes back its copy with an addition."""
        device, other = self.scene.any_folder_device(), self.scene.any_folder_device()
        path = device.folder.volume.spelling(self._any_path(device))
        seen = _read(device, path)
        if device is other or not seen or contents.is_binary(path) or self.model.unread(device) or not is_idle(device):
            return
        device.cancel_interruptions()
        self._close_log(device, path)
        saved = contents.edited(path, seen, self.chance, self.model.mint, only_adds=True)
        self.scene.did(device, "read", path)
        self.save(other, path)
        self.simulation.run(self.chance.uniform(0, 3))
        self._overwrite(
            device, "save from a stale read", path, seen, saved, is_protected=_read(device, path) is not None
        )
        self.simulation.run(1)

    def save_slowly(self) -> None:
        """For a moment the file is empty, or not there at all."""
        device = self.scene.any_folder_device()
        path = device.folder.volume.spelling(self._any_path(device))
        if device.folder.is_unplugged or not (seen := _read(device, path)):
            return
        device.cancel_interruptions()
        self._close_log(device, path)
        saved = contents.edited(path, seen, self.chance, self.model.mint)
        self.scene.did(device, "slow save begins", path)
        if self.chance.random() < 0.5:
            device.folder.delete(path)
            self.simulation.run(self.chance.uniform(0, 0.3))
            self._overwrite(device, "save by deleting and recreating", path, seen, saved, is_protected=False)
            return
        with device.folder.open(path) as file:
            device.folder.write(path, b"")
            self.simulation.run(self.chance.uniform(0, 0.3))
            file.append(saved)
        self._record(device, "save by truncating", path, seen, saved)

    def write_through_the_api(self) -> None:
        device = self.scene.any_device()
        if not device.is_running or device.store.is_full:
            return
        device.cancel_interruptions()
        soul, path = device.soul, self._any_path(device)
        try:
            seen: bytes | None = soul.read(path)
        except UserError:
            seen = None
        saved = contents.edited(path, seen, self.chance, self.model.mint)
        self.scene.did(device, "write through the API", _difference(path, seen, saved))
        self.model.save(device, path, seen, saved, self.model.round).fresh.clear()
        soul.write(path, saved)

    def append_to_an_open_log(self) -> None:
        device = self.scene.any_folder_device()
        path = device.folder.volume.spelling(self._any_path(device))
        if not contents.is_log(path) or device.folder.is_unplugged:
            return
        if (device, path) not in self._logs or not self._logs[device, path][0].is_open:
            self._logs[device, path] = device.folder.open(path), self.model.round
        log, opened_round = self._logs[device, path]
        seen = log.read_bytes()
        log.append(contents.new_line(path, self.chance, self.model.mint))
        self.scene.did(device, "append to an open log", _difference(path, seen, log.read_bytes()))
        self.model.save(device, path, seen, log.read_bytes(), opened_round)

    def close_a_log(self) -> None:
        if self._logs:
            self._close_log(*self.chance.choice(list(self._logs)))

    def delete(self, device: SimulatedDevice | None = None, path: str | None = None) -> None:
        device = device or self.scene.any_folder_device()
        path = device.folder.volume.spelling(path or self._any_path(device))
        if not device.folder.is_unplugged and (seen := _read(device, path)) is not None:
            self._close_log(device, path)
            device.folder.delete(path)
            self._record(device, "deletion", path, seen, None)

    def move(self) -> None:
        device = self.scene.any_folder_device()
        path = device.folder.volume.spelling(self._any_path(device))
        if device.folder.is_unplugged or (seen := _read(device, path)) is None:
            return
        self._move_count += 1
        to = f"box{self._move_count}/{path.rpartition('/')[2]}"
        if path == "notes.md" and "Notes.md" not in device.folder.files() and self.chance.random() < 0.5:
            to = "Notes.md"
        self._close_log(device, path)
        device.folder.move(path, to)
        self.scene.did(device, "move", f"{path} to {to}")
        self.model.save(device, path, seen, None).moved_to = to
        self.model.save(device, to, seen, seen)

    def _overwrite(
        self, device: SimulatedDevice, how: str, path: str, seen: bytes, saved: bytes, *, is_protected: bool
    ) -> None:
        """Write without reading again. Unless the design protects such a save, it replaces what has come meanwhile."""
        path = device.folder.volume.spelling(path)
        found = _read(device, path)
        if not is_protected and (found is not None or how == "save from a stale read"):
            self.model.may_return |= set(words_in(seen)) - set(words_in(found))
            self.model.save(device, path, found, seen)
        device.folder.write(path, saved)
        self._record(device, how, path, seen, saved)

    def _record(self, device: SimulatedDevice, how: str, path: str, seen: bytes | None, saved: bytes | None) -> None:
        self.scene.did(device, how, _difference(path, seen, saved))
        self.model.save(device, path, seen, saved)

    def _close_log(self, device: SimulatedDevice, path: str) -> None:
        if held := self._logs.pop((device, path), None):
            self.scene.did(device, "log closed", path)
            held[0].close()

    def _any_path(self, device: SimulatedDevice) -> str:
        return self.chance.choice([*self._paths, *(path for path in device.folder.files() if path != BYSTANDER)])


def _read(device: SimulatedDevice, path: str) -> bytes | None:
    return device.folder.read_bytes(path) if device.folder.exists(path) else None


def _difference(path: str, seen: bytes | None, saved: bytes | None) -> str:
    before, after = words_in(seen), words_in(saved)
    changes = [f"+{each}" for each in after if each not in before] + [
        f"-{each}" for each in before if each not in after
    ]
    kept = " ".join(each for each in before if each in after)
    return " ".join([path, *["(new)"] * (seen is None), *changes, *[f"(keeps {kept})"] * bool(kept)])
