"""Documents on several devices, for the tests of every kind."""

import itertools

from soulchain_crdt import Blob, Document, File, Stamp

_ticks = itertools.count(1)


def as_file(content):
    if isinstance(content, str):
        content = content.encode()
    return File(content) if isinstance(content, bytes | Blob) else content


class Device:
    """Saves anywhere are stamped in the order in which the test makes them."""

    def __init__(self, path="note.md", *versions):
        number = next(_ticks)
        self.path, self.id = path, f"{number:016x}"
        self.document = Document(path, client_id=2**52 + number)
        for version in versions:
            self.save(version)

    def stamp(self):
        return Stamp(1_800_000_000_000 + 10 * next(_ticks), self.id)

    def save(self, content):
        update = self.document.save(as_file(content), self.stamp())
        assert self.document.render() == as_file(content)
        return update

    def absorb(self, content):
        return self.document.absorb(as_file(content), self.stamp())

    def resolve(self, choice):
        return self.document.resolve(self.document.conflicts()[0].id, choice, self.stamp())

    def clone(self):
        other = Device(self.path)
        other.document.apply(self.document.state())
        return other

    @property
    def content(self):
        file = self.document.render()
        return file and file.content

    @property
    def text(self):
        return None if self.content is None else self.content.decode()

    @property
    def rivals(self):
        return [[rival.content for rival in conflict.rivals] for conflict in self.document.conflicts()]


def sync(*devices):
    """Hand everybody everybody's state, and return the first device once all agree, as does a newcomer."""
    for device, state in itertools.product(devices, [device.document.state() for device in devices]):
        device.document.apply(state)
    assert_agree(*devices, devices[0].clone())
    return devices[0]


def assert_agree(first, *others):
    for other in others:
        assert other.document.render() == first.document.render()
        assert other.document.conflicts() == first.document.conflicts()


def diverge(base, *sides, path="note.md"):
    """Devices that shared `base` (None: nothing), and then each saved a side (None: deleted the file)."""
    origin = Device(path, base)
    devices = [origin.clone() for _ in sides]
    for device, side in zip(devices, sides, strict=True):
        device.save(side)
    return devices


def merge(base, *sides, path="note.md"):
    return sync(*diverge(base, *sides, path=path))


def assert_once(text, *pieces):
    assert {piece: text.count(piece) for piece in pieces} == dict.fromkeys(pieces, 1), text


def merge_steps(base, *sides, path="note.md"):
    """Like `merge`, for sides that are each a list of saves. Yields the result of every order of their saves."""
    turns = [n for n, side in enumerate(sides) for _ in side]
    for order in sorted(set(itertools.permutations(turns))):
        devices, steps = diverge(base, *[base] * len(sides), path=path), [*map(iter, sides)]
        for n in order:
            devices[n].save(next(steps[n]))
        assert not any(device.document.is_raw() for device in devices)
        yield sync(*devices)


def outcomes(base, *sides, path="note.md"):
    """The different texts that `merge_steps` gives, each with the sorted rivals of its conflicts."""
    results = merge_steps(base, *sides, path=path)
    return {(result.text, *(tuple(sorted(rivals)) for rivals in result.rivals)) for result in results}
