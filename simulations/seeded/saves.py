"""One user's change to one file, with what its author had read and can have known."""

from dataclasses import dataclass, field

from simulations.seeded.sights import Guess
from soulchain.testing import SimulatedDevice


@dataclass(frozen=True)
class Reading:
    """A file as a user read it. None stands for no file."""

    device: SimulatedDevice
    path: str
    content: bytes | None
    round: int  # in which the device last had the file as the soul has it
    save_count: int = 0  # how many saves had been made anywhere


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
    creates_file: bool
    deletes_file: bool
    reverted: set[str] = field(default_factory=set)  # removals on its own device, which it has overwritten
    guess: Guess = field(default_factory=Guess)
    moved_to: str = ""
    moved_from: "Save | None" = None
    is_new_inode: bool = False  # it was saved by a rename, or by deleting and recreating
    is_unclear: bool = False  # a move that the node may not see as one
    deletion: "Save | None" = None  # of its file, if that came before the node had read this save
    is_held: bool = False  # its node took the loss of the file for a wipe, and asked the user
    is_resolution: bool = False
    is_undone: bool = False  # its author has put back what it removed
    is_doubtful: bool = False  # it may never have been recorded, or gone down with its device
    is_read_twice: bool = False  # it was copied before it was read, so two devices may each record it

    def follows(self, other: "Save") -> bool:
        return not other.is_read_twice and (other.round < self.read_round or other in self.knows)

    def may_follow(self, other: "Save") -> bool:
        return bool(self.may_know & other.bit)
