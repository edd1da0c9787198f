"""Agents, several to a device. Each reads a file, thinks while anything else happens, and saves the whole file."""

from dataclasses import dataclass

from simulations.seeded import contents
from simulations.seeded.contents import words_in
from simulations.seeded.saves import Reading, Save
from simulations.seeded.scene import Action, Feature, Scene
from soulchain import Soul

THOUGHTS_S = 0, 0.02, 0.5, 3, 15
IDLE_S = 60, 600, 3000, 2 * 3600, 9 * 3600


@dataclass(frozen=True)
class _Thought:
    reading: Reading
    soul: Soul | None  # if it read through the API
    restores: int  # how often its device had been restored


@dataclass(frozen=True)
class _Stash:
    removal: Save
    lines: list[bytes]
    at: int
    restores: int


class Agents(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._thoughts: list[_Thought] = []
        self._stashes: list[_Stash] = []

    def actions(self) -> dict[Action, float]:
        return {
            self.save_from_a_stale_read: 8,
            self.begin_to_think: 9,
            self.finish_a_thought: 7,
            self.let_hours_pass: 3,
            self.remove_and_put_back: 4,
            self.insist_on_a_removal: 2,
        }

    def heal(self) -> None:
        """The rest think on into the next round."""
        for thought in self._thoughts[:]:
            if self.chance.random() < 0.6:
                self._finish(thought)

    def save_from_a_stale_read(self) -> None:
        if thought := self.begin_to_think():
            self.simulation.run(self.chance.choice(THOUGHTS_S))
            if self.chance.random() < 0.25:
                self.let_hours_pass()
            self._finish(thought)

    def begin_to_think(self) -> _Thought | None:
        """Most often, someone else saves the same file next."""
        if self.chance.random() < 0.25:
            if not self.scene.claim(device := self.scene.any_device()):
                return None
            reading = self.users.read_through(soul := device.soul, device, self.users.any_path(device))
        elif (device := self.scene.any_folder_device()).folder.is_unplugged:
            return None
        else:
            reading, soul = self.users.read(device), None
        self.users.note(reading, "read through the API" if soul else "read", reading.content)
        self._thoughts.append(thought := _Thought(reading, soul, self.scene.restores[device]))
        for _ in range(self.chance.choice([0, 1, 1, 1, 2])):
            self.users.edit(self.scene.any_folder_device(), reading.path)
            self.simulation.run(self.chance.choice(THOUGHTS_S[:3]))
        return thought

    def finish_a_thought(self) -> None:
        if self._thoughts:
            self._finish(self.chance.choice(self._thoughts))

    def let_hours_pass(self) -> None:
        self.scene.did(None, "idle hours")
        self.simulation.run(3)
        self.model.note_what_is_read()
        self.simulation.skip(self.chance.choice(IDLE_S))
        self.simulation.run(0.1)

    def remove_and_put_back(self) -> None:
        """As `git stash` and then `git stash pop` do."""
        if self._stashes and self.chance.random() < 0.7:
            self._put_back(self._stashes.pop())
            return
        reading = self.users.read(device := self.scene.any_folder_device())
        if device.folder.is_unplugged or not reading.content or not contents.is_list(reading.path):
            return
        lines = reading.content.splitlines(keepends=True)
        at = self.chance.randrange(len(lines))
        end = at + self.chance.randint(1, 2)
        removal = self.users.save(reading, b"".join(lines[:at] + lines[end:]), "stash")
        self._stashes.append(_Stash(removal, lines[at:end], at, self.scene.restores[device]))
        if self.chance.random() < 0.5:
            self.users.edit(self.scene.any_folder_device(), reading.path)
            self.simulation.run(self.chance.choice(THOUGHTS_S))
            self._put_back(self._stashes.pop())

    def insist_on_a_removal(self) -> None:
        """Replace the last line, and remove it again if it comes back."""
        device = self.scene.any_folder_device()
        reading = self.users.read(device)
        if not reading.content or not contents.is_list(path := reading.path):
            return
        unwanted = reading.content.splitlines(keepends=True)[-1]
        for attempt in range(2):
            lines = (reading.content or b"").splitlines(keepends=True)
            if device.folder.is_unplugged or unwanted not in lines:
                return
            lines.remove(unwanted)
            if not attempt:
                lines.append(contents.new_line(path, self.chance, self.model.mint).encode())
            self.users.save(reading, b"".join(lines), "insistent save")
            self.simulation.run(2)
            self.model.note_what_is_read()
            reading = self.users.read(device, path)

    def _finish(self, thought: _Thought) -> None:
        reading, device = thought.reading, thought.reading.device
        if thought.restores != self.scene.restores[device]:
            self._thoughts.remove(thought)  # it went with the machine
        elif thought.soul and self.scene.claim(device):
            self._thoughts.remove(thought)
            self.users.write_through(thought.soul, reading, "thought written through the API")
        elif not thought.soul and not device.folder.is_unplugged:
            self._thoughts.remove(thought)
            self.users.save(reading, self.users.edited(reading), "thought's save")

    def _put_back(self, stash: _Stash) -> None:
        removal, device = stash.removal, stash.removal.device
        reading = self.users.read(device, removal.path)
        if device.folder.is_unplugged or stash.restores != self.scene.restores[device] or reading.content is None:
            return
        if removal.removed.isdisjoint(words_in(reading.content)):
            lines = reading.content.splitlines(keepends=True)
            lines[stash.at : stash.at] = stash.lines
            self.users.save(reading, b"".join(lines), "put back")
            removal.is_undone = True
