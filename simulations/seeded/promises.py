"""The design's promises, checked through the public API and the folders once all has healed."""

import re

from simulations.seeded import contents, fates
from simulations.seeded.scene import BrokenPromiseError, Feature, Scene
from soulchain import Soul
from soulchain.testing import SimulatedDevice

_NAMES = *contents.PATHS, *contents.FURTHER_FOLDERS
_PLAINTEXT = re.compile(b"|".join([rb"mark\d{4}", *(re.escape(name.encode()) for name in _NAMES)]))


class Agreement(Feature):
    """All devices show the same bytes and the same conflicts, and none has a problem left."""

    def check(self) -> None:
        first = self.scene.devices[0]
        files, conflicts = _files(first.soul), first.soul.conflicts()
        for device in self.scene.devices:
            status = device.soul.status()
            _compare(files, _files(device.soul), f"the souls of {first.name} and {device.name}")
            if status.conflicts != conflicts:
                raise BrokenPromiseError("Divergence", f"{first.name} and {device.name} list other conflicts")
            # Of two names that differ only by case, a disk may hold one alone. It then has to say so.
            twins = {problem.path for problem in status.problems if _has_twin(problem.path, files, device)}
            if device not in self.scene.headless:
                held = {path: content for path, content in files.items() if path not in twins}
                _compare(held, device.folder.files(), f"the soul and the folder of {device.name}")
            for problem in status.problems:
                if problem.path not in twins and not problem.message.startswith("The clock of"):
                    raise BrokenPromiseError("Lasting problem", f"{device.name} has {problem}")
            for event in device.events:
                if "bug in soulchain" in event.detail or "malformed" in event.detail or "damaged" in event.detail:
                    raise BrokenPromiseError("Internal error", f"{device.name} reported {event}")


class Words(Feature):
    """No saved edit is lost or doubled, deleted stays deleted, and structured files parse."""

    def check(self) -> None:
        soul = self.scene.devices[0].soul
        files = _files(soul)
        rivals = [
            soul.conflict_version(conflict.id, number + 1)
            for conflict in soul.conflicts()
            for number in range(len(conflict.versions))
        ]
        self.scene.tally["conflict versions listed"] += len(rivals)
        for path, content in files.items():
            self.simulation.timeline.note("soul", f"{path} holds {' '.join(contents.words_in(content))}")
            contents.must_parse(path, content)
        for promise, detail in fates.faults(self.model, files, contents.words_in(b" ".join(rivals))):
            raise BrokenPromiseError(promise, detail)


class Secrecy(Feature):
    """No word and no path is ever on the wire or in a store."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.simulation.taps.append(lambda sender, _, data: _refuse_plaintext(data, f"what {sender.name} sent"))

    def check(self) -> None:
        for device in self.scene.devices:
            for stored in (device.store.image(), *device.store.part_files.values()):
                _refuse_plaintext(stored, f"the store of {device.name}")


def _files(soul: Soul) -> dict[str, bytes]:
    return {path: soul.read(path) for path in soul.files()}


def _has_twin(path: str, files: dict[str, bytes], device: SimulatedDevice) -> bool:
    has_other_case = any(other != path and other.casefold() == path.casefold() for other in files)
    return device.folder.volume.system.ignores_case and has_other_case


def _compare(expected: dict[str, bytes], found: dict[str, bytes], which: str) -> None:
    for path in sorted(expected.keys() | found.keys()):
        if (a := expected.get(path)) != (b := found.get(path)):
            raise BrokenPromiseError("Divergence", f"{which} differ in {path}: {a!r:.300} and {b!r:.300}")


def _refuse_plaintext(data: bytes, where: str) -> None:
    if found := _PLAINTEXT.search(data):
        raise BrokenPromiseError("Plaintext", f"{found[0].decode()} is in {where}")
