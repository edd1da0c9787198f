"""What users wrote and knew, and from that what the files may hold in the end.

The model never looks at a record or a document, and merges nothing. It sees what a user sees, and which devices have
exchanged bytes. Every outcome that it tolerates is listed in docs/simulator.md with its reason.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

from simulations.seeded.contents import OUTLINE, family_of, word, words_in
from simulations.seeded.outlines import parents_in
from simulations.seeded.sights import Guess, Sight
from soulchain.folder.paths import MARKER, is_under
from soulchain.testing import SimulatedDevice, Simulation

READ_WITHIN_S = 1.0


@dataclass(frozen=True)
class Reading:
    """A file as a user read it. None stands for no file."""

    device: SimulatedDevice
    path: str
    content: bytes | None
    round: int  # in which the device last had the file as the soul has it
    overwritten: frozenset[str] = frozenset()  # words about which a stale save may have misled this reader


@dataclass(eq=False)
class Save:
    """One write, move or deletion by a user."""

    device: SimulatedDevice
    path: str
    at_s: float
    round: int
    read_round: int
    bit: int
    knows: set["Save"]  # those that it was certainly made after
    may_know: int  # the bits of those that can have reached its device
    found: bytes | None  # what it replaced, which its author need not have read
    added: set[str]
    removed: set[str]
    put_back: set[str]
    deletes_file: bool
    reverted: set[str] = field(default_factory=set)  # removals on its own device, which it has overwritten
    guess: Guess = field(default_factory=Guess)
    moved_to: str = ""
    deletion: "Save | None" = None  # of its file, if that came before the node had read this save
    is_resolution: bool = False
    is_undone: bool = False  # its author has put back what it removed
    is_doubtful: bool = False  # it may never have been recorded, or gone down with its device
    is_read_twice: bool = False  # it was copied before it was read, so two devices may each record it

    def follows(self, other: "Save") -> bool:
        return not other.is_read_twice and (other.round < self.read_round or other in self.knows)

    def may_follow(self, other: "Save") -> bool:
        return bool(self.may_know & other.bit)


class Model:
    def __init__(self, simulation: Simulation) -> None:
        self.round = 0
        self.saves: list[Save] = []
        self.authors: dict[str, Save] = {}
        self.may_go: set[str] = set()
        """Words that need not survive, though no user has plainly deleted them."""
        self.may_return: set[str] = set()
        """Words that may stand, though a user has deleted them."""
        self.chosen: set[str] = set()
        """The words of the sides that were kept when conflicts were resolved."""
        self.forgotten: set[str] = set()
        self._simulation = simulation
        self._units: dict[str, str | None] = {}
        self._parents = defaultdict[str, set[str]](set)
        self._sights = defaultdict[SimulatedDevice, Sight](Sight)
        self._heard = defaultdict[SimulatedDevice, int](int)
        self._unread = defaultdict[SimulatedDevice, list[Save]](list)
        self._restored_rounds: dict[SimulatedDevice, int] = {}  # of the backups, until all next agree
        simulation.taps.append(self._hear)

    def mint(self, unit: str | None = None) -> str:
        self._units[new := word(len(self._units))] = unit
        return new

    def follow(self, device: SimulatedDevice, original: SimulatedDevice | None = None) -> None:
        device.folder.volume.on_change.append(partial(self._watch, device))
        device.on_start.append(partial(self._note_start, device))
        if original:
            self._hear(original, device, b"")
            self._sights[device] = deepcopy(self._sights[original])
            self._unread[device] = self._unread[original][:]
            if original in self._restored_rounds:
                self._restored_rounds[device] = self._restored_rounds[original]
        self._note_start(device)
        for path in device.folder.files():
            self._watch(device, path)

    def read(self, device: SimulatedDevice, path: str, content: bytes | None) -> Reading:
        read_round = self._restored_rounds.get(device, self.round)
        return Reading(device, path, content, read_round, frozenset(self._sights[device].overwritten))

    def save(self, reading: Reading, saved: bytes | None) -> Save:
        """A change that leaves no doubt about what it was made from. None deletes the file."""
        device, path, seen = reading.device, reading.path, reading.content
        before, after = set(words_in(seen)), set(words_in(saved))
        knows = {self.authors[each] for each in before}
        save = Save(
            device,
            path,
            self._simulation.now_s,
            self.round,
            reading.round,
            bit=1 << len(self.saves),
            knows=knows.union(*(known.knows for known in knows)),
            may_know=self._heard[device],
            found=seen,
            added=after - self.authors.keys(),
            removed=before - after,
            put_back=(after - before) & self.authors.keys(),
            deletes_file=saved is None,
        )
        self.saves.append(save)
        self.authors |= dict.fromkeys(save.added, save)
        self._heard[device] |= save.bit
        self._sights[device].own |= before ^ after
        self._sights[device].refused -= save.put_back
        if family_of(path) == OUTLINE:
            for child, parent in parents_in(saved).items() - parents_in(seen).items():
                self._parents[child].add(parent)
        for earlier in self._unread_at(device, path) if save.deletes_file else ():
            earlier.deletion = earlier.deletion or save
        self._unread[device].append(save)
        return save

    def overwrite(self, reading: Reading, found: bytes | None, saved: bytes) -> Save:
        """A program is about to save a whole file over `found`, and tells nobody what it read."""
        device, path, now_s = reading.device, reading.path, self._simulation.now_s
        sight, seen = self._sights[device], set(words_in(reading.content))
        changed_since = seen.symmetric_difference(words_in(found))
        dropped, revived = changed_since - seen - set(words_in(saved)), changed_since & seen & set(words_in(saved))
        local = set(sight.own)
        earlier = self._unread_at(device, path)
        save = self.save(reading, saved)
        save.found, save.reverted = found, revived & local
        self.may_go |= dropped & local
        # The node reads some of the saves in a row as one.
        for first in [*earlier, save]:
            guess = sight.guess(path, first.found, saved, now_s)
            save.guess.may_go |= guess.may_go
            save.guess.may_stay |= guess.may_stay
            save.guess.may_return |= guess.may_return
        # To the node this is a second try at what it took for a stale save.
        save.guess.may_go |= dropped & reading.overwritten
        save.guess.may_return |= revived & reading.overwritten
        sight.overwritten |= dropped | revived
        return save

    def note_written(self, save: Save) -> None:
        """The folder shows the save, whose words did not arrive from elsewhere."""
        for each in save.added:
            self._sights[save.device].arrivals_s.pop(each, None)

    def unread(self, device: SimulatedDevice) -> list[Save]:
        """Saves that the device's node may not have recorded yet."""
        return self._unread[device]

    def note_restore(self, device: SimulatedDevice, backup_round: int) -> None:
        self._restored_rounds[device] = backup_round
        self._sights[device].refused.clear()

    def note_what_is_read(self) -> None:
        for device, unread in self._unread.items():
            if unread and is_idle(device):
                self._note_read(
                    device, [save for save in unread if self._simulation.now_s - save.at_s >= READ_WITHIN_S]
                )

    def note_agreement(self) -> None:
        """Every device has everything, so all later saves follow all earlier ones."""
        self.round += 1
        self._restored_rounds.clear()
        for device, unread in self._unread.items():
            self._note_read(device, unread[:])

    def faults(self, files: Mapping[str, bytes], listed: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each broken promise, with the word that shows it. `listed` are the words of the open conflicts."""
        counts = {path: Counter(words_in(content)) for path, content in files.items()}
        present = set(listed).union(*counts.values())
        for each, author in sorted(self.authors.items()):
            if each not in present and not self._may_be_gone(each):
                yield "Lost edit", f"{each}, saved to {author.path} on {author.device.name}, is in no file or conflict"
        for path, count in counts.items():
            self.may_return |= count.keys() & listed  # its owner is told, and decides
            for each, times in count.items():
                if family_of(self.authors[each].path) != family_of(path):
                    yield "Stray edit", f"{each} of {self.authors[each].path} is in {path}"
                if times > 1:
                    yield "Doubled edit", f"{each} stands {times} times in {path}"
                if removal := next(filter(partial(self._forbids, each, path), self.saves), None):
                    yield "Undone deletion", f"{each} is in {path}, though {removal.device.name} deleted it"
            if family_of(path) == OUTLINE:
                yield from self._strayed_children(path, files[path], listed)

    def _may_be_gone(self, each: str) -> bool:
        if each in self.may_go or self.authors[each].is_doubtful or each in self.forgotten:
            return True
        if (unit := self._units[each]) and any(self._units[other] == unit for other in self.forgotten):
            return True
        removals = (save for save in self.saves if each in save.removed and not save.is_undone)
        return any(not save.moved_to or save.is_doubtful for save in removals) or any(
            each in save.guess.may_go or (each in save.put_back and save.is_doubtful) for save in self.saves
        )

    def _forbids(self, each: str, path: str, removal: Save) -> bool:
        if each not in removal.removed or removal.is_doubtful or each in self.may_return:
            return False
        if removal.is_resolution and each in self.chosen:
            return False  # another device has chosen the other side
        for save in self.saves:
            is_written_again = each in save.put_back or each in save.reverted or each in save.guess.may_return
            if is_written_again and save.may_follow(removal):
                return False
            if each in save.guess.may_stay and (save is removal or save.may_follow(removal)):
                return False
        author = self.authors[each]
        # A word comes with the move itself, or with a late edit at the old path that follows it.
        moves_here = [save for save in self.saves if save.moved_to == path and each in save.removed]
        has_followed = any(save.moved_to == path and save.path == author.path for save in self.saves)
        if removal.path != path and (removal.moved_to or moves_here or has_followed or author.path == path):
            return False  # a move makes a copy, and each copy has its own fate
        if len(moves_here) > 1:
            return False
        if not (deletion := removal if removal.deletes_file else removal.deletion):
            return True
        # An edit beats a concurrent deletion, and keeps the whole file.
        edits = (save for save in self.saves if family_of(save.path) == family_of(path) and not save.deletes_file)
        return all(deletion.follows(edit) or edit.follows(deletion) for edit in edits)

    def _strayed_children(self, path: str, content: bytes, listed: Collection[str]) -> Iterator[tuple[str, str]]:
        if any(family_of(self.authors[each].path) == OUTLINE and not self._parents[each] for each in self.forgotten):
            return  # a forget takes a parent's line, and leaves its children
        for child, parent in parents_in(content).items():
            if child in listed:
                self._parents[child].add(parent)
            elif parent not in self._parents[child]:
                yield "Wrong parent", f"{child} is under {parent} in {path}, not under {min(self._parents[child])}"

    def _unread_at(self, device: SimulatedDevice, path: str) -> list[Save]:
        return [save for save in self._unread[device] if save.path == path]

    def _note_read(self, device: SimulatedDevice, saves: list[Save]) -> None:
        for save in saves:
            self._unread[device].remove(save)
            self._sights[device].refused |= save.guess.may_stay & save.removed

    def _note_start(self, device: SimulatedDevice) -> None:
        self._sights[device].started_s = self._simulation.now_s
        # A node that was cut off in the middle of a write cannot tell a deletion since from a lost rename.
        if device.store.connection.execute("SELECT 1 FROM notes WHERE shelf = 'journal'").fetchone():
            for save in self._unread[device]:
                self.may_return |= save.removed if save.deletes_file else set()

    def _hear(self, sender: SimulatedDevice, receiver: SimulatedDevice, data: bytes) -> None:
        self._heard[receiver] |= self._heard[sender]

    def _watch(self, device: SimulatedDevice, path: str) -> None:
        is_synced = not is_under(path, MARKER) and not path.endswith(".tmp")
        if is_synced and (inode := device.folder.volume.inodes.get(path)):
            self._sights[device].show(path, inode.content, self._simulation.now_s)


def is_idle(device: SimulatedDevice) -> bool:
    """Whether its node runs unhindered, and has nothing left to do."""
    if not (process := device.process) or not device.is_watching or device.folder.is_unplugged or device.store.is_full:
        return False
    mirror = process.engine.mirror
    return process.is_settled and not process.engine.store_problem and not (mirror and mirror.problems())
