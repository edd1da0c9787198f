"""Snapshots and forgets, and the promise that a forgotten word is gone even for someone who has the token."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from simulations.seeded import contents
from simulations.seeded.scene import Action, BrokenPromiseError, Feature, Scene
from soulchain import UserError
from soulchain.sync.core import SyncCore
from soulchain.testing import SimulatedDevice
from soulchain_protocol import bodies
from soulchain_protocol.errors import RecordError


class Forgets(Feature):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._words: dict[str, str] = {}  # by the forget's id

    def actions(self) -> dict[Action, float]:
        return {self.forget_a_word: 1, self.take_a_snapshot: 0.5}

    def take_a_snapshot(self) -> None:
        if self.scene.claim(device := self.scene.any_device()):
            self.scene.did(device, "snapshot")
            with suppress(UserError):
                device.soul.snapshot(f"snapshot {self.chance.getrandbits(32)}")

    def forget_a_word(self) -> None:
        words = sorted(word for word, save in self.model.authors.items() if not contents.is_binary(save.path))
        if not words or not self.scene.claim(device := self.scene.any_device()):
            return
        self.scene.did(device, "forget", word := self.chance.choice(words))
        self.model.forgotten.add(word)
        self.model.folded.add(family := contents.family_of(self.model.authors[word].path))
        self.model.purged.add(family)
        if forget_id := device.soul.forget(word, confirm=True).id:
            self._words[forget_id] = word

    def check(self) -> None:
        if not self._words:
            return
        self.simulation.run(5)
        self.simulation.settle()
        # A forget that went down with its device, before any other had it, is in no audit.
        for entry in self.scene.devices[0].soul.audit():
            word = self._words[entry.id].encode()
            for device in self.scene.devices:
                if place := next((place for place, data in remains(device) if word in data), None):
                    raise BrokenPromiseError("Not forgotten", f"{word.decode()} is in {place} on {device.name}")


def remains(device: SimulatedDevice) -> Iterator[tuple[str, bytes]]:
    """Not the replaced files that may still be written to, which outlast a forget (docs/guides/forgetting.md)."""
    if process := device.process:
        in_use = {mirror.top + name for mirror in process.core.mounts for name in mirror.file_index.displaced}
        yield from ((name, inode.content) for name, inode in device.folder.volume.inodes.items() if name not in in_use)
        yield from _decrypted(process.core, device.store.part_files.values())


def _decrypted(core: SyncCore, part_files: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    keys = core.replica.keys
    for (sealed,) in core.database.run("SELECT data FROM parts WHERE typeof(data) = 'blob'"):
        yield "a part", _unpacked(bodies.open_part(sealed, keys))
    for sealed in part_files:
        with suppress(RecordError):  # a power loss has torn it
            yield "a part's file", _unpacked(bodies.open_part(sealed, keys))
    for tag in core.store.tags():
        for record in core.store.of_document(tag, with_covered=True):
            body = bodies.open_body(record, keys)
            yield f"a record of {body.path}", _unpacked(body.update)


def _unpacked(data: bytes) -> bytes:
    try:
        return bodies.decompress(data)
    except RecordError:
        return data
