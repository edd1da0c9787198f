"""Deciding what to do about a save that removes or reverts what others wrote.

A save is trusted only as far as it shows that its writer saw the change. How long ago the file was read is unknown,
and that it was read proves nothing, because indexers read it at every change.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from soulchain_crdt.stale.candidates import Candidate, candidates
from soulchain_crdt.stale.comparison import Comparison, Fate
from soulchain_crdt.stale.steps import Source, Step, fingerprint
from soulchain_crdt.stale.tokens import key_of, seems_made_apart, telling_tokens, tokens_of

BY_CHANCE_MAX = 1
"""Two writers may well add one line that is the same."""
BY_TEMPLATE_MAX = 6
"""Two runs of one program may add this many. A save with more evidence was made by someone who saw the change."""


@dataclass(frozen=True)
class Verdict:
    """Versions are named by the index of the step that followed them."""

    origin: int | None = None
    """The older version to record the save against, which keeps all that came since."""
    disputed: int | None = None
    """A still older one that the save may have come from. It is applied, and what that costs is a conflict."""
    is_rewrite: bool = False
    """Whether all that is disputed was rewritten on both sides."""
    reverted: int | None = None
    """Another that it may have come from, against which it would undo other changes. That is a conflict too."""
    undone: int | None = None
    """The one that it seems to go back to, with no edit of its own. That may be meant or not."""

    def without_origin(self) -> "Verdict":
        """Apply the save, and list what its origin would have kept."""
        if self.disputed is None:
            return Verdict(disputed=self.origin)
        return Verdict(disputed=self.disputed, reverted=self.origin)


def judge(
    path: str,
    current: str,
    saved: str,
    steps: Sequence[Step],
    first_recent: int,
    protected: Collection[Source],
    known: Collection[bytes],
) -> Verdict:
    """`steps` lead up to `current`. Those from `first_recent` on are new enough that a doubt should keep both.

    `known` are the fingerprints of tokens that the writer may have had without seeing any step.
    """
    comparison = Comparison(path, current, saved, frozenset(known))
    if not comparison.removed and not _were_removed((comparison.new[n] for n in comparison.added), steps, protected):
        return Verdict()  # which spares an ordinary append the walk
    found = [
        each for each in candidates(comparison, steps, protected) if each.harm or (each.misplaced and not each.evidence)
    ]
    later = [each for each in found if each.source != "first sync"]
    verdict = _verdict(comparison, later, len(steps), first_recent)
    if len(later) == len(found):
        return verdict
    # A program that found no file before the first sync makes its own. Most saves are edits, so none is held back.
    weighed = (each.harm for each in later if each.index in (verdict.origin, verdict.disputed, verdict.undone))
    harm = (whole := found[-1]).harm - max(weighed, default=0)
    if harm <= 0 or not _is_doubtful(whole, first_recent):
        return verdict
    is_made_apart = seems_made_apart(path, current, saved)
    if whole.has_own_edits and (is_made_apart or harm > max(whole.shared, 1)):
        return replace(verdict, disputed=whole.index, is_rewrite=False)
    may_be_made_apart = is_made_apart or (whole.has_own_edits and whole.evidence <= BY_CHANCE_MAX)
    return Verdict(undone=whole.index) if may_be_made_apart and verdict == Verdict() else verdict


def _verdict(comparison: Comparison, found: Sequence[Candidate], step_count: int, first_recent: int) -> Verdict:
    unproven = [each for each in found if each.evidence <= BY_CHANCE_MAX]
    best, recent = _best(unproven), _best(each for each in unproven if each.index >= first_recent)
    if best and (not best.has_own_edits or (best.evidence and not comparison.added)):
        # Lines that came at different times are less likely to be removed together, than to be missing from a copy.
        if best.steps_undone > 1:
            return Verdict(disputed=best.index)
        return Verdict(undone=step_count - 1 if best.evidence else best.index)
    origin = recent if recent and recent.harm + recent.misplaced > recent.rewritten + recent.reworded else None
    doubted = [
        each for each in found if each.source == "peer" and each.has_own_edits and _is_doubtful(each, first_recent)
    ]
    if origin:
        doubted = [each for each in doubted if each.harm > origin.harm or each.first_lost < origin.index]
    reverted = None
    if (doubtful := _best(doubted)) and not origin:
        reverted = _best(
            each for each in doubted if each.revived > doubtful.revived or each.first_lost < doubtful.index
        )
    return Verdict(
        origin=origin.index if origin else None,
        disputed=doubtful.index if doubtful else None,
        is_rewrite=doubtful is not None and 0 < doubtful.harm == doubtful.rewritten,
        reverted=reverted.index if reverted else None,
    )


def _is_doubtful(candidate: Candidate, first_recent: int) -> bool:
    if candidate.index >= first_recent:
        return candidate.evidence <= BY_TEMPLATE_MAX
    return candidate.shared <= BY_CHANCE_MAX and candidate.harm + candidate.misplaced > candidate.reworded


def _best(found: Iterable[Candidate]) -> Candidate | None:
    """The newest of those that explain most."""
    return max(found, key=_rank, default=None)


def _rank(each: Candidate) -> tuple[int, ...]:
    """Counts, times and moods change with every save and recur, so they decide only where nothing else does."""
    harm = each.harm - each.by_chance - each.reset, each.harm, each.lost
    return *harm, -max(each.rewritten - each.reset, 0), each.misplaced, -each.evidence, -each.unexplained


def has_seen_too_much(path: str, older: str, current: str, saved: str, known: Collection[bytes]) -> bool:
    """Whether the save has more of what came since `older` than chance explains, whatever the steps between did.

    The `known` tokens count only if it lacks others of them.
    """
    comparison, had = Comparison(path, current, saved, frozenset(known)), set(tokens_of(path, older))
    new, keys = (n for n, token in enumerate(comparison.old) if token not in had), set(map(key_of, had))
    came = [n for n in new if comparison.is_telling(n, is_rewrite=key_of(comparison.old[n]) in keys)]
    shared = {n for n in came if comparison.fate(n) is Fate.KEPT}
    if not comparison.added:
        return bool(shared)  # its writer has thought of nothing, so nothing is there by chance
    if not any(comparison.is_known(n) for n in came if n not in shared):
        shared = {n for n in shared if not comparison.is_known(n)}
    return len(shared) > BY_CHANCE_MAX


def brings_back(path: str, current: str, saved: str, steps: Sequence[Step]) -> bool:
    """Whether the save may revert a removal that a peer made in one of these steps."""
    return _were_removed(telling_tokens(path, saved) - telling_tokens(path, current), steps, ["peer"])


def _were_removed(tokens: Iterable[str], steps: Sequence[Step], by: Collection[Source]) -> bool:
    """Whether any of them was."""
    replaced = b"".join(splice.replaced for step in steps if step.remover in by for splice in step.splices)
    return bool(replaced) and any(fingerprint(token) in replaced for token in tokens)
