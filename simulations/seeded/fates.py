"""Where each word may be in the end. docs/internals/simulator.md lists every tolerated outcome, with its reason."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from math import inf

from simulations.seeded.contents import OUTLINE, family_of, name_of, words_in
from simulations.seeded.model import Model
from simulations.seeded.outlines import parents_in
from simulations.seeded.saves import Save
from simulations.seeded.sights import Guess

Fault = tuple[str, str]
"""A broken promise, and what shows it."""


def faults(model: Model, files: Mapping[str, bytes], listed: Collection[str]) -> Iterator[Fault]:
    """`listed` are the words of the open conflicts."""
    counts = {path: Counter(words_in(content)) for path, content in files.items()}
    present = set(listed).union(*counts.values())
    for each, author in sorted(model.authors.items()):
        if each not in present and not _may_be_gone(model, each):
            yield "Lost edit", f"{each}, saved to {author.path} on {author.device.name}, is in no file or conflict"
    for path, count in counts.items():
        for each, times in count.items():
            if family_of(model.authors[each].path) != family_of(path):
                yield "Stray edit", f"{each} of {model.authors[each].path} is in {path}"
            if times > 1 and not _may_be_doubled(model, each):
                yield "Doubled edit", f"{each} stands {times} times in {path}"
            for save in model.saves:
                if (
                    each in save.removed
                    and each not in listed
                    and _reaches(model, save, path)
                    and _holds(model, save, each)
                ):
                    yield "Undone deletion", f"{each} is in {path}, though {save.device.name} deleted it"
        if name_of(path) == OUTLINE:
            yield from _strayed_children(model, path, files[path], listed)


def _may_be_gone(model: Model, each: str) -> bool:
    if each in model.may_go or each in model.forgotten or model.authors[each].is_doubtful:
        return True
    if (unit := model.units[each]) and any(model.units[other] == unit for other in model.forgotten):
        return True
    if _is_superseded(model, each):
        return True
    return any(
        (each in save.removed and not save.is_undone and (not save.moved_to or save.is_doubtful))
        or (each in save.put_back and save.is_doubtful)
        or each in _told(model, save).may_go
        for save in model.saves
    )


def _is_superseded(model: Model, each: str) -> bool:
    """Whether it is a version of a binary file or of a value, and its own device has written another."""
    author, place = model.authors[each], model.places.get(each)
    rivals = (model.authors[other] for other, at in model.places.items() if at == place and other != each)
    writers = [author, *(save for save in model.saves if save.is_resolution and each in save.put_back)]
    return any(
        model.keys[save.device] == model.keys[writer.device] and not writer.follows(save)
        for save in rivals
        for writer in writers
    )


def _may_be_doubled(model: Model, each: str) -> bool:
    if model.authors[each].is_read_twice:
        return True  # two devices have each recorded it
    if any(save.moved_from and save.is_read_twice and each in words_in(save.found) for save in model.saves):
        return True  # or the file that it came in
    return each in model.may_double or any(each in _told(model, save).may_double for save in model.saves)


def _told(model: Model, save: Save) -> Guess:
    """A node may guess wrongly only if it says that it has guessed."""
    return save.guess if model.guessed_s.get(family_of(save.path), -inf) >= save.at_s else Guess()


def _reaches(model: Model, removal: Save, path: str) -> bool:
    """Whether it was made at this path, or to the file that has since been moved here."""
    if removal.path == path:
        return True
    if removal.moved_to or family_of(path) in model.folded:
        return False
    moves = [save for save in model.saves if save.moved_to == path]
    return bool(moves) and all(
        _is_clear(move) and not removal.may_follow(move) and _reaches(model, removal, move.path) for move in moves
    )


def _is_clear(move: Save) -> bool:
    return not (move.is_unclear or move.is_doubtful or move.is_read_twice)


def _holds(model: Model, removal: Save, each: str) -> bool:
    """Whether nothing that a user did excuses the word's return."""
    if removal.is_doubtful or removal.is_held or _may_be_doubled(model, each):
        return False
    if model.listed_s.get(each, -inf) >= removal.at_s:
        return False  # its owner was told, and has left it there
    if removal.is_resolution and each in model.chosen:
        return False  # another device has chosen the other side
    for save in model.saves:
        is_written_again = each in save.put_back or each in save.reverted or each in _told(model, save).may_return
        if is_written_again and save.may_follow(removal):
            return False
        if each in save.reverted and _has_removed(model, save, each):
            return False  # to its node, that wrote the word anew
        if each in _told(model, save).may_stay and (save is removal or save.may_follow(removal)):
            return False
        if each in _told(model, save).may_stay and save.device is removal.device and not _is_found(removal, each):
            return False  # the line had not come back yet, so the disk shows no second removal
    if not (deletion := removal if removal.deletes_file else removal.deletion):
        return True
    # An edit beats a concurrent deletion, and keeps the whole file.
    edits = (save for save in model.saves if family_of(save.path) == family_of(removal.path) and _is_edit(save))
    return all(deletion.follows(edit) or edit.follows(deletion) for edit in edits)


def _is_found(save: Save, each: str) -> bool:
    return each in words_in(save.found)


def _has_removed(model: Model, save: Save, each: str) -> bool:
    """Whether an earlier save on the same device removed the word."""
    return any(other.device is save.device and other.bit < save.bit and each in other.removed for other in model.saves)


def _is_edit(save: Save) -> bool:
    is_move = save.moved_from is not None and _is_clear(save.moved_from)
    return not ((save.creates_file and not save.is_read_twice) or save.deletes_file or is_move)


def _strayed_children(model: Model, path: str, content: bytes, listed: Collection[str]) -> Iterator[Fault]:
    if any(name_of(model.authors[each].path) == OUTLINE and not model.parents[each] for each in model.forgotten):
        return  # a forget takes a parent's line, and leaves its children
    for child, parent in parents_in(content).items():
        if child in listed or child in model.listed_s:
            model.parents[child].add(parent)
        elif not any(_are_one(model, parent, each) for each in _parents_of(model, child)):
            yield "Wrong parent", f"{child} is under {parent} in {path}, not under {min(model.parents[child])}"


def _parents_of(model: Model, child: str) -> set[str]:
    versions = [child]
    for each in versions:
        versions += model.rewrites[each].difference(versions)
    return set[str]().union(*(model.parents[each] for each in versions))


def _are_one(model: Model, person: str, other: str) -> bool:
    """Whether their lines may pass for versions of one line."""
    if person == other or other in model.replaced[person] or person in model.replaced[other]:
        return True
    are_listed = all(not model.words_of[each].isdisjoint(model.listed_s) for each in (person, other))
    return are_listed and not model.replaced[person].isdisjoint(model.replaced[other])
