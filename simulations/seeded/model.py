"""What users wrote and knew, and from that what the files may hold in the end.

The model never looks at a record or a document, and merges nothing. It sees what a user sees, and which devices have
exchanged bytes. Every outcome that it tolerates is listed in docs/simulator.md with its reason.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf

from simulations.seeded.contents import family_of, word, words_in
from soulchain.folder.paths import MARKER, is_under
from soulchain.testing import SimulatedDevice, Simulation

STALE_WINDOW_S = 10.0  # the design's figure, and so not imported
READ_WITHIN_S = 1.0


@dataclass(eq=False)
class Save:
    """One write, move or deletion by a user."""

    device: SimulatedDevice
    path: str
    at_s: float
    round: int
    read_round: int  # in which its author last had the file as the soul has it
    knows: set["Save"]  # those that it was certainly made after
    content: bytes
    added: set[str]
    removed: set[str]
    deletes_file: bool
    fresh: set[str]  # words that had only just arrived, so that it could pass for a save from a stale read
    moved_to: str = ""
    deletion: "Save | None" = None  # of its file, if that came before the node had read this save
    is_doubtful: bool = False  # it may never have been recorded, or gone down with its device
    is_read_twice: bool = False  # it was copied before it was read, so two devices may each record it

    def follows(self, other: "Save") -> bool:
        return not other.is_read_twice and (other.round < self.read_round or other in self.knows)


@dataclass
class _Sight:
    """What one device has had of the words."""

    heard: set[str] = field(default_factory=set)  # all that can have reached it
    shown: dict[str, set[str]] = field(default_factory=dict)  # by path, as of when there last was a file
    arrivals_s: dict[str, float] = field(default_factory=dict)  # when each last came into a file
    unread: list[Save] = field(default_factory=list)
    restored_round: int | None = None  # of the backup that it has gone back to, until all next agree


class Model:
    def __init__(self, simulation: Simulation) -> None:
        self.round = 0
        self.saves: list[Save] = []
        self.authors: dict[str, Save] = {}
        self.may_go: set[str] = set()
        """Words that need not survive, though no user has plainly deleted them."""
        self.may_return: set[str] = set()
        """Words that a user has written a second time."""
        self.forgotten_in: set[str] = set()
        """The families of files from which something was forgotten."""
        self._simulation = simulation
        self._slots: dict[str, str | None] = {}
        self._sights = defaultdict[SimulatedDevice, _Sight](_Sight)
        simulation.taps.append(self._hear)

    def mint(self, slot: str | None) -> str:
        self._slots[new := word(len(self._slots))] = slot
        return new

    def follow(self, device: SimulatedDevice, original: SimulatedDevice | None = None) -> None:
        device.folder.volume.on_change.append(partial(self._watch, device))
        device.on_start.append(partial(self.doubt_deletions, device))
        if original:
            self._hear(original, device, b"")

    def save(
        self, device: SimulatedDevice, path: str, seen: bytes | None, saved: bytes | None, read_round: int | None = None
    ) -> Save:
        """A user who had read `seen` wrote `saved`. None stands for no file."""
        sight, now_s = self._sights[device], self._simulation.now_s
        before, after = set(words_in(seen)), set(words_in(saved))
        usual_round = self.round if sight.restored_round is None else sight.restored_round
        knows = {self.authors[each] for each in before}
        save = Save(
            device,
            path,
            now_s,
            self.round,
            usual_round if read_round is None else read_round,
            knows.union(*(known.knows for known in knows)),
            content=saved or b"",
            added=after - self.authors.keys(),
            removed=before - after,
            deletes_file=saved is None,
            fresh={each for each in before if now_s - sight.arrivals_s.get(each, -inf) <= STALE_WINDOW_S},
        )
        self.saves.append(save)
        self.authors |= dict.fromkeys(save.added, save)
        self.may_go |= self._rivals_of(save.removed, sight.heard, path)
        sight.heard |= save.added
        for earlier in sight.unread if save.deletes_file else ():
            if earlier.path == path and not earlier.deletion:
                earlier.deletion = save
        sight.unread.append(save)
        if read_round is None and not self._may_lack_a_base(save):
            sight.arrivals_s |= dict.fromkeys(save.added, -inf)
        return save

    def forget(self, each: str) -> None:
        """Its line goes, which in prose has other words too, and so may the rivals of its value."""
        family = family_of(self.authors[each].path)
        self.may_go |= {each} | self._rivals_of({each}, set(self.authors), self.authors[each].path)
        self.forgotten_in.add(family)

    def doubt_deletions(self, device: SimulatedDevice) -> None:
        """A node that was cut off in the middle of a write cannot tell a deletion since from a lost rename."""
        if device.store.connection.execute("SELECT 1 FROM notes WHERE shelf = 'journal'").fetchone():
            for save in self.unread(device):
                self.may_return |= save.removed if save.deletes_file else set()

    def unread(self, device: SimulatedDevice) -> list[Save]:
        """Saves that the device's node may not have recorded yet."""
        return self._sights[device].unread

    def note_restore(self, device: SimulatedDevice, backup_round: int) -> None:
        self._sights[device].restored_round = backup_round

    def note_what_is_read(self) -> None:
        for device, sight in self._sights.items():
            if sight.unread and is_idle(device):
                sight.unread = [save for save in sight.unread if self._simulation.now_s - save.at_s < READ_WITHIN_S]

    def note_agreement(self) -> None:
        """Every device has everything, so all later saves follow all earlier ones."""
        self.round += 1
        for sight in self._sights.values():
            sight.unread.clear()
            sight.restored_round = None

    def faults(self, files: Mapping[str, bytes], in_conflicts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each broken promise, with the word that shows it."""
        counts = {path: Counter(words_in(content)) for path, content in files.items()}
        present = set(in_conflicts).union(*counts.values())
        removed = set[str]().union(*(save.removed for save in self.saves if not save.moved_to or save.is_doubtful))
        for each, author in sorted(self.authors.items()):
            if family_of(author.path) in self.forgotten_in & {"story.md"}:
                continue
            if each not in present and each not in removed and each not in self.may_go and not author.is_doubtful:
                yield "Lost edit", f"{each}, saved to {author.path} on {author.device.name}, is in no file or conflict"
        for path, count in counts.items():
            for each, times in count.items():
                if family_of(self.authors[each].path) != family_of(path):
                    yield "Stray edit", f"{each} of {self.authors[each].path} is in {path}"
                if each in self.may_return or self.authors[each].is_read_twice:
                    continue
                if times > 1:
                    yield "Doubled edit", f"{each} stands {times} times in {path}"
                if removal := next(filter(partial(self._forbids, each, path), self.saves), None):
                    yield "Undone deletion", f"{each} is in {path}, though {removal.device.name} deleted it"

    def _may_lack_a_base(self, save: Save) -> bool:
        """A forget erases the versions that a stale save could have come from. What such a save adds then arrives."""
        if family_of(save.path) not in self.forgotten_in:
            return False
        arrivals_s = self._sights[save.device].arrivals_s
        others = (each for each in arrivals_s.keys() - save.added if self.authors[each].path == save.path)
        return any(save.at_s - arrivals_s[each] <= STALE_WINDOW_S for each in others)

    def _forbids(self, each: str, path: str, removal: Save) -> bool:
        if each not in removal.removed or removal.is_doubtful:
            return False
        author = self.authors[each]
        # A word comes with the move itself, or with a late edit at the old path that follows it.
        moves_here = [save for save in self.saves if save.moved_to == path and each in save.removed]
        has_followed = any(save.moved_to == path and save.path == author.path for save in self.saves)
        if removal.path != path and (removal.moved_to or moves_here or has_followed or author.path == path):
            return False  # a move makes a copy, and each copy has its own fate
        if len(moves_here) > 1:
            return False
        if not removal.deletes_file and each in removal.fresh:
            return False
        if not (deletion := removal if removal.deletes_file else removal.deletion):
            return True
        # An edit beats a concurrent deletion, and keeps the whole file.
        edits = (save for save in self.saves if family_of(save.path) == family_of(path) and not save.deletes_file)
        return all(deletion.follows(edit) or edit.follows(deletion) for edit in edits)

    def _rivals_of(self, removed: set[str], heard: set[str], path: str) -> set[str]:
        """Replacing a value settles its conflict, with all the rivals that the device has."""
        slots = {self._slots[each] for each in removed} - {None}
        rivals = {each for each in heard if self._slots[each] in slots} - removed
        return {each for each in rivals if family_of(self.authors[each].path) == family_of(path)}

    def _hear(self, sender: SimulatedDevice, receiver: SimulatedDevice, data: bytes) -> None:
        self._sights[receiver].heard |= self._sights[sender].heard

    def _watch(self, device: SimulatedDevice, path: str) -> None:
        is_synced = not is_under(path, MARKER) and not path.endswith(".tmp")
        if is_synced and (inode := device.folder.volume.inodes.get(path)):
            sight, shown = self._sights[device], set(words_in(inode.content))
            sight.arrivals_s |= dict.fromkeys(shown - sight.shown.get(path, set()), self._simulation.now_s)
            sight.shown[path] = shown


def is_idle(device: SimulatedDevice) -> bool:
    """Whether its node runs unhindered, and has nothing left to do."""
    if not (process := device.process) or not device.is_watching or device.folder.is_unplugged or device.store.is_full:
        return False
    mirror = process.engine.mirror
    return process.is_settled and not process.engine.store_problem and not (mirror and mirror.problems())
