"""What users wrote and knew. `fates.py` tells from that what the files may hold in the end.

The model never looks at a record, and merges nothing. It sees what a user sees, and which devices have
exchanged bytes.
"""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from functools import partial

from simulations.seeded.contents import OUTLINE, family_of, keys_in, name_of, word, words_in
from simulations.seeded.outlines import descriptions_in, parents_in, people_in
from simulations.seeded.saves import Reading, Save
from simulations.seeded.sights import Sight
from soulchain.base.events import Event
from soulchain.base.soul_paths import inner_of, is_under
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.replica.saves.guesses import GUESSED
from soulchain.testing import SimulatedDevice, Simulation

READ_WITHIN_S = 1.0


class Model:
    def __init__(self, simulation: Simulation) -> None:
        self.round = 0
        self.saves: list[Save] = []
        self.authors: dict[str, Save] = {}
        self.may_go: set[str] = set()
        """Words that need not survive, though no user has plainly deleted them."""
        self.listed_s: dict[str, float] = {}
        """When each word was last seen in a listed conflict."""
        self.guessed_s: dict[str, float] = {}
        """When a node last told its user that it had guessed about a save, by the family of the file."""
        self.chosen: set[str] = set()
        """The words of the sides that were kept when conflicts were resolved."""
        self.forgotten: set[str] = set()
        self.folded: set[str] = set()
        """The families of files whose history a checkpoint or a forget has replaced."""
        self.purged: set[str] = set()
        """Those of them in which a forget has also left no trace of what was removed."""
        self.keys: dict[SimulatedDevice, str] = {}
        """A clone has the key of its original."""
        self.units: dict[str, str | None] = {}
        self.places: dict[str, tuple[str, str]] = {}
        """For the words of which a file holds one at a time, the family and the key."""
        self.parents = defaultdict[str, set[str]](set)
        """The people under whom users have put each child of the outline."""
        self.rewrites = defaultdict[str, set[str]](set)
        """For each child, those whose place it took. It follows where others have moved them."""
        self.may_double: set[str] = set()
        """Words that the owner has brought back beside a copy, by choosing the version that a save had overwritten."""
        self.replaced = defaultdict[str, set[str]](set)
        """For each person, those that had gone from the file when it came, and of whom it may seem a rewrite."""
        self.words_of = defaultdict[str, set[str]](set)
        """The words that each person's own line has had."""
        self._simulation = simulation
        self._sights = defaultdict[SimulatedDevice, Sight](Sight)
        self._own = defaultdict[SimulatedDevice, set[str]](set)  # the words that its programs wrote or removed
        self._guess_ids = set[str]()
        self._heard = defaultdict[SimulatedDevice, int](int)
        self._unread = defaultdict[SimulatedDevice, list[Save]](list)
        self._restored_rounds: dict[SimulatedDevice, int] = {}  # of the backups, until all next agree
        simulation.taps.append(self._hear)

    def mint(self, unit: str | None = None) -> str:
        self.units[new := word(len(self.units))] = unit
        return new

    def follow(self, device: SimulatedDevice, original: SimulatedDevice | None = None) -> None:
        device.folder.volume.on_change.append(partial(self._watch, device))
        device.on_start.append(partial(self._note_start, device))
        self.keys[device] = self.keys[original] if original else device.name
        if original:
            self._hear(original, device, b"")
            self._sights[device] = deepcopy(self._sights[original])
            self._own[device] = set(self._own[original])
            self._unread[device] = self._unread[original][:]
            if original in self._restored_rounds:
                self._restored_rounds[device] = self._restored_rounds[original]
        self._note_start(device)
        for path in device.folder.files():
            self._watch(device, path)

    def read(self, device: SimulatedDevice, path: str, content: bytes | None) -> Reading:
        read_round = self._restored_rounds.get(device, self.round)
        return Reading(device, path, content, read_round, len(self.saves))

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
            creates_file=seen is None,
            deletes_file=saved is None,
        )
        self._note_holds(device)
        self._note_own_checkpoint(device, path)
        save.creates_file &= not any(each.is_held and each.path == path for each in self._saves_of(device))
        save.creates_file &= not any(each.deletes_file for each in self._unread_at(device, path))  # it never went
        self.saves.append(save)
        self._note_holds(device)
        self.authors |= dict.fromkeys(save.added, save)
        self.places |= {each: (family_of(path), key) for each, key in keys_in(path, saved).items()}
        self._heard[device] |= save.bit
        self._own[device] |= before ^ after
        if name_of(path) == OUTLINE:
            for child, parent in parents_in(saved).items() - parents_in(seen).items():
                self.parents[child].add(parent)
            for person, each in descriptions_in(saved):
                self.words_of[person].add(each)
            self._note_newcomers(device, seen, saved)
        for earlier in self._unread_at(device, path):
            if save.deletes_file:
                earlier.deletion = earlier.deletion or save
            if move := earlier if earlier.moved_to else earlier.moved_from:
                move.is_unclear = True
        self._unread[device].append(save)
        return save

    def delete(self, reading: Reading) -> None:
        """What a save replaced goes with the file, if the node never got to read that save."""
        self._drop_what_was_found(self._unread_at(reading.device, reading.path))
        self.save(reading, None)

    def move(self, reading: Reading, to: str) -> None:
        unread = self._unread_at(reading.device, reading.path)
        if any(save.is_new_inode for save in unread):  # the disk then shows a deletion and an unrelated file
            self._drop_what_was_found(unread)
        departure = self.save(reading, None)
        departure.moved_to, departure.is_unclear = to, bool(unread)
        self.save(replace(reading, path=to), reading.content).moved_from = departure

    def overwrite(self, reading: Reading, found: bytes | None, saved: bytes) -> Save:
        """A program is about to save a whole file over `found`, and tells nobody what it read."""
        device, path, now_s = reading.device, reading.path, self._simulation.now_s
        sight, seen = self._sights[device], set(words_in(reading.content))
        changed_since = seen.symmetric_difference(words_in(found))
        dropped, revived = changed_since - seen - set(words_in(saved)), changed_since & seen & set(words_in(saved))
        if not device.is_running:
            sight.started_s = now_s  # its node will judge the save at its next start
        local = set(self._own[device])
        if found is None and any(each.deletes_file and each.path == path for each in self._saves_of(device)):
            local |= revived  # it is a new file, whatever it was made from
        earlier = self._unread_at(device, path)
        save = self.save(reading, saved)
        if name_of(path) == OUTLINE:
            for before in [found, *(first.found for first in earlier)]:
                self._note_newcomers(device, before, saved)
        save.found, save.reverted = found, revived & local
        save.creates_file &= found is None
        for first in earlier:
            first.guess.may_double |= revived  # a guess about that save may be bringing these back too
        # Where its own device's value is a hidden rival, the save may seem to come from before that, and to remove it.
        save.guess.may_go |= (sight.words_of(path) & local & self.places.keys()).difference(words_in(found))
        since = (each for each in self.saves[reading.save_count : -1] if each.path == path)
        self.may_go |= dropped.union(*(each.added for each in since)) & local - set(words_in(saved))
        # The node reads some of the saves in a row as one.
        for first in [*earlier, save]:
            save.guess.include(sight.guess(path, first.found, saved, now_s, is_folded=family_of(path) in self.folded))
        if family_of(path) in self.purged:
            save.guess.may_return |= revived
        return save

    def write_through(self, reading: Reading, saved: bytes) -> None:
        """A program writes through the API, and names the version that it read, which may be gone by now."""
        save, family = self.save(reading, saved), family_of(reading.path)
        self._sights[reading.device].versions[family].append(words_in(saved))  # that program has it, if no file does
        if family in self.folded:
            save.guess.may_stay |= save.removed
        if family in self.purged:
            save.guess.may_return |= set(words_in(saved))

    def note_written(self, save: Save) -> None:
        """The folder shows the save, whose words did not arrive from elsewhere."""
        for each in save.added:
            self._sights[save.device].arrivals_s.pop(each, None)

    def unread(self, device: SimulatedDevice) -> list[Save]:
        """Saves that the device's node may not have recorded yet."""
        return self._unread[device]

    def note_restore(self, device: SimulatedDevice, backup_round: int) -> None:
        self._restored_rounds[device] = backup_round
        self._sights[device].show_only(device.folder.files(), self._simulation.now_s)

    def note_what_is_read(self) -> None:
        for device, unread in self._unread.items():
            self._note_holds(device)
            if unread and is_idle(device):
                unread[:] = [save for save in unread if self._simulation.now_s - save.at_s < READ_WITHIN_S]

    def note_agreement(self) -> None:
        """Every device has everything, so all later saves follow all earlier ones."""
        self.round += 1
        self._restored_rounds.clear()
        self._unread.clear()

    def _saves_of(self, device: SimulatedDevice) -> list[Save]:
        return [save for save in self.saves if self.keys[save.device] == self.keys[device]]

    def _unread_at(self, device: SimulatedDevice, path: str) -> list[Save]:
        return [save for save in self._unread[device] if save.path == path]

    def _drop_what_was_found(self, unread: list[Save]) -> None:
        self.may_go.update(*(words_in(save.found) for save in unread))

    def _note_newcomers(self, device: SimulatedDevice, before: bytes | None, saved: bytes | None) -> None:
        old, new = parents_in(before), parents_in(saved)
        for child in new.keys() - old.keys():
            self.rewrites[child] |= {each for each in old.keys() - new.keys() if old[each] == new[child]}
        for person in people_in(saved) - people_in(before):
            gone = (self._sights[device].people | people_in(before)) - people_in(saved)
            self.replaced[person] |= gone.union(*(self.replaced[each] for each in gone))

    def _note_holds(self, device: SimulatedDevice) -> None:
        mirrors = device.process.core.mounts if device.process else ()
        for path in (path for mirror in mirrors for path in mirror.deletions.held):
            for save in self.saves:
                save.is_held |= (save.device, save.path, save.round) == (device, path, self.round)

    def _note_own_checkpoint(self, device: SimulatedDevice, path: str) -> None:
        """A node folds old history by itself, and to one whose clock has jumped ahead all of it is old."""
        query = "SELECT 1 FROM records WHERE tag = ? AND is_checkpoint"
        tag = device.process and device.process.core.replica.keys.tag(path)
        if tag and device.store.connection.execute(query, [tag]).fetchone():
            self.folded.add(family_of(path))

    def _note_start(self, device: SimulatedDevice) -> None:
        self._sights[device].started_s = self._simulation.now_s
        if device.process:
            device.process.core.events.connect(partial(self._note_event, device, device.process.core))
            self._note_guesses(device.process.core)  # a crash may have come before the event

    def _note_guesses(self, core: SyncCore) -> None:
        for guess in core.saves.guesses.all():
            if guess.id not in self._guess_ids:
                self._guess_ids.add(guess.id)
                self.guessed_s[family_of(guess.path)] = self._simulation.now_s

    def _note_event(self, device: SimulatedDevice, core: SyncCore, event: Event) -> None:
        """Conflicts and notices come and go between two checks, and the API cannot be called within a turn."""
        if event.detail == GUESSED:
            self.guessed_s[family_of(event.path)] = self._simulation.now_s
            self._note_guesses(core)
        elif event.kind in ("deleted", "removed") and not device.folder.exists(event.path):
            self._sights[device].show(event.path, b"", self._simulation.now_s)
        elif event.kind in ("received", "conflict"):
            for conflict in core.replica.open(event.path).document.conflicts():
                sides = (rival.content for rival in conflict.rivals if isinstance(rival.content, bytes))
                self.listed_s |= dict.fromkeys(words_in(b" ".join(sides)), self._simulation.now_s)

    def _hear(self, sender: SimulatedDevice, receiver: SimulatedDevice, data: bytes) -> None:
        self._heard[receiver] |= self._heard[sender]

    def _watch(self, device: SimulatedDevice, path: str) -> None:
        is_synced = not is_under(inner_of(path), MARKER) and not path.endswith(".tmp")
        if is_synced and (inode := device.folder.volume.inodes.get(path)):
            sight = self._sights[device]
            if device.process and device.process.core.saves.is_first_sync and not sight.shows(path):
                sight.first_synced.update(words_in(inode.content))
            sight.show(path, inode.content, self._simulation.now_s)


def is_idle(device: SimulatedDevice) -> bool:
    """Whether its node runs unhindered, and has nothing left to do."""
    if not (process := device.process) or not device.is_watching or device.folder.is_unplugged or device.store.is_full:
        return False
    has_problems = process.core.store_problem or any(mirror.problems() for mirror in process.core.mounts)
    return process.is_settled and not has_problems
